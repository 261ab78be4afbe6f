#include "job/step.h"

#include <string.h>

#include "common/array.h"
#include "common/format.h"
#include "common/hash.h"
#include "common/token.h"
#include "job/varying_text.h"

#define WORD_ENDS " \t\r\n'\"\\,;"

/* No text is NULL. */
struct job_texts {
    const char *name, *comment, *script, *folder;
};

/* Most texts are empty for a job from accounting. */
static const char *find(const char *text, const char *marker)
{
    return *text ? strstr(text, marker) : NULL;
}

/* What follows the prefix, or NULL if the text does not begin with it. */
static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static struct sx_token up_to(const char *text, const char *end)
{
    return end ? (struct sx_token){text, (int)(end - text)} : sx_token_of(text);
}

/* The word after the marker's first place in the text. It is empty if there is none. */
static struct sx_token word_after(const char *text, const char *marker, const char *ends)
{
    const char *at = find(text, marker);

    if (!at)
        return sx_token_of("");
    at += strlen(marker);
    at += strspn(at, " ='\"\\");
    return (struct sx_token){at, (int)strcspn(at, ends)};
}

/* The part of a word that comes before the marker's first place in the text. */
static struct sx_token word_before(const char *text, const char *marker)
{
    const char *end = find(text, marker), *start = end;

    if (!end)
        return sx_token_of("");
    while (start > text && !strchr(WORD_ENDS "=", start[-1]))
        start--;
    return up_to(start, end);
}

static struct sx_token either(struct sx_token first, struct sx_token second)
{
    return first.length > 0 ? first : second;
}

static struct sx_token uuid_in(const char *text)
{
    for (const char *end = text + strlen(text); text < end; text++)
        if (sx_is_uuid_at(text, end))
            return (struct sx_token){text, SX_UUID_LENGTH};
    return sx_token_of("");
}

static int64_t key_of(struct sx_token text, enum sx_ignored_text ignored)
{
    return text.length > 0 ? sx_hash_key(sx_hash_ignoring(SX_HASH_START, text.text,
                                                          text.text + text.length, ignored))
                           : 0;
}

static bool set_name(struct sx_workflow_step *step, const char *prefix, struct sx_token name)
{
    step->prefix = prefix;
    sx_format(step->name, sizeof(step->name), "%.*s", name.length, name.text);
    return name.length > 0;
}

static void set_origin(struct sx_workflow_step *step, struct sx_token workflow,
                       struct sx_token run_id, struct sx_token folder)
{
    step->workflow = key_of(either(workflow, folder), SX_IGNORE_FIGURES_AND_IDS);
    step->run = key_of(either(run_id, folder), SX_IGNORE_NOTHING);
    step->run_has_id = run_id.length > 0;
}

/* A profile may give a job any name, but the script still tells its rule. */
static struct sx_token rule_in_script(const char *script)
{
    const char *properties = find(script, "# properties = {");
    struct sx_token rule = sx_token_of("");

    if (properties)
        rule = either(word_after(properties, "\"groupid\":", WORD_ENDS),
                      word_after(properties, "\"rule\":", WORD_ENDS));
    if (rule.length == 0 && find(script, "snakemake"))
        rule = word_after(script, " --target-jobs", WORD_ENDS ":");
    if (rule.length == 0 && find(script, ".snakemake/tmp.")) /* a SubmitLine has only its path */
        rule = word_after(script, "/snakejob.", WORD_ENDS ".");
    return rule;
}

static bool name_rule(struct sx_workflow_step *step, const struct job_texts *job)
{
    const char *rule;

    if ((rule = after_prefix(job->comment, "rule_"))) /* rule_NAME_wildcards_VALUES */
        return set_name(step, "rule_", up_to(rule, find(rule, "_wildcards_")));
    if ((rule = after_prefix(job->name, "snakejob."))) /* snakejob.NAME.NUMBER.sh */
        return set_name(step, "snakejob.", up_to(rule, strchr(rule, '.')));
    if ((rule = after_prefix(job->name, "snakejob_"))) /* snakejob_NAME_NUMBER */
        return set_name(step, "snakejob_", up_to(rule, strrchr(rule, '_')));
    if (set_name(step, "rule_", rule_in_script(job->script)))
        return true;
    return (rule = after_prefix(job->name, "smk-")) && /* smk-NAME-WILDCARD=VALUE */
           set_name(step, "rule_", up_to(rule, strchr(rule, '-')));
}

