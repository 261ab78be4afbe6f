#include "job/sbatch_directives.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "job/sbatch_env.h"

enum {
    MAX_FOREIGN_COMMANDS = 100, /* lines, after which sbatch looks for no more #PBS or #BSUB */
    MAX_DIRECTIVE_WORDS = 100000,
    UNKNOWN = -1,
    AMBIGUOUS = -2,
};

enum option_value {
    NO_VALUE,
    OPTIONAL,
    REQUIRED,
};

/* All are needed, as an option may be cut short for as long as it stays unlike the others. */
static const struct sbatch_option {
    const char *name;
    enum option_value value;
    char letter;
    bool restricts;
    const char *variable; /* that overrides the script, if the option matters here */
} options[] = {
    {"account", REQUIRED, 'A'},
    {"acctg-freq", REQUIRED},
    {"array", REQUIRED, 'a', .variable = "SBATCH_ARRAY_INX"},
    {"batch", REQUIRED, .restricts = true},
    {"bb", REQUIRED, .restricts = true},
    {"bbf", REQUIRED, .restricts = true},
    {"begin", REQUIRED, 'b'},
    {"chdir", REQUIRED, 'D'},
    {"cluster", REQUIRED, .restricts = true},
    {"cluster-constraint", REQUIRED, .restricts = true},
    {"clusters", REQUIRED, 'M', .restricts = true, .variable = "SBATCH_CLUSTERS"},
    {"comment", REQUIRED},
    {"constraint", REQUIRED, 'C', .variable = "SBATCH_CONSTRAINT"},
    {"container", REQUIRED},
    {"container-id", REQUIRED},
    {"context", REQUIRED},
    {"contiguous", NO_VALUE, .restricts = true},
    {"core-spec", REQUIRED, 'S', .restricts = true},
    {"cores-per-socket", REQUIRED, .restricts = true},
    {"cpu-freq", REQUIRED},
    {"cpus-per-gpu", REQUIRED, .restricts = true, .variable = "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task", REQUIRED, 'c'},
    {"deadline", REQUIRED, .restricts = true},
    {"delay-boot", REQUIRED},
    {"dependency", REQUIRED, 'd'},
    {"distribution", REQUIRED, 'm'},
    {"error", REQUIRED, 'e'},
    {"exclude", REQUIRED, 'x', .restricts = true},
    {"exclusive", OPTIONAL, .variable = "SBATCH_EXCLUSIVE"},
    {"export", REQUIRED, .variable = "SBATCH_EXPORT"},
    {"export-file", REQUIRED},
    {"extra", REQUIRED},
    {"extra-node-info", REQUIRED, 'B', .restricts = true},
    {"get-user-env", OPTIONAL},
    {"gid", REQUIRED},
    {"gpu-bind", REQUIRED},
    {"gpu-freq", REQUIRED},
    {"gpus", REQUIRED, 'G', .variable = "SBATCH_GPUS"},
    {"gpus-per-node", REQUIRED, .variable = "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-socket", REQUIRED, .restricts = true},
    {"gpus-per-task", REQUIRED, .restricts = true, .variable = "SBATCH_GPUS_PER_TASK"},
    {"gres", REQUIRED, .variable = "SBATCH_GRES"},
    {"gres-flags", REQUIRED, .restricts = true},
    {"help", NO_VALUE, 'h'},
    {"hint", REQUIRED},
    {"hold", NO_VALUE, 'H'},
    {"ignore-pbs", NO_VALUE},
    {"input", REQUIRED, 'i', .variable = "SBATCH_INPUT"},
    {"job-name", REQUIRED, 'J', .variable = "SBATCH_JOB_NAME"},
    {"kill-on-invalid-dep", REQUIRED},
    {"licenses", REQUIRED, 'L'},
    {"mail-type", REQUIRED},
    {"mail-user", REQUIRED},
    {"mcs-label", REQUIRED},
    {"mem", REQUIRED, .variable = "SBATCH_MEM_PER_NODE"},
    {"mem-bind", REQUIRED},
    {"mem-per-cpu", REQUIRED, .variable = "SBATCH_MEM_PER_CPU"},
    {"mem-per-gpu", REQUIRED, .restricts = true, .variable = "SBATCH_MEM_PER_GPU"},
    {"mincpus", REQUIRED, .restricts = true},
    {"network", REQUIRED, .restricts = true},
    {"nice", OPTIONAL},
    {"no-kill", OPTIONAL, 'k'},
    {"no-requeue", NO_VALUE},
    {"nodefile", REQUIRED, 'F', .restricts = true},
    {"nodelist", REQUIRED, 'w', .restricts = true},
    {"nodes", REQUIRED, 'N'},
    {"ntasks", REQUIRED, 'n'},
    {"ntasks-per-core", REQUIRED, .restricts = true},
    {"ntasks-per-gpu", REQUIRED, .restricts = true},
    {"ntasks-per-node", REQUIRED},
    {"ntasks-per-socket", REQUIRED, .restricts = true},
    {"ntasks-per-tres", REQUIRED, .restricts = true},
    {"oom-kill-step", OPTIONAL},
    {"open-mode", REQUIRED},
    {"output", REQUIRED, 'o'},
    {"overcommit", NO_VALUE, 'O', .restricts = true},
    {"oversubscribe", NO_VALUE, 's'},
    {"parsable", NO_VALUE},
    {"partition", REQUIRED, 'p', .variable = "SBATCH_PARTITION"},
    {"power", REQUIRED},
    {"prefer", REQUIRED},
    {"priority", REQUIRED},
    {"profile", REQUIRED},
    {"propagate", OPTIONAL},
    {"qos", REQUIRED, 'q'},
    {"quiet", NO_VALUE, 'Q'},
    {"reboot", NO_VALUE},
    {"requeue", NO_VALUE},
    {"reservation", REQUIRED, .restricts = true, .variable = "SBATCH_RESERVATION"},
    {"resv-ports", OPTIONAL},
    {"segment", REQUIRED},
    {"sextant", REQUIRED},
    {"sextant-deadline", REQUIRED},
    {"sextant-input", REQUIRED},
    {"sextant-kind", REQUIRED},
    {"sextant-runtime", REQUIRED},
    {"signal", REQUIRED, .variable = "SBATCH_SIGNAL"},
    {"sockets-per-node", REQUIRED, .restricts = true},
    {"spread-job", NO_VALUE, .restricts = true},
    {"stepmgr", NO_VALUE},
    {"switches", REQUIRED, .restricts = true},
    {"tasks-per-node", REQUIRED},
    {"test-only", NO_VALUE},
    {"thread-spec", REQUIRED, .restricts = true},
    {"threads-per-core", REQUIRED, .restricts = true},
    {"time", REQUIRED, 't', .variable = "SBATCH_TIMELIMIT"},
    {"time-min", REQUIRED},
    {"tmp", REQUIRED, .restricts = true},
    {"tres-bind", REQUIRED},
    {"tres-per-task", REQUIRED, .restricts = true},
    {"uid", REQUIRED},
    {"usage", NO_VALUE},
    {"use-min-nodes", NO_VALUE},
    {"verbose", NO_VALUE, 'v'},
    {"version", NO_VALUE, 'V'},
    {"wait", NO_VALUE, 'W'},
    {"wait-all-nodes", REQUIRED},
    {"wckey", REQUIRED},
    {"wrap", REQUIRED},
};

