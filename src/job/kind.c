#include "job/kind.h"

#include <ctype.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "job/exact_hash.h"

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

/* The length of a month's name at the start of text, or 0. */
static size_t month_at(const char *text, const char *end)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t length = 0;

    while (text + length < end && isalpha((unsigned char)text[length]))
        length++;
    for (int i = 0; i < SX_COUNT(months); i++)
        if ((length == 3 || length == strlen(months[i])) && !strncasecmp(text, months[i], length))
            return length;
    return 0;
}

/* Passes a number, date or time that starts here, such as 7, 2026-12-25T10:30, 25dec or Dec_25. */
static const char *skip_figure(const char *text, const char *end)
{
    const char *after = text;
    bool digits = false;

    for (const char *at = text; at < end;) {
        size_t part = is_digit(*at) ? 1 : month_at(at, end);

        if (part == 0)
            break;
        digits |= is_digit(*at);
        after = at += part;
        if (at < end && strchr("-_.:/T", *at))
            at++;
    }
    return digits ? after : text;
}

static uint64_t hash_span(uint64_t hash, const char *text, const char *end, bool exact)
{
    for (const char *at = text; at < end;) {
        bool may_start = is_digit(*at) || at == text || !isalpha((unsigned char)at[-1]);
        const char *after = !exact && may_start ? skip_figure(at, end) : at;

        hash = sx_hash_byte(hash, after > at ? '#' : (unsigned char)*at);
        at = after > at ? after : at + 1;
    }
    return sx_hash_byte(hash, 0);
}

/* The next line that is neither blank nor a comment. So #SBATCH lines do not count, and a job
 * keeps its history when its limits are corrected. */
static const char *next_command(const char *script, const char **end)
{
    while (script && *(script += strspn(script, " \t\r\n"))) {
        *end = script + strcspn(script, "\r\n");
        if (*script != '#')
            return script;
        script = *end;
    }
    return NULL;
}

static uint64_t hash_script(uint64_t hash, const char *script, bool exact)
{
    for (const char *end = script, *line; (line = next_command(end, &end));)
        hash = hash_span(hash, line, end, exact);
    return hash;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text && !strncmp(text, prefix, strlen(prefix));
}

/* A workflow engine's name for the step, or NULL. Their scripts differ from job to job. */
static const char *engine_step(const struct sx_submission *job, const char **end)
{
    const char *step = NULL, *tail = NULL;

    if (starts_with(job->comment, "rule_")) /* Snakemake: rule_NAME_wildcards_VALUES */
        tail = strstr(step = job->comment, "_wildcards_");
    else if (starts_with(job->name, "nf-")) /* Nextflow: nf-PROCESS_(TAG) */
        tail = strstr(step = job->name, "_(");
    else if (starts_with(job->name, "snakejob.")) /* Snakemake 7: snakejob.NAME.NUMBER.sh */
        tail = strchr((step = job->name) + strlen("snakejob."), '.');
    else if (starts_with(job->name, "snakejob_")) /* with --slurm: snakejob_NAME_NUMBER */
        tail = strrchr(step = job->name, '_');
    if (step)
        *end = tail ? tail : step + strlen(step);
    return step;
}

/* Snakemake gives all jobs of a run its identifier for a name, perhaps after a prefix. */
static bool is_uuid(const char *name)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    size_t length = strlen(name), size = sizeof(shape) - 1, i = 0;

    for (const char *tail = name + length - SX_MIN(size, length); tail[i]; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)tail[i]) : tail[i] != '-')
            return false;
    return i == size;
}

static const char *find(const char *text, const char *end, const char *wanted)
{
    return memmem(text, end - text, wanted, strlen(wanted));
}

/* With --jobs, each task works alone. */
static bool shares_work(const char *script)
{
    for (const char *end = script, *line; (line = next_command(end, &end));) {
        const char *start = find(line, end, "sextant balance ");
        const char *command = start ? find(start, end, " -- ") : NULL;
        const char *last = command ? command : end;

        if (start && !find(start, last, " --jobs") && !find(start, last, " -j"))
            return true;
    }
    return false;
}

/* Pilots take whatever work comes, and sessions last until their user leaves. */
static bool is_pilot(const char *name)
{
    static const char *const prefixes[] = {
        "hq-", "dask-worker", "parsl.", "sys/dashboard/", "ondemand/", "spawner-jupyterhub"};

    for (int i = 0; i < SX_COUNT(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return starts_with(name, "cmq") && is_digit(name[3]); /* clustermq */
}

static int64_t exact_hash_of(const struct sx_submission *job, uint64_t name_hash, bool is_step)
{
    uint64_t hash = sx_hash_number(name_hash, job->cpus);

    if (!is_step && job->script)
        hash = sx_exact_hash(
            hash_script(sx_hash_text(hash, job->name ? job->name : ""), job->script, true), job);
    return sx_hash_key(hash);
}

struct sx_kind sx_kind_of(const struct sx_submission *job)
{
    const char *name = job->name ? job->name : "", *end = name + strlen(name);
    const char *step = engine_step(job, &end);
    bool nameless = !step && (!*name || !strcmp(name, "wrap") || !strcmp(name, "sbatch"));
    uint64_t name_hash = hash_span(SX_HASH_START, step ? step : name, end, step != NULL);
    struct sx_submission uncounted = *job;
    struct sx_kind kind = {.name_hash = nameless ? 0 : sx_hash_key(name_hash)};

    kind.exact_hash = exact_hash_of(job, name_hash, step != NULL);
    uncounted.cpus = uncounted.tasks = uncounted.nodes = 0;
    kind.work_hash = exact_hash_of(&uncounted, name_hash, step != NULL);
    kind.key = step || !job->script ? kind.name_hash
                                    : sx_hash_key(hash_script(name_hash, job->script, false));
    /* submitit has one script for all the functions of a folder. */
    kind.opaque = step || (job->script && strstr(job->script, "submitit.core"));
    kind.shares_work = shares_work(job->script);
    kind.unattended = step && (starts_with(name, "snakejob") || is_uuid(name));
    if (is_pilot(name) || kind.shares_work)
        kind.key = kind.name_hash = 0;
    return kind;
}
