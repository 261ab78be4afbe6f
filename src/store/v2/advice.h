/* A run's peak on one node by accounting; if it ran out of memory, at least what it had. */
"ALTER TABLE runs ADD COLUMN memory REAL;"
    "CREATE INDEX runs_by_kind_and_age ON runs (uid, kind);"
    /* Each submission that was sent to a node type to try it. */
    "CREATE TABLE trials (uid INTEGER NOT NULL, kind INTEGER NOT NULL, seen REAL NOT NULL);"
    "CREATE INDEX trials_by_kind ON trials (uid, kind);"