_Static_assert(SX_COUNT(options) <= SX_MAX_SBATCH_OPTIONS, "each option has a value");

struct directive_reader {
    struct sx_sbatch_directives *found;
    const char *path;
    struct sx_directive_words words;
    struct sx_error *err;
};

static int find_name(const char *name, size_t length)
{
    int found = UNKNOWN;

    for (int i = 0; i < SX_COUNT(options); i++) {
        if (strncmp(options[i].name, name, length) != 0)
            continue;
        if (!options[i].name[length])
            return i;
        found = found == UNKNOWN ? i : AMBIGUOUS;
    }
    return found;
}

static int find_letter(char letter)
{
    for (int i = 0; i < SX_COUNT(options); i++)
        if (options[i].letter == letter)
            return i;
    return UNKNOWN;
}

static void set(struct sx_sbatch_directives *found, int option, struct sx_sbatch_value value)
{
    if (!strcmp(options[option].name, "tasks-per-node"))
        option = find_name("ntasks-per-node", strlen("ntasks-per-node"));
    found->values[option] = value;
    found->restricted |= options[option].restricts;
}

struct sx_sbatch_value sx_sbatch_directives_get(const struct sx_sbatch_directives *found,
                                                const char *name)
{
    int option = find_name(name, strlen(name));

    return option >= 0 ? found->values[option] : (struct sx_sbatch_value){0};
}

