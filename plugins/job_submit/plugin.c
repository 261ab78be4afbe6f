#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/ranges.h"
#include "job/kind.h"
#include "plugins/common/hints.h"
#include "plugins/common/hooks.h"
#include "plugins/common/job_tag.h"
#include "plugins/common/outbox.h"
#include "plugins/job_submit/advice.h"
#include "plugins/job_submit/advice_cache.h"
#include "plugins/job_submit/group.h"
#include "plugins/job_submit/inputs.h"
#include "plugins/job_submit/kinds.h"
#include "plugins/job_submit/prefer.h"

const char plugin_name[] = "Sextant job submission plugin";
const char plugin_type[] = "job_submit/sextant";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message);
int job_modify(job_desc_msg_t *change, job_record_t *job, uint32_t submit_uid SX_MODIFY_MESSAGE);

/* Removes a variable from an environment, and returns its value, for xfree(); or NULL. */
static char *take(char **environment, uint32_t *size, const char *name)
{
    char *found = NULL;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < *size; i++) {
        const char *value = sx_job_tag_env_value(environment[i], name);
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

static const char *variable_of(const job_desc_msg_t *job, const char *name)
{
    const char *value = NULL;

    for (uint32_t i = 0; !value && i < job->env_size; i++)
        value = sx_job_tag_env_value(job->environment[i], name);
    return value;
}

static void remove_variables(job_desc_msg_t *job, const char *const *names, int count)
{
    for (int i = 0; i < count; i++) {
        char *value = take(job->environment, &job->env_size, names[i]);

        xfree(value);
    }
}

/* Slurm puts sbatch's options into the job's environment, where an sbatch inside the job would
 * take them for its own. Hints are about one job, the sizes are long, and nobody has asked that
 * sbatch for advice. */
static void scrub_environment(job_desc_msg_t *job, bool with_mode)
{
#define MODE_OPTION "_SLURM_SPANK_OPTION_sextant_sextant"
#define OPTION MODE_OPTION "_"
    static const char *const mode_names[] = {MODE_OPTION, "SLURM_SPANK_" MODE_OPTION};
    static const char *const names[] = {OPTION "deadline",
                                        "SLURM_SPANK_" OPTION "deadline",
                                        OPTION "runtime",
                                        OPTION "kind",
                                        "SLURM_SPANK_" OPTION "kind",
                                        OPTION "input",
                                        "SLURM_SPANK_" OPTION "runtime",
                                        "SLURM_SPANK_" OPTION "input",
                                        "SLURM_SPANK_" SX_HINT_SIZES,
                                        "SLURM_SPANK_" SX_HINT_PRINT,
                                        SX_ADVICE_VARIABLE};
#undef OPTION
#undef MODE_OPTION

    remove_variables(job, names, SX_COUNT(names));
    if (with_mode)
        remove_variables(job, mode_names, SX_COUNT(mode_names));
}

static int whole_number(const char *text)
{
    long value = text ? strtol(text, NULL, 10) : 0;

    return (int)SX_MAX(SX_MIN(value, INT_MAX), 0);
}

/* Within a job, sbatch leaves SLURM_EXPORT_ENV as that job had it. */
static const char *exported_by(const job_desc_msg_t *job)
{
    const char *value = variable_of(job, "SLURM_EXPORT_ENV");
    const char *typed = job->submit_line ? strstr(job->submit_line, " --export") : NULL;

    return value && typed && !strstr(typed, value) ? typed : value;
}

static struct sx_kind kind_of(const job_desc_msg_t *job, const struct sx_submit_request *submit,
                              const struct sx_submit_opts *opts)
{
    bool has_memory = job->pn_min_memory != NO_VAL64 || job->mem_per_tres;
    struct sx_kind kind = sx_kind_of(&(struct sx_submission){
        .name = job->name,
        .script = job->script,
        .comment = job->comment,
        .arguments = job->argc > 1 ? job->argv + 1 : NULL,
        .argument_count = job->argc > 1 ? (int)job->argc - 1 : 0,
        .cpus = (int)submit->request.resources.cpus,
        .tasks = submit->tasks,
        .nodes = (int)fmax(submit->request.resources.nodes, 0),
        .exclusive = job->shared == JOB_SHARED_NONE,
        .gres = {job->tres_per_node, job->tres_per_job, job->tres_per_task},
        .folder = job->work_dir,
        .input = job->std_in,
        .exported = exported_by(job),
        .environment = job->environment,
        .environment_count = (int)job->env_size,
        .kind_name = opts->kind,
        .function = opts->function,
        .in_pipeline = job->array_inx || submit->request.dependent,
        .time_limit_s = job->time_limit < NO_VAL ? 60.0 * job->time_limit : NAN,
        .memory_bytes = has_memory ? submit->request.resources.memory_bytes : NAN,
    });

    sx_kinds_resolve(plugin_type, job->user_id, &kind);
    return kind;
}

static int take_number(job_desc_msg_t *job, const char *name)
{
    char *text = take_hint(job, name);
    int number = whole_number(text);

    xfree(text);
    return number;
}

/* The variable also works with no SPANK plugin. */
static enum sx_print take_print(job_desc_msg_t *job)
{
    int hint = take_number(job, SX_HINT_PRINT);

    return hint > SX_PRINT_UNASKED && hint <= SX_PRINT_NEVER
               ? (enum sx_print)hint
               : sx_hints_print_named(variable_of(job, SX_ADVICE_VARIABLE));
}

static struct sx_submit_opts take_opts(job_desc_msg_t *job)
{
    static const char *const modes[] = {"off", "advise", "apply"};
    static const char *const own[] = {SX_JOB_TAG, SX_STEP_TAG, SX_PREFER_TAG};
    char *mode = take_hint(job, SX_HINT_MODE);
    struct sx_submit_opts opts = {.mode = -1,
                                  .runtime_s = take_number(job, SX_HINT_RUNTIME),
                                  .deadline_s = take_number(job, SX_HINT_DEADLINE),
                                  .sizes = take_hint(job, SX_HINT_SIZES),
                                  .kind = take_hint(job, SX_HINT_KIND),
                                  .function = take_hint(job, SX_HINT_FUNCTION),
                                  .print = take_print(job)};

    for (int i = 0; i < SX_COUNT(modes); i++)
        opts.mode = xstrcmp(mode, modes[i]) == 0 ? i : opts.mode;
    xfree(mode);
    for (int i = 0; i < SX_COUNT(own); i++) {
        char *forged = take_hint(job, own[i]);

        xfree(forged);
    }
    scrub_environment(job, opts.mode == SX_SUBMIT_ADVISE);
    return opts;
}

/* Slurm checks a deadline and a reservation against the begin time, so a lease could make it
 * refuse the job. The sched plugin leaves such jobs alone in any case. */
static bool may_hold(const job_desc_msg_t *job)
{
    return job->begin_time <= time(NULL) && !job->deadline && !job->reservation &&
           !job->immediate && job->priority != 0 &&
           (job->min_nodes == NO_VAL || job->min_nodes <= 1);
}

/* Tells the sched plugin of the job. Returns the job's first lease, or 0. */
static time_t notify_sched(const job_desc_msg_t *job, bool planned, double next_job_s)
{
    const struct sx_hooks *hooks = sx_hooks_find();

    return hooks ? hooks->submitting(job, planned, next_job_s) : 0;
}

static void tag_and_advise(job_desc_msg_t *job, const struct sx_submit_opts *opts, char **message)
{
    struct sx_submit_request submit;
    int first_index = job->array_inx ? sx_ranges_min(job->array_inx) : 0;

    sx_submit_request_read(&submit, job);

    struct sx_kind kind = kind_of(job, &submit, opts);
    int64_t inputs = sx_submit_inputs_pass_on(job, opts->sizes, &kind);
    struct sx_job_tag tag = {.key = {.kind = kind.key,
                                     .name_hash = kind.name_hash,
                                     .exact_hash = kind.exact_hash,
                                     .work_hash = kind.work_hash,
                                     .form = kind.form,
                                     .inputs = inputs,
                                     .first = SX_MAX(first_index, 0),
                                     .hint = opts->runtime_s}};

    if (opts->mode != SX_SUBMIT_ADVISE && !kind.shares_work && job->het_job_offset == NO_VAL &&
        !(job->bitflags & CRON_JOB))
        tag.flags |= SX_JOB_TAG_PLANNED;
    if (job->array_inx || submit.request.dependent)
        tag.flags |= SX_JOB_TAG_IN_PIPELINE;

    bool planned = tag.flags & SX_JOB_TAG_PLANNED;
    double next_job_s = planned ? sx_group_submission(job, &tag.key) : 0;

    if (sx_job_key_is_grouped(&tag.key))
        tag.flags |= SX_JOB_TAG_GROUPED;
    tag.lease = notify_sched(job, planned && may_hold(job), next_job_s);
    if (sx_advice_give(&submit, &kind, opts, message))
        tag.flags |= SX_JOB_TAG_EXPLORES;
    if (tag.lease)
        job->begin_time = tag.lease;
    sx_prefer_attach(job, sx_job_tag_format(&tag));
}

int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message)
{
    struct sx_submit_opts opts = take_opts(job);

    (void)submit_uid;
    if (opts.mode != SX_SUBMIT_OFF && job->script)
        tag_and_advise(job, &opts, message);
    else
        notify_sched(job, false, 0);
    xfree(opts.sizes);
    xfree(opts.kind);
    xfree(opts.function);
    return SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *change, job_record_t *job, uint32_t submit_uid SX_MODIFY_MESSAGE)
{
    const struct sx_hooks *hooks = sx_hooks_find();

    sx_prefer_undo(job, change);
    if (hooks)
        hooks->modifying(job, change, submit_uid);
    return SLURM_SUCCESS;
}

int init(void)
{
    sx_advice_cache_start(plugin_type);
    return SLURM_SUCCESS;
}

int fini(void)
{
    sx_advice_cache_stop();
    sx_kinds_clear();
    sx_outbox_close();
    return SLURM_SUCCESS;
}
