#include "job/sbatch_script.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/token.h"
#include "common/units.h"
#include "job/sbatch_env.h"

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
    MIN_TIME,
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
    [MIN_TIME] = {"time-min"},
    [SIGNAL] = {"signal", 0, "SBATCH_SIGNAL"},
    [ARRAY] = {"array", 'a', "SBATCH_ARRAY_INX"},
    [DEPENDENCY] = {"dependency", 'd'},
    [FOLDER] = {"chdir", 'D'},
    [INPUT] = {"input", 'i', "SBATCH_INPUT"},
    [EXPORT] = {"export", 0, "SBATCH_EXPORT"},
    [EXCLUSIVE] = {"exclusive", 0, "SBATCH_EXCLUSIVE"},
};

/* How those options begin that choose among nodes in ways that a request cannot say. */
static const char restrictions[] =
    "-w -x -M -B -S -O --nodelist --nodefile --exclude --reservation --prefer --batch --cluster "
    "--network --bb --gpus-per-socket --gpus-per-task --cpus-per-gpu --mem-per-gpu --deadline "
    "--contiguous --switches --tmp --core-spec --mincpus --sockets-per-node --cores-per-socket "
    "--threads-per-core --ntasks-per-socket --ntasks-per-core --ntasks-per-gpu --extra-node-info "
    "--overcommit --gres-flags --spread-job";

