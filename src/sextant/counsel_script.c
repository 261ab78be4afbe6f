#include "sextant/counsel_script.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/file.h"
#include "common/kind.h"
#include "common/units.h"
#include "counsel/berth.h"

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
    EXCLUSIVE,
    OPTION_COUNT
};

static const struct {
    const char *name;
    char letter;
} options[OPTION_COUNT] = {
    {"job-name", 'J'}, {"comment"},       {"partition", 'p'},   {"constraint", 'C'},
    {"nodes", 'N'},    {"ntasks", 'n'},   {"ntasks-per-node"},  {"cpus-per-task", 'c'},
    {"time", 't'},     {"mem"},           {"mem-per-cpu"},      {"gres"},
    {"gpus", 'G'},     {"gpus-per-node"}, {"sextant-deadline"}, {"exclusive"},
};

struct directives {
    const char *path;
    const char *value[OPTION_COUNT];
    int line[OPTION_COUNT];
    struct sx_error *err;
    bool failed;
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

static double refuse(struct directives *found, enum directive option)
{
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

static struct sx_wish wish_of(struct directives *found, char *model, size_t size)
{
    struct sx_wish wish = {text_of(found, PARTITION), text_of(found, CONSTRAINT), "",
                           count_of(found, NODES, 0), .exclusive = found->value[EXCLUSIVE]};
    double spread = (double)SX_MAX(wish.nodes, 1) * count_of(found, TASKS_PER_NODE, 1);
    int tasks = count_of(found, TASKS, (int)fmin(spread, 1 << 24));
    const char *gpus = found->value[NODE_GPUS] ? found->value[NODE_GPUS] : found->value[GPUS];
    char gres[128];

    wish.cpus = (int)fmin((double)tasks * count_of(found, TASK_CPUS, 1), 1 << 24);
    wish.nodes = wish.nodes ? wish.nodes : tasks == 1;
    wish.limit = time_of(found, TIME);
    wish.deadline = time_of(found, DEADLINE);
    wish.memory = fmax(memory_of(found, MEMORY),
                       memory_of(found, CPU_MEMORY) * wish.cpus / SX_MAX(wish.nodes, 1));
    snprintf(gres, sizeof(gres), "%s%s", gpus ? "gpu:" : "", gpus ? gpus : text_of(found, GRES));
    sx_wish_take_gres(&wish, gres, model, size);
    return wish;
}

static int describe(const struct sx_counsel_query *query, const char *script, char *copy,
                    json_object *request, struct sx_error *err)
{
    static const struct sx_field kind_fields[] = {SX_FIELD_AS(struct sx_kind, key, "kind"),
                                                  SX_FIELD(struct sx_kind, family),
                                                  SX_FIELD(struct sx_kind, variant),
                                                  {0}};
    struct directives found = {query->subject, .err = err};
    char model[64];

    if (strncmp(script, "#!", 2) != 0)
        return sx_fail(err, EINVAL,
                       "%s is not a batch script: its first line does not start with #!",
                       query->subject);
    read_directives(&found, copy);

    struct sx_wish wish = wish_of(&found, model, sizeof(model));
    struct sx_kind kind = sx_kind_of(&(struct sx_submission){
        found.value[NAME] ? found.value[NAME] : basename(query->subject), script,
        found.value[COMMENT], query->arguments, query->argument_count, wish.cpus});

    wish.deadline = isnan(query->deadline) ? wish.deadline : query->deadline;
    wish.size = query->input_bytes;
    sx_record_write(kind_fields, &kind, request);
    sx_record_write(sx_wish_fields, &wish, sx_json_set_object(request, "wish"));
    return found.failed ? -1 : 0;
}

int sx_counsel_describe_script(const struct sx_counsel_query *query, json_object *request,
                               struct sx_error *err)
{
    char *script = sx_file_read(query->subject, LONGEST_SCRIPT, err);
    char *copy = script ? strdup(script) : NULL;
    int rc = !script ? -1
             : !copy ? sx_fail_memory(err)
                     : describe(query, script, copy, request, err);

    free(copy);
    free(script);
    return rc;
}
