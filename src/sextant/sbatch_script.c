#include "sextant/sbatch_script.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "job/kind.h"
#include "common/units.h"
#include "advice/node_group.h"
#include "advice/limit.h"
#include "job/sbatch_env.h"
#include "sextant/partition_limits.h"

enum {
    LONGEST_SCRIPT = 64 << 20
};

enum directive {
    NAME,
    COMMENT,
    PARTITION,
    CONSTRAINT,
    NODES,
    TASKS,
    TASKS_PER_NODE,
    TASK_CPUS,
    TIME,
    MEMORY,
    CPU_MEMORY,
    GRES,
    GPUS,
    NODE_GPUS,
    DEADLINE,
    TASK_GPUS,
    GPU_MEMORY,
    LEAST_TIME,
    SIGNAL,
    ARRAY,
    DEPENDENCY,
    FOLDER,
    INPUT,
    EXPORT,
    EXCLUSIVE,
    OPTION_COUNT
};

/* sbatch lets a variable override the script. */
static const struct {
    const char *name;
    char letter;
    const char *variable;
} options[OPTION_COUNT] = {
    [NAME] = {"job-name", 'J', "SBATCH_JOB_NAME"},
    [COMMENT] = {"comment"},
    [PARTITION] = {"partition", 'p', "SBATCH_PARTITION"},
    [CONSTRAINT] = {"constraint", 'C', "SBATCH_CONSTRAINT"},
    [NODES] = {"nodes", 'N'},
    [TASKS] = {"ntasks", 'n'},
    [TASKS_PER_NODE] = {"ntasks-per-node"},
    [TASK_CPUS] = {"cpus-per-task", 'c'},
    [TIME] = {"time", 't', "SBATCH_TIMELIMIT"},
    [MEMORY] = {"mem", 0, "SBATCH_MEM_PER_NODE"},
    [CPU_MEMORY] = {"mem-per-cpu", 0, "SBATCH_MEM_PER_CPU"},
    [GRES] = {"gres", 0, "SBATCH_GRES"},
    [GPUS] = {"gpus", 'G', "SBATCH_GPUS"},
    [NODE_GPUS] = {"gpus-per-node", 0, "SBATCH_GPUS_PER_NODE"},
    [DEADLINE] = {"sextant-deadline"},
    [TASK_GPUS] = {"gpus-per-task", 0, "SBATCH_GPUS_PER_TASK"},
    [GPU_MEMORY] = {"mem-per-gpu", 0, "SBATCH_MEM_PER_GPU"},
    [LEAST_TIME] = {"time-min"},
    [SIGNAL] = {"signal", 0, "SBATCH_SIGNAL"},
    [ARRAY] = {"array", 'a', "SBATCH_ARRAY_INX"},
    [DEPENDENCY] = {"dependency", 'd'},
    [FOLDER] = {"chdir", 'D'},
    [INPUT] = {"input", 'i', "SBATCH_INPUT"},
    [EXPORT] = {"export", 0, "SBATCH_EXPORT"},
    [EXCLUSIVE] = {"exclusive", 0, "SBATCH_EXCLUSIVE"},
};

/* How those options begin that choose among nodes in ways that a wish cannot say. */
static const char restrictions[] =
    "-w -x -M -B -S -O --nodelist --nodefile --exclude --reservation --prefer --batch --cluster "
    "--network --bb --gpus-per-socket --gpus-per-task --cpus-per-gpu --mem-per-gpu --deadline "
    "--contiguous --switches --tmp --core-spec --mincpus --sockets-per-node --cores-per-socket "
    "--threads-per-core --ntasks-per-socket --ntasks-per-core --ntasks-per-gpu --extra-node-info "
    "--overcommit --gres-flags --spread-job";

struct directives {
    const char *path;
    const char *value[OPTION_COUNT];
    int line[OPTION_COUNT];
    struct sx_error *err;
    bool failed, restricted;
};

/* Takes the next word off a line, in place and without its quotes. NULL at the end or a comment. */
static char *next_word(char **line)
{
    char *from = *line + strspn(*line, " \t\r"), *word = from, *to = from, quote = 0;

    if (!*from || *from == '#')
        return NULL;
    for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
        if (*from == quote || (!quote && strchr("'\"", *from)))
            quote = (char)(quote ? 0 : *from);
        else
            *to++ = *from;
    }
    *line = from + (*from != '\0');
    *to = '\0';
    return word;
}

/* What follows the option's name in the word, or NULL if the word is another option. */
static const char *after_name(const char *word, enum directive option)
{
    size_t length = strlen(options[option].name);

    if (word[0] == '-' && word[1] && word[1] == options[option].letter)
        return word + 2;
    if (strncmp(word, "--", 2) != 0 || strncmp(word + 2, options[option].name, length) != 0)
        return NULL;
    word += 2 + length;
    return !*word ? word : *word == '=' ? word + 1 : NULL;
}

