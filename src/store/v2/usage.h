/* What the sampler saw of one step of a job on one node. class is cpu, io, mixed or NULL. */
"CREATE TABLE usage ("
    " id INTEGER NOT NULL, task INTEGER NOT NULL, uid INTEGER NOT NULL, step INTEGER, node TEXT,"
    " start REAL, seconds REAL, cpu_seconds REAL, peak_bytes REAL, class TEXT, seen REAL);"
    "CREATE INDEX usage_by_job ON usage (id, task);"