int sx_sbatch_directives_set(struct sx_sbatch_directives *found, const char *name, int line,
                             const char *format, ...)
{
    int option = find_name(name, strlen(name));
    char *text;
    va_list arguments;

    va_start(arguments, format);

    int length = vasprintf(&text, format, arguments);

    va_end(arguments);
    if (length < 0)
        return -1;

    const char *kept = sx_strtab_intern(&found->strings, text);

    free(text);
    if (kept && option >= 0)
        set(found, option, (struct sx_sbatch_value){.text = kept, .line = line});
    return kept ? 0 : -1;
}

/* Takes the next word off a line, in place and without its quotes and backslashes. A # ends the
 * line, even within a word. The word is empty at the end; NULL means that a quote is not closed. */
static char *next_word(char **line)
{
    char *from = *line + strspn(*line, " \t\r\v\f"), *word = from, *to = from, quote = 0;

    for (; *from && (quote || (!isspace((unsigned char)*from) && *from != '#')); from++) {
        if (*from == '\\') {
            if (from[1] && (quote || !isspace((unsigned char)from[1])))
                *to++ = *++from;
        } else if (*from == quote || (!quote && strchr("'\"", *from))) {
            quote = (char)(quote ? 0 : *from);
        } else {
            *to++ = *from;
        }
    }
    *line = *from == '#' ? from + strlen(from) : from + (*from != '\0');
    *to = '\0';
    return quote ? NULL : word;
}

/* Returns 0, 1 if the line begins the next part of a heterogeneous job, or -1. */
static int add_words(struct directive_reader *reader, char *line, int number)
{
    const char *word;

    while ((word = next_word(&line)) && *word) {
        if (!strcasecmp(word, "hetjob") || !strcasecmp(word, "packjob"))
            return 1;
        if (reader->words.count == MAX_DIRECTIVE_WORDS)
            return sx_fail(reader->err, E2BIG, "%s: line %d: its directives have over %d words",
                           reader->path, number, MAX_DIRECTIVE_WORDS);

        const char *kept = sx_strtab_intern(&reader->found->strings, word);
        struct sx_sbatch_value *slot =
            kept ? SX_PUSH(reader->words.items, reader->words.count) : NULL;

        if (!slot)
            return sx_fail_memory(reader->err);
        *slot = (struct sx_sbatch_value){.text = kept, .line = number};
    }
    return word ? 0
                : sx_fail(reader->err, EINVAL, "%s: line %d: a quote is not closed", reader->path,
                          number);
}

static char *after_marker(char *line, const char *marker)
{
    return strncmp(line, marker, strlen(marker)) ? NULL : line + strlen(marker);
}

/* Collects the words of the lines with this marker. sbatch's own end at the first command. */
static int read_words(struct directive_reader *reader, const char *script, const char *marker)
{
    bool is_own = !strcmp(marker, "#SBATCH");
    char *copy = strdup(script), *text = copy;
    int rc = copy ? 0 : sx_fail_memory(reader->err);

    reader->words.count = 0;
    for (int number = 1, commands = 0; rc == 0 && text; number++) {
        char *line = strsep(&text, "\n"), *words = after_marker(line, marker);

        if (!words && is_own)
            words = after_marker(line, "#SLURM");
        if (words)
            rc = add_words(reader, words, number);
        else if (is_own ? !strchr("#", line[strspn(line, " \t\r\v\f")])
                        : *line != '#' && ++commands > MAX_FOREIGN_COMMANDS)
            break;
    }
    free(copy);
    reader->found->restricted |= rc > 0;
    return SX_MIN(rc, 0);
}

