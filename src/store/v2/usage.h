/* What the sampler saw of one step of a job on one node. class is cpu, io, mixed or NULL. */
"CREATE TABLE usage ("
    " number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " id INTEGER NOT NULL, task INTEGER NOT NULL, uid INTEGER NOT NULL, step INTEGER, node TEXT,"
    " start REAL, seconds REAL, cpu_seconds REAL, peak_bytes REAL, class TEXT, seen REAL,"
    " cpus INTEGER, wait_seconds REAL, sampler_seconds REAL, type TEXT);"
    "CREATE INDEX usage_by_job ON usage (id, task, peak_bytes);"
    /* The curves of the latest of those steps, as JSON. */
    "CREATE TABLE curves (number INTEGER PRIMARY KEY, points TEXT);"
    /* Each node's latest probe as JSON, and the part of Slurm's type that it is in. */
    "CREATE TABLE probes (node TEXT PRIMARY KEY, probe TEXT, part INTEGER);"