static bool read_snakemake(struct sx_workflow_step *step, const struct job_texts *job)
{
    if (!name_rule(step, job))
        return false;
    set_origin(
        step, word_after(job->script, " --snakefile", WORD_ENDS),
        either(uuid_in(job->name), word_after(job->script, ".snakemake/tmp.", WORD_ENDS "/")),
        sx_token_of(job->folder));
    return true;
}

/* What lies above a task's folder, which is ab/ and 30 more hexadecimal digits; or nothing. */
static struct sx_token above_task_folder(struct sx_token path)
{
    static const char shape[] = "/xx/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
    int size = (int)sizeof(shape) - 1, length = path.length - size;

    for (int i = 0; length > 0 && i < size; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)path.text[length + i])
                            : path.text[length + i] != '/')
            length = 0;
    return (struct sx_token){path.text, SX_MAX(length, 0)};
}

/* People name the job that runs Nextflow itself nf-... too. It has no tag and no task's folder. */
static bool read_nextflow(struct sx_workflow_step *step, const struct job_texts *job)
{
    struct sx_token work = either(above_task_folder(sx_token_of(job->folder)),
                                  above_task_folder(word_before(job->script, "/.command.")));
    struct sx_token process = either(word_after(job->script, "# NEXTFLOW TASK:", WORD_ENDS),
                                     word_after(job->script, "\n### name:", WORD_ENDS));
    const char *named = after_prefix(job->name, "nf-"), *tag = find(job->name, "_(");
    bool is_task = work.length > 0 || find(job->script, "# NEXTFLOW TASK:") ||
                   find(job->script, "nxf_") || find(job->script, ".command.");

    if (named && (is_task || tag || (!*job->script && !*job->folder)))
        process = up_to(named, tag);
    else if (!is_task)
        return false;
    else if (work.length > 0)
        process = either(process, up_to(job->name, tag));
    if (!set_name(step, "nf-", process))
        return false;
    for (char *colon = step->name; (colon = strchr(colon, ':'));)
        *colon = '_'; /* as in a job's name */
    set_origin(step, work, sx_token_of(""), either(work, sx_token_of(job->folder)));
    return true;
}

/* cromwell_RUN_TASK, where RUN is the start of the UUID in WORKFLOW/UUID/call-TASK. */
static bool read_cromwell(struct sx_workflow_step *step, const struct job_texts *job)
{
    const char *run = after_prefix(job->name, "cromwell_"), *task = run ? strchr(run, '_') : NULL;
    struct sx_token path =
        word_before(find(job->folder, "/call-") ? job->folder : job->script, "/call-");

    if (!task || task - run < 8 || run + strspn(run, "0123456789abcdef-") != task)
        return false;
    set_origin(step, path, up_to(run, task), sx_token_of(""));
    return set_name(step, "cromwell_", sx_token_of(task + 1));
}

/* toil_job_NUMBER_TASK, which runs `_toil_worker TASK JOB_STORE INSTANCE`. */
static bool read_toil(struct sx_workflow_step *step, const struct job_texts *job)
{
    const char *number = after_prefix(job->name, "toil_job_");
    const char *task = number ? number + strspn(number, "0123456789") : NULL;

    if (task == number || *task != '_')
        return false;
    set_origin(step, sx_token_of(job->folder), sx_token_of(""),
               either(word_after(job->script, " file:", WORD_ENDS), sx_token_of(job->folder)));
    return set_name(step, "toil_job_#_", sx_token_of(task + 1));
}

struct sx_workflow_step sx_workflow_step_of(const char *name, const char *comment,
                                            const char *script, const char *folder)
{
    static bool (*const readers[])(struct sx_workflow_step *, const struct job_texts *) = {
        [SX_WORKFLOW_SNAKEMAKE] = read_snakemake,
        [SX_WORKFLOW_NEXTFLOW] = read_nextflow,
        [SX_WORKFLOW_CROMWELL] = read_cromwell,
        [SX_WORKFLOW_TOIL] = read_toil};
    struct job_texts job = {.name = name ? name : "",
                            .comment = comment ? comment : "",
                            .script = script ? script : "",
                            .folder = folder ? folder : ""};

    for (int engine = SX_WORKFLOW_SNAKEMAKE; engine < SX_COUNT(readers); engine++) {
        struct sx_workflow_step step = {.engine = engine};

        if (readers[engine](&step, &job))
            return step;
    }
    return (struct sx_workflow_step){0};
}
