#include "store/schema.h"

#include <stddef.h>

const char *const sx_schema_migrations[] = {
    /* Each job or task that has ended. A requeued one has a row for each start. */
    "CREATE TABLE runs ("
    " id INTEGER NOT NULL, task INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT NULL,"
    " uid INTEGER, name TEXT, kind INTEGER, family INTEGER, variant INTEGER, node TEXT, type TEXT,"
    " nodes INTEGER, cpus INTEGER, state TEXT, seconds REAL, size REAL, node_effect REAL,"
    " seen REAL, unscored INTEGER, score REAL, class TEXT, UNIQUE (id, task, start));"
    "CREATE INDEX runs_by_age ON runs (seen);"
    "CREATE INDEX runs_by_kind ON runs (uid, kind, task);"
    "CREATE INDEX runs_to_score ON runs (id) WHERE unscored;"
    /* The sizes of --sextant-input, as src/common/sizes.h writes them. */
    "CREATE TABLE inputs ("
    " uid INTEGER, inputs INTEGER, sizes TEXT, seen REAL, PRIMARY KEY (uid, inputs));"
    /* Which jobs made up a pipeline. Slurm forgets a dependency once it is met. */
    "CREATE TABLE stages ("
    " id INTEGER PRIMARY KEY, pipeline INTEGER, uid INTEGER, name TEXT, kind INTEGER,"
    " submitted INTEGER, inputs INTEGER, first INTEGER, seen REAL,"
    " cause TEXT, skew REAL, cost REAL);"
    "CREATE INDEX stages_by_pipeline ON stages (pipeline);"
    /* The first plan of each whole pipeline. */
    "CREATE TABLE plans ("
    " id INTEGER, task INTEGER, node TEXT, cpus INTEGER, start REAL, end REAL,"
    " PRIMARY KEY (id, task)) WITHOUT ROWID;",
/* Version 2. */
#include "store/v2/advice.h"
#include "store/v2/balance.h"
#include "store/v2/gains.h"
#include "store/v2/history.h"
#include "store/v2/usage.h"
    ,
    NULL,
};
