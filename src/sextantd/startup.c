#include "sextantd/startup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "sextantd/history.h"
#include "sextantd/inputs.h"
#include "sextantd/purge.h"
#include "sextantd/stages.h"
#include "store/catchup.h"
#include "store/salvage.h"

const struct sx_module *const sx_modules[] = {
    &sx_nodes_module,   &sx_usage_module, &sx_savings_module, &sx_advice_module,
    &sx_balance_module, &sx_pause_module, &sx_acct_module,    NULL};

struct path {
    char text[SX_CONFIG_TEXT_SIZE + 16];
};

static struct path database_of(const struct sx_daemon *daemon)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/sextant.db", daemon->config.state_dir);
    return path;
}

static const struct sx_input_sizes *sizes_of(void *daemon, const struct sx_job *job)
{
    return sx_inputs_find(daemon, job->uid, job->key.inputs);
}

/* A second daemon must not migrate or replace the first one's database. Returns the descriptor that
 * holds the claim, or -1. */
static int claim_folder(const char *folder, struct sx_error *err)
{
    if (mkdir(folder, 0700) < 0 && errno != EEXIST)
        return sx_fail(err, errno, "cannot create %s: %s", folder, strerror(errno));

    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return sx_fail(err, errno, "cannot open %s: %s", folder, strerror(errno));
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return sx_fail(err, EBUSY, "another sextantd is using %s", folder);
}

int sx_daemon_repair_store(struct sx_daemon *daemon, struct sx_error *err)
{
    struct path path = database_of(daemon);
    struct sx_salvage salvage;

    sx_log("%s is damaged; copying what can be read of it", path.text);
    if (sx_salvage(path.text, &salvage, err) < 0)
        return sx_fail(err, errno, "%s is damaged, and cannot be replaced: %s", path.text,
                       err->text);
    sx_log("saved %lld rows; the damaged file is kept as %s", (long long)salvage.rows,
           salvage.kept);

    struct sx_store *store = sx_store_open(path.text, err);

    if (!store)
        return -1;
    sx_store_close(daemon->store);
    daemon->store = store;
    return sx_store_set_mark(store, sx_purge_cutoff(daemon), 0, err) < 0
               ? -1
               : sx_history_count(daemon, err);
}

/* Returns 0, 1 if the database is damaged, or -1. */
static int load(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!(daemon->engine->model = sx_model_create()))
        return sx_fail_memory(err);
    daemon->engine->knowledge = (struct sx_predictor){daemon->engine->model, sizes_of, daemon};
    if (!(daemon->store = sx_store_open(database_of(daemon).text, err)))
        return errno == EBADMSG ? 1 : -1;
    /* The history is learned by node type, so the nodes' part comes before it. */
    for (int i = 0; sx_modules[i]; i++)
        if ((sx_modules[i]->open && sx_modules[i]->open(daemon, err) < 0) ||
            (sx_modules[i] == &sx_nodes_module && sx_history_load(daemon, err) < 0))
            return sx_store_is_damaged(daemon->store) ? 1 : -1;
    return 0;
}

static void unload(struct sx_daemon *daemon)
{
    for (int i = SX_COUNT(sx_modules) - 2; i >= 0; i--)
        if (sx_modules[i]->close)
            sx_modules[i]->close(daemon);
    sx_pipelines_clear(&daemon->engine->pipelines);
    sx_snapshot_clear(&daemon->engine->snapshot);
    sx_warm_start_clear(&daemon->engine->memory);
    sx_stages_clear(daemon);
    sx_inputs_sweep(daemon, true);
    sx_model_destroy(daemon->engine->model);
    sx_store_close(daemon->store);
    *daemon = (struct sx_daemon){daemon->config, daemon->slurm_uid, daemon->started,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .state_lock_fd = daemon->state_lock_fd};
}

int sx_daemon_load(struct sx_daemon *daemon, struct sx_error *err)
{
    if ((daemon->state_lock_fd = claim_folder(daemon->config.state_dir, err)) < 0)
        return -1;

    int rc = load(daemon, err);

    if (rc <= 0)
        return rc;
    unload(daemon);
    if (sx_daemon_repair_store(daemon, err) < 0)
        return -1;
    sx_store_close(daemon->store);
    return load(daemon, err) == 0 ? 0 : -1;
}

void sx_daemon_unload(struct sx_daemon *daemon)
{
    unload(daemon);
    if (daemon->state_lock_fd >= 0)
        close(daemon->state_lock_fd);
    daemon->state_lock_fd = -1;
}
