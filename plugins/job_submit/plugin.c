#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/kind.h"
#include "common/sizes.h"
#include "plugins/common/hints.h"
#include "plugins/common/hooks.h"
#include "plugins/common/mark.h"
#include "plugins/common/outbox.h"

const char plugin_name[] = "Sextant job submission plugin";
const char plugin_type[] = "job_submit/sextant";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int fini(void);
int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message);
int job_modify(job_desc_msg_t *change, job_record_t *job, uint32_t submit_uid SX_MODIFY_MESSAGE);

/* Removes a variable from an environment, and returns its value, for xfree(); or NULL. */
static char *take(char **environment, uint32_t *size, const char *name)
{
    char *found = NULL;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < *size; i++) {
        const char *value = sx_mark_value(environment[i], name);
        char *entry = environment[i];

        environment[i] = NULL;
        if (!value) {
            environment[kept++] = entry;
            continue;
        }
        xfree(found);
        found = xstrdup(value);
        xfree(entry);
    }
    *size = kept;
    return found;
}

static char *take_hint(job_desc_msg_t *job, const char *name)
{
    return take(job->spank_job_env, &job->spank_job_env_size, name);
}

/* Slurm puts sbatch's options into the job's environment, where an sbatch inside the job would
 * take them for its own. Hints are about one job, and the sizes are long. */
static void scrub_environment(job_desc_msg_t *job)
{
#define OPTION "_SLURM_SPANK_OPTION_sextant_sextant_"
    static const char *const names[] = {
        OPTION "runtime", OPTION "input", "SLURM_SPANK_" OPTION "runtime",
        "SLURM_SPANK_" OPTION "input", "SLURM_SPANK_" SX_HINT_SIZES};
#undef OPTION

    for (int i = 0; i < SX_COUNT(names); i++) {
        char *value = take(job->environment, &job->env_size, names[i]);

        xfree(value);
    }
}

/* The sizes go to the daemon, and the job keeps only their key. */
static int64_t pass_on_sizes(job_desc_msg_t *job)
{
    char *sizes = take_hint(job, SX_HINT_SIZES);
    int64_t key = 0;

    if (sizes && strlen(sizes) <= SX_MAX_SIZES_TEXT) {
        json_object *report = json_object_new_object();

        key = sx_hash_key(sx_hash_text(SX_HASH_START, sizes));
        sx_json_set_string(report, "report", "inputs");
        sx_json_set_number(report, "uid", job->user_id);
        sx_json_set_string(report, "sizes", sizes);
        if (report)
            json_object_object_add(report, "inputs", json_object_new_int64(key));
        sx_outbox_post(plugin_type, report);
    }
    xfree(sizes);
    return key;
}

static int whole_number(const char *text)
{
    long value = text ? strtol(text, NULL, 10) : 0;

    return (int)SX_MAX(SX_MIN(value, INT_MAX), 0);
}

static int first_index(const char *indexes)
{
    int first = indexes ? INT_MAX : 0;

    for (const char *item = indexes; item; item = strchr(item, ',')) {
        item += strspn(item, "[,");
        first = SX_MIN(first, whole_number(item));
    }
    return first;
}

static struct sx_traits traits_of(job_desc_msg_t *job)
{
    struct sx_submission submission = {
        .name = job->name,
        .script = job->script,
        .comment = job->comment,
        .arguments = job->argc > 1 ? job->argv + 1 : NULL,
        .argument_count = job->argc > 1 ? (int)job->argc - 1 : 0,
        .cpus = job->min_cpus == NO_VAL ? 1 : (int)job->min_cpus,
    };
    struct sx_kind kind = sx_kind_of(&submission);
    char *runtime = take_hint(job, SX_HINT_RUNTIME);
    struct sx_traits traits = {kind.key,
                               kind.family,
                               kind.variant,
                               pass_on_sizes(job),
                               first_index(job->array_inx),
                               whole_number(runtime)};

    xfree(runtime);
    return traits;
}

/* Slurm checks a deadline and a reservation against the begin time, so a lease could make it
 * refuse the job. The sched plugin leaves such jobs alone in any case. */
static bool may_hold(const job_desc_msg_t *job)
{
    return job->begin_time <= time(NULL) && !job->deadline && !job->reservation &&
           !job->immediate && job->priority != 0 &&
           (job->min_nodes == NO_VAL || job->min_nodes <= 1);
}

int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message)
{
    char *forged = take_hint(job, SX_MARK), *mode = take_hint(job, SX_HINT_MODE);
    bool off = !xstrcmp(mode, "off"), advice_only = !xstrcmp(mode, "advise");
    struct sx_mark mark = {traits_of(job)};

    (void)submit_uid;
    (void)message;
    scrub_environment(job);
    xfree(forged);
    xfree(mode);
    if (off || !job->script)
        return SLURM_SUCCESS;
    if (!advice_only && job->het_job_offset == NO_VAL && !(job->bitflags & CRON_JOB))
        mark.flags |= SX_MARK_PLANNED;
    if (job->array_inx || (job->dependency && *job->dependency))
        mark.flags |= SX_MARK_LINKED;

    const struct sx_hooks *hooks = mark.flags & SX_MARK_LINKED ? sx_hooks_find() : NULL;
    time_t lease = hooks ? hooks->submitting() : 0;

    if (lease && (mark.flags & SX_MARK_PLANNED) && may_hold(job))
        mark.lease = job->begin_time = lease;
    xrecalloc(job->spank_job_env, job->spank_job_env_size + 2, sizeof(char *));
    job->spank_job_env[job->spank_job_env_size++] = sx_mark_format(&mark);
    return SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *change, job_record_t *job, uint32_t submit_uid SX_MODIFY_MESSAGE)
{
    const struct sx_hooks *hooks = sx_hooks_find();

    (void)change;
    (void)submit_uid;
    if (hooks)
        hooks->modifying(job);
    return SLURM_SUCCESS;
}

int fini(void)
{
    sx_outbox_close();
    return SLURM_SUCCESS;
}
