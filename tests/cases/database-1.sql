-- A database as release 2a2cd62 writes it. Its rows are seen in 2096, so that they do not age out.
CREATE TABLE runs ( id INTEGER NOT NULL, task INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT
    NULL, uid INTEGER, name TEXT, kind INTEGER, family INTEGER, variant INTEGER, node TEXT, type TEXT,
    nodes INTEGER, cpus INTEGER, state TEXT, seconds REAL, size REAL, node_effect REAL, seen REAL,
    unscored INTEGER, score REAL, class TEXT, UNIQUE (id, task, start));
CREATE INDEX runs_by_age ON runs (seen);
CREATE INDEX runs_by_kind ON runs (uid, kind, task);
CREATE INDEX runs_to_score ON runs (id) WHERE unscored;
CREATE TABLE inputs ( uid INTEGER, inputs INTEGER, sizes TEXT, seen REAL, PRIMARY KEY (uid,
    inputs));
CREATE TABLE stages ( id INTEGER PRIMARY KEY, pipeline INTEGER, uid INTEGER, name TEXT, kind
    INTEGER, submitted INTEGER, inputs INTEGER, first INTEGER, seen REAL, cause TEXT, skew REAL, cost
    REAL);
CREATE INDEX stages_by_pipeline ON stages (pipeline);
CREATE TABLE plans ( id INTEGER, task INTEGER, node TEXT, cpus INTEGER, start REAL, end REAL,
    PRIMARY KEY (id, task)) WITHOUT ROWID;
INSERT INTO runs VALUES
    (7, 0, 1798000000, 1798000060.5, 1000, 'map', 11, 13, 15, 'n1', 'fast|2|8000||main', 1, 1, 'COMPLETED', 60, 1e6, 0, 4e9, 0, 0.8, 'cpu'),
    (7, 1, 1798000000, 1798000120.5, 1000, 'map', 11, 13, 15, 'n2', 'slow|2|8000||main', 1, 1, 'TIMEOUT', 120, NULL, 0, 4e9, 1, NULL, NULL);
INSERT INTO inputs VALUES (1000, 17, 'R;0:AbCd', 4e9);
INSERT INTO stages VALUES (7, 7, 1000, 'map', 11, 1797999990, 17, 0, 4e9, 'data', 2.0, 60);
INSERT INTO plans VALUES (7, 0, 'n1', 1, 1798000000, 1798000055);
PRAGMA user_version = 1;
