/* See struct sx_run. */
"ALTER TABLE runs ADD COLUMN counted REAL;"
    "ALTER TABLE runs ADD COLUMN recovered INTEGER;"
    "CREATE INDEX stages_by_age ON stages (seen);"
    "CREATE INDEX inputs_by_age ON inputs (seen);"
    "CREATE INDEX long_inputs ON inputs (uid, seen) WHERE length(sizes) > 1000;"
    /* One row: no job that ended before this time is missing from runs. */
    "CREATE TABLE catchup (mark REAL);"
    "INSERT INTO catchup SELECT ifnull(max(seen), strftime('%s') + 0) FROM runs;"