struct directives {
    const char *path;
    const char *value[OPTION_COUNT];
    int line[OPTION_COUNT]; /* 0 for a variable */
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

static void read_variables(struct directives *found, char *const *environment)
{
    for (int option = 0; option < OPTION_COUNT; option++) {
        const char *value = options[option].variable
                                ? sx_sbatch_env_value(environment, options[option].variable)
                                : NULL;

        if (value) {
            found->value[option] = value;
            found->line[option] = 0;
        }
    }
    found->restricted |= sx_sbatch_env_value(environment, "SBATCH_RESERVATION") != NULL;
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

/* The number made of these characters at the start of the text, or NaN. Moves past it. */
static double take_number(const char **text, const char *characters)
{
    char number[32];
    int length = (int)strspn(*text, characters);

    if (snprintf(number, sizeof(number), "%.*s", length, *text) >= (int)sizeof(number))
        return NAN;
    *text += length;
    return sx_units_parse_number(number);
}

/* A range, such as that of --nodes, counts by its start. */
static double count_of(struct directives *found, enum directive option, double absent)
{
    const char *text = found->value[option];

    if (!text)
        return absent;

    double count = take_number(&text, "0123456789");

    return count >= 1 && count <= SX_MAX_RESOURCE_COUNT && (!*text || *text == '-')
               ? count
               : refuse(found, option);
}

static double time_of(struct directives *found, enum directive option)
{
    const char *text = found->value[option];

    if (!text || !strcasecmp(text, "infinite") || !strcasecmp(text, "unlimited"))
        return NAN;

    double seconds = sx_units_parse_time(text);

    return isnan(seconds) ? refuse(found, option) : seconds > 0 ? seconds : NAN;
}

/* 0 asks for all of a node's memory, which is not known here. */
static double memory_of(struct directives *found, enum directive option)
{
    static const char units[] = "KMGT";
    const char *text = found->value[option];

    if (!text)
        return NAN;

    double amount = take_number(&text, "0123456789.");
    const char *unit = strchr(units, *text ? toupper((unsigned char)*text) : 'M');

    if (!unit || isnan(amount))
        return refuse(found, option);
    return amount > 0 ? amount * pow(1024, (double)(unit - units + 1)) : NAN;
}

static const char *text_of(const struct directives *found, enum directive option)
{
    return found->value[option] ? found->value[option] : "";
}

/* sbatch sends it 60 seconds ahead unless told otherwise. */
static double signal_lead_of(const char *signal)
{
    const char *lead = signal ? strchr(signal, '@') : NULL;

    if (!lead)
        return signal ? 60 : NAN;
    lead++;
    return fmin(fmax(take_number(&lead, "0123456789"), 0), UINT16_MAX);
}

enum {
    MAX_GRES_TEXT = 256
};

/* Writes the GPUs for each node, for the job and for each task, as Slurm has them. */
static void read_gres(struct sx_sbatch_script *script, const struct directives *found,
                      char gres[3][MAX_GRES_TEXT])
{
    static const enum directive gpus[] = {NODE_GPUS, GPUS, TASK_GPUS};
    const char *other = strcasecmp(text_of(found, GRES), "none") ? text_of(found, GRES) : "";

    for (int i = 0; i < SX_COUNT(gpus); i++) {
        const char *count = found->value[gpus[i]], *more = i == 0 ? other : "";

        snprintf(gres[i], MAX_GRES_TEXT, "%s%s%s%s", count ? "gpu:" : "", count ? count : "",
                 count && *more ? "," : "", more);
    }

    const char *asked = *gres[0] ? gres[0] : gres[1];

    if (*asked && !sx_job_request_parse_gres(&script->request, asked, script->gpu_model,
                                             sizeof(script->gpu_model)))
        script->request.restricted = true;
}

static void read_limits(struct sx_sbatch_script *script, struct directives *found)
{
    struct sx_job_request *request = &script->request;
    struct sx_resources *asked = &request->resources;
    enum directive memory = found->value[GPU_MEMORY]   ? GPU_MEMORY
                            : found->value[CPU_MEMORY] ? CPU_MEMORY
                                                       : MEMORY;

    asked->time_limit_s = time_of(found, TIME);
    asked->memory_per = memory == GPU_MEMORY   ? SX_MEMORY_PER_GPU
                        : memory == CPU_MEMORY ? SX_MEMORY_PER_CPU
                                               : SX_MEMORY_PER_NODE;
    asked->memory_bytes = memory_of(found, memory) * sx_resources_memory_units(asked);
    request->deadline_s = time_of(found, DEADLINE);
    request->min_time_s = time_of(found, MIN_TIME);
    request->signal_lead_s = signal_lead_of(found->value[SIGNAL]);
    script->has_time = found->value[TIME];
    script->has_memory = found->value[memory];
}

/* Returns the number of tasks. */
static int read_request(struct sx_job_request *request, struct directives *found)
{
    double nodes = count_of(found, NODES, NAN);
    double tasks = count_of(found, TASKS, fmax(nodes, 1) * count_of(found, TASKS_PER_NODE, 1));

    request->partitions = text_of(found, PARTITION);
    request->constraint = text_of(found, CONSTRAINT);
    request->indexes = text_of(found, ARRAY);
    request->dependent = *text_of(found, DEPENDENCY);
    request->restricted = found->restricted;
    request->resources.exclusive = found->value[EXCLUSIVE] && !*found->value[EXCLUSIVE];
    return sx_job_request_set_layout(request, nodes, tasks, count_of(found, TASK_CPUS, 1));
}

static int read_job(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                    struct directives *found)
{
    const struct sx_resources *asked = &script->request.resources;
    const char *chdir = text_of(found, FOLDER);
    char gres[3][MAX_GRES_TEXT], folder[2 * PATH_MAX];
    struct sx_sbatch_env environment;
    int tasks = read_request(&script->request, found);

    read_gres(script, found, gres);
    read_limits(script, found);
    if (found->failed)
        return -1;
    script->name = found->value[NAME];
    script->chdir = found->value[FOLDER];
    script->export = found->value[EXPORT];
    script->input = found->value[INPUT];
    if (sx_sbatch_env_make(&environment, call->environment, found->value[EXPORT], call->folder) < 0)
        return sx_fail_memory(found->err);
    snprintf(folder, sizeof(folder), "%s%s%s", *chdir == '/' ? "" : call->folder,
             *chdir && *chdir != '/' ? "/" : "", chdir);
    script->kind = sx_kind_of(&(struct sx_submission){
        .name = found->value[NAME] ? found->value[NAME] : basename(call->path),
        .script = call->text,
        .comment = found->value[COMMENT],
        .arguments = call->arguments,
        .argument_count = call->argument_count,
        .cpus = (int)asked->cpus,
        .tasks = tasks,
        .nodes = (int)fmax(asked->nodes, 0),
        .exclusive = asked->exclusive,
        .gres = {gres[0], gres[1], gres[2]},
        .folder = folder,
        .input = found->value[INPUT],
        .exported = environment.exported,
        .environment = environment.entries,
        .environment_count = environment.count,
    });
    script->request.form = script->kind.form;
    script->request.opaque = script->kind.opaque;
    sx_sbatch_env_clear(&environment);
    return 0;
}

int sx_sbatch_script_parse(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                           struct sx_error *err)
{
    struct directives found = {.path = call->path, .err = err};

    *script = (struct sx_sbatch_script){.request = sx_job_request_empty()};
    if (strncmp(call->text, "#!", 2) != 0)
        return sx_fail(err, EINVAL,
                       "%s is not a batch script: its first line does not start with #!",
                       call->path);
    if (!(script->words = strdup(call->text)))
        return sx_fail_memory(err);
    read_directives(&found, script->words);
    read_variables(&found, call->environment);
    return read_job(script, call, &found);
}

void sx_sbatch_script_clear(struct sx_sbatch_script *script)
{
    free(script->words);
    script->words = NULL;
}