static bool is_restriction(const char *word)
{
    const char *list = restrictions;

    for (struct sx_token start; sx_token_next(&list, " ", &start);)
        if (!strncmp(word, start.text, start.length))
            return true;
    return false;
}

/* As for sbatch, they end at the first command. */
static void read_directives(struct directives *found, char *text)
{
    for (int number = 1; text; number++) {
        char *line = strsep(&text, "\n");

        if (!strchr("#", line[strspn(line, " \t\r")]))
            break;
        if (strncmp(line, "#SBATCH", 7) != 0)
            continue;
        line += 7;
        for (const char *word; (word = next_word(&line));) {
            found->restricted |= is_restriction(word);
            for (int option = 0; option < OPTION_COUNT; option++) {
                const char *value = after_name(word, option);

                if (value) {
                    found->value[option] = *value || option == EXCLUSIVE ? value : next_word(&line);
                    found->line[option] = number;
                }
            }
        }
    }
}

static void read_variables(struct directives *found)
{
    for (int option = 0; option < OPTION_COUNT; option++) {
        const char *value = options[option].variable ? getenv(options[option].variable) : NULL;

        if (value) {
            found->value[option] = value;
            found->line[option] = 0;
        }
    }
    found->restricted |= getenv("SBATCH_RESERVATION") != NULL;
}

static double refuse(struct directives *found, enum directive option)
{
    if (found->line[option] == 0)
        sx_error_set(found->err, EINVAL, "%s cannot be '%.40s'", options[option].variable,
                     found->value[option]);
    else
        sx_error_set(found->err, EINVAL, "%s: line %d: --%s cannot be '%.40s'", found->path,
                     found->line[option], options[option].name, found->value[option]);
    found->failed = true;
    return NAN;
}

/* A range, such as that of --nodes, counts by its start. */
static int count_of(struct directives *found, enum directive option, int absent)
{
    char *end = NULL;
    long count = found->value[option] ? strtol(found->value[option], &end, 10) : absent;

    if (end && (count < 1 || count > 1 << 24 || !strchr("-", *end))) {
        refuse(found, option);
        return absent;
    }
    return (int)count;
}

static double time_of(struct directives *found, enum directive option)
{
    const char *text = found->value[option];

    if (!text || !strcasecmp(text, "infinite") || !strcasecmp(text, "unlimited"))
        return NAN;

    double seconds = sx_units_parse_time(text);

    return isnan(seconds) ? refuse(found, option) : seconds > 0 ? seconds : NAN;
}

static double memory_of(struct directives *found, enum directive option)
{
    static const char units[] = "KMGT";
    char *end;

    if (!found->value[option])
        return NAN;

    double amount = strtod(found->value[option], &end);
    const char *unit = strchr(units, *end ? toupper((unsigned char)*end) : 'M');

    if (!unit || end == found->value[option] || !(amount >= 0))
        return refuse(found, option);
    return amount > 0 ? amount * pow(1024, (double)(unit - units + 1)) : NAN;
}

static const char *text_of(const struct directives *found, enum directive option)
{
    return found->value[option] ? found->value[option] : "";
}

/* sbatch sends it 60 seconds ahead unless told otherwise. */
static int signal_lead_of(const char *signal)
{
    const char *lead = signal ? strchr(signal, '@') : NULL;

    return lead ? (int)SX_MIN(strtoul(lead + 1, NULL, 10), UINT16_MAX) : signal ? 60 : 0;
}

/* A script as sbatch would submit it, with the text that the other two point into. */
struct job {
    struct sx_job_request wish;
    struct sx_submission submission;
    char model[64], partition[256], gres[3][256], folder[2 * PATH_MAX];
};

/* In Slurm's order. */
static void read_gres(struct job *job, const struct directives *found)
{
    static const enum directive gpus[] = {NODE_GPUS, GPUS, TASK_GPUS};
    const char *other = strcasecmp(text_of(found, GRES), "none") ? text_of(found, GRES) : "";

    for (int i = 0; i < SX_COUNT(gpus); i++) {
        const char *count = found->value[gpus[i]], *more = i == 0 ? other : "";

        snprintf(job->gres[i], sizeof(job->gres[i]), "%s%s%s%s", count ? "gpu:" : "",
                 count ? count : "", count && *more ? "," : "", more);
        job->submission.gres[i] = job->gres[i];
    }

    const char *gres = *job->gres[0] ? job->gres[0] : job->gres[1];

    if (*gres && !sx_job_request_parse_gres(&job->wish, gres, job->model, sizeof(job->model)))
        job->wish.restricted = true;
}