static int refuse(const struct directive_reader *reader, int at, const char *why)
{
    return sx_fail(reader->err, EINVAL, "%s: line %d: '%.40s' %s", reader->path,
                   reader->words.items[at].line, reader->words.items[at].text, why);
}

/* attached is the value within the option's own word, or NULL. Returns the last word that it has
 * read, or -1; and so do the next two. */
static int read_value(struct directive_reader *reader, int at, int option, const char *attached)
{
    struct sx_sbatch_value value = {.text = attached ? attached : "",
                                    .line = reader->words.items[at].line};

    if (attached && options[option].value == NO_VALUE)
        return refuse(reader, at, "takes no value");
    if (!attached && options[option].value == REQUIRED) {
        if (at + 1 == reader->words.count)
            return refuse(reader, at, "needs a value");
        value.text = reader->words.items[++at].text;
    }
    set(reader->found, option, value);
    return at;
}

static int read_long_option(struct directive_reader *reader, int at)
{
    const struct sx_sbatch_value *word = &reader->words.items[at];
    const char *name = word->text + 2, *equals = strchr(name, '=');
    int option = find_name(name, strcspn(name, "="));

    if (option >= 0)
        return read_value(reader, at, option, equals ? equals + 1 : NULL);
    if (option == AMBIGUOUS)
        return refuse(reader, at, "may mean several options");
    if (!reader->found->unknown.text)
        reader->found->unknown = *word;
    return at + (!equals && at + 1 < reader->words.count && *word[1].text != '-');
}

static int read_letters(struct directive_reader *reader, int at)
{
    for (const char *letter = reader->words.items[at].text + 1; *letter; letter++) {
        int option = find_letter(*letter);

        if (option < 0)
            return refuse(reader, at, "is not an option of sbatch");
        if (options[option].value != NO_VALUE)
            return read_value(reader, at, option, letter[1] ? letter + 1 : NULL);
        (void)read_value(reader, at, option, NULL);
    }
    return at;
}

static int read_options(struct directive_reader *reader)
{
    for (int at = 0; at < reader->words.count; at++) {
        const char *word = reader->words.items[at].text;

        if (word[0] != '-' || !word[1])
            return refuse(reader, at, "is not an option of sbatch");
        if ((at = word[1] == '-' ? read_long_option(reader, at) : read_letters(reader, at)) < 0)
            return -1;
    }
    return 0;
}

static void read_variables(struct sx_sbatch_directives *found, char *const *environment)
{
    for (int option = 0; option < SX_COUNT(options); option++) {
        const char *variable = options[option].variable;
        const char *text = variable ? sx_sbatch_env_value(environment, variable) : NULL;

        if (text)
            set(found, option, (struct sx_sbatch_value){.text = text, .variable = variable});
    }
}

/* They override sbatch's own, and only one sort is read. */
static int read_foreign(struct directive_reader *reader, const char *script)
{
    if (read_words(reader, script, "#BSUB") < 0)
        return -1;

    bool is_lsf = reader->words.count > 0;

    if (!is_lsf && read_words(reader, script, "#PBS") < 0)
        return -1;
    return (is_lsf ? sx_sbatch_directives_from_lsf
                   : sx_sbatch_directives_from_pbs)(reader->found, reader->words) < 0
               ? sx_fail_memory(reader->err)
               : 0;
}

int sx_sbatch_directives_read(struct sx_sbatch_directives *found, const char *path,
                              const char *script, char *const *environment, struct sx_error *err)
{
    struct directive_reader reader = {.found = found, .path = path, .err = err};
    int rc = read_words(&reader, script, "#SBATCH") < 0 ? -1 : read_options(&reader);

    if (rc == 0 && !sx_sbatch_directives_get(found, "ignore-pbs").text &&
        !sx_sbatch_env_value(environment, "SBATCH_IGNORE_PBS"))
        rc = read_foreign(&reader, script);
    read_variables(found, environment);
    free(reader.words.items);
    return rc;
}

void sx_sbatch_directives_clear(struct sx_sbatch_directives *found)
{
    sx_strtab_clear(&found->strings);
    *found = (struct sx_sbatch_directives){0};
}
