#include "sextantd/state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "sextantd/catchup.h"
#include "sextantd/history.h"
#include "sextantd/inputs.h"
#include "sextantd/stages.h"
#include "store/salvage.h"

const struct sx_part *const sx_parts[] = {&sx_nodes_part,
                                          &sx_usage_part,
                                          &sx_gains_part,
                                          &sx_advice_part,
                                          &sx_balance_part,
                                          &sx_mode_part,
                                          NULL};

struct path {
    char text[SX_CONFIG_TEXT + 16];
};

static struct path database_of(const struct sx_daemon *daemon)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/sextant.db", daemon->config.state_dir);
    return path;
}

static const struct sx_sizes *sizes_of(void *daemon, const struct sx_job *job)
{
    return sx_inputs_find(daemon, job->uid, job->traits.inputs);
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

int sx_state_repair(struct sx_daemon *daemon, struct sx_error *err)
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
    return sx_catchup_rewind(daemon, err) < 0 ? -1 : sx_history_count(daemon, err);
}

/* Returns 0, 1 if the database is damaged, or -1. */
static int load(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!(daemon->model = sx_model_create()))
        return sx_fail_memory(err);
    daemon->knowledge = (struct sx_knowledge){daemon->model, sizes_of, daemon};
    if (!(daemon->store = sx_store_open(database_of(daemon).text, err)))
        return errno == EBADMSG ? 1 : -1;
    /* The history is learned by node type, so the nodes' part comes before it. */
    for (int i = 0; sx_parts[i]; i++)
        if ((sx_parts[i]->open && sx_parts[i]->open(daemon, err) < 0) ||
            (sx_parts[i] == &sx_nodes_part && sx_history_load(daemon, err) < 0))
            return sx_store_is_damaged(daemon->store) ? 1 : -1;
    return 0;
}

static void unload(struct sx_daemon *daemon)
{
    for (int i = SX_COUNT(sx_parts) - 2; i >= 0; i--)
        if (sx_parts[i]->close)
            sx_parts[i]->close(daemon);
    sx_pipelines_clear(&daemon->pipelines);
    sx_snapshot_clear(&daemon->snapshot);
    sx_memory_clear(&daemon->memory);
    sx_stages_clear(daemon);
    sx_inputs_sweep(daemon, true);
    sx_model_destroy(daemon->model);
    sx_store_close(daemon->store);
    *daemon = (struct sx_daemon){daemon->config, daemon->slurm_uid, daemon->started,
                                 .lock = PTHREAD_MUTEX_INITIALIZER, .claim = daemon->claim};
}

int sx_state_open(struct sx_daemon *daemon, struct sx_error *err)
{
    if ((daemon->claim = claim_folder(daemon->config.state_dir, err)) < 0)
        return -1;

    int rc = load(daemon, err);

    if (rc <= 0)
        return rc;
    unload(daemon);
    if (sx_state_repair(daemon, err) < 0)
        return -1;
    sx_store_close(daemon->store);
    return load(daemon, err) == 0 ? 0 : -1;
}

void sx_state_close(struct sx_daemon *daemon)
{
    unload(daemon);
    if (daemon->claim >= 0)
        close(daemon->claim);
    daemon->claim = -1;
}