static void read_limits(struct job *job, struct directives *found)
{
    struct sx_job_request *wish = &job->wish;
    enum directive memory = found->value[GPU_MEMORY]   ? GPU_MEMORY
                            : found->value[CPU_MEMORY] ? CPU_MEMORY
                                                       : MEMORY;

    wish->limit = time_of(found, TIME);
    wish->deadline_s = time_of(found, DEADLINE);
    wish->min_time_s = time_of(found, LEAST_TIME);
    wish->signal_lead_s = signal_lead_of(found->value[SIGNAL]);
    wish->memory_per = memory == GPU_MEMORY   ? SX_MEMORY_PER_GPU
                       : memory == CPU_MEMORY ? SX_MEMORY_PER_CPU
                                              : SX_MEMORY_PER_NODE;
    wish->memory = memory_of(found, memory) * sx_job_request_memory_units(wish);
    wish->memory = wish->memory > 0 ? wish->memory : NAN;
    wish->max_time_s = wish->max_memory_bytes = NAN;
    if (!found->failed)
        sx_partition_limits_apply(wish, found->value[TIME], found->value[memory], job->partition,
                                  sizeof(job->partition));
}

static void read_request(struct job *job, struct directives *found)
{
    struct sx_job_request *wish = &job->wish;

    *wish =
        (struct sx_job_request){text_of(found, PARTITION),
                                text_of(found, CONSTRAINT),
                                "",
                                count_of(found, NODES, 0),
                                .exclusive = found->value[EXCLUSIVE] && !*found->value[EXCLUSIVE],
                                .indexes = text_of(found, ARRAY),
                                .dependent = *text_of(found, DEPENDENCY),
                                .restricted = found->restricted,
                                .task_cpus = count_of(found, TASK_CPUS, 1)};

    double spread = (double)SX_MAX(wish->nodes, 1) * count_of(found, TASKS_PER_NODE, 1);
    int tasks = count_of(found, TASKS, (int)fmin(spread, 1 << 24));

    wish->cpus = (int)fmin((double)tasks * wish->task_cpus, 1 << 24);
    wish->nodes = wish->nodes ? wish->nodes : tasks == 1;
    job->submission.cpus = wish->cpus;
    job->submission.tasks = tasks;
    job->submission.nodes = wish->nodes;
    job->submission.exclusive = wish->exclusive;
    read_gres(job, found);
    read_limits(job, found);
}

static int describe(const struct sx_job_args *query, const char *script, char *copy,
                    json_object *request, struct sx_error *err)
{
    static const struct sx_field kind_fields[] = {SX_FIELD_AS(struct sx_kind, key, "kind"),
                                                  SX_FIELD(struct sx_kind, name_hash),
                                                  SX_FIELD(struct sx_kind, exact_hash),
                                                  {0}};
    struct directives found = {query->job, .err = err};
    struct sx_sbatch_env environment;
    char here[PATH_MAX];

    if (strncmp(script, "#!", 2) != 0)
        return sx_fail(err, EINVAL,
                       "%s is not a batch script: its first line does not start with #!",
                       query->job);
    if (!getcwd(here, sizeof(here)))
        return sx_fail(err, errno, "cannot find the working folder: %s", strerror(errno));
    read_directives(&found, copy);
    read_variables(&found);
    if (sx_sbatch_env_make(&environment, found.value[EXPORT], here) < 0)
        return sx_fail_memory(err);

    const char *folder = text_of(&found, FOLDER);
    struct job job = {.submission = {found.value[NAME] ? found.value[NAME] : basename(query->job),
                                     script, found.value[COMMENT], query->arguments,
                                     query->argument_count, .folder = job.folder,
                                     .input = found.value[INPUT], .exported = environment.exported,
                                     .environment = environment.entries,
                                     .environment_count = environment.count}};

    snprintf(job.folder, sizeof(job.folder), "%s%s%s", *folder == '/' ? "" : here,
             *folder && *folder != '/' ? "/" : "", folder);
    read_request(&job, &found);

    struct sx_kind kind = sx_kind_of(&job.submission);

    sx_sbatch_env_clear(&environment);
    job.wish.deadline_s = isnan(query->deadline) ? job.wish.deadline_s : query->deadline;
    job.wish.input_bytes = query->input_bytes;
    job.wish.opaque = kind.opaque;
    sx_fields_write(kind_fields, &kind, request);
    sx_fields_write(sx_job_request_fields, &job.wish, sx_json_set_object(request, "wish"));
    return found.failed ? -1 : 0;
}

int sx_sbatch_describe_script(const struct sx_job_args *query, json_object *request,
                              struct sx_error *err)
{
    char *script = sx_file_read(query->job, LONGEST_SCRIPT, err);
    char *copy = script ? strdup(script) : NULL;
    int rc = !script ? -1
             : !copy ? sx_fail_memory(err)
                     : describe(query, script, copy, request, err);

    free(copy);
    free(script);
    return rc;
}
