#include "job/signature_reader.h"

#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/token.h"
#include "job/exact_hash.h"
#include "job/varying_text.h"

enum {
    MAX_WORDS = 2000, /* that are read; the rest of a script must be the same, digits aside */
    MAX_FILTERED_WORDS = 300, /* more would fill the filter, and make any two scripts alike */
    MAX_TEXT = 1 << 16,       /* the same, in bytes */
    MAX_ALIASES = 16,
    MAX_ARGUMENTS = 64,
    MAX_VARIABLES = 1000,
    MAX_DEPTH = 3, /* of $( */
    MIN_RANDOM_LENGTH = 6,
    MIN_RANDOM_CHANGES = 3,
};

/* Each has a space before and after every word. */
static const char no_work[] = " echo printf print date hostname pwd whoami uname env printenv set "
                              "cd mkdir module ml ulimit umask true : exit ls nproc free df which "
                              "nvidia-smi lscpu scontrol logger fi done esac { } ";
static const char before_program[] =
    " srun mpirun mpiexec time exec nice nohup command timeout eval then do else if elif while "
    "until ! export local readonly declare bash sh zsh source . python python2 python3 Rscript "
    "perl ruby julia java node ";
static const char code_endings[] =
    " sh bash sbatch slurm job py R r Rmd pl rb jl js m jar nf smk sif exe ipynb ";
static const char settings_endings[] = " yaml yml json toml cfg conf config ini ";

/* What a word is to its command. */
enum word_role {
    ROLE_PROGRAM,
    ROLE_SUBCOMMAND, /* if it is a plain word */
    ROLE_ARGUMENT,
    ROLE_IGNORED, /* the command does no work */
};

struct signature_reader {
    struct sx_signature *signature;
    struct sx_token name_words[SX_MAX_NAME_WORDS];
    struct name_alias {
        uint32_t variable, words; /* a variable that holds these words of the name */
    } aliases[MAX_ALIASES];
    int alias_count, words_left, filtered;
    uint64_t commands, outline;
    bool in_script;
    struct sx_token first_program;
};

static const char *end_of(struct sx_token token)
{
    return token.text + token.length;
}

static struct sx_token span(const char *text, const char *end)
{
    return (struct sx_token){text, (int)(end - text)};
}

static struct sx_token whole(const char *text)
{
    return span(text, text + strnlen(text, MAX_TEXT));
}

static const char *find(struct sx_token word, char c)
{
    return memchr(word.text, c, word.length);
}

/* What follows the last such character, or all of the word. */
static struct sx_token after_last(struct sx_token word, char c)
{
    const char *at = memrchr(word.text, c, word.length);

    return at ? span(at + 1, end_of(word)) : word;
}

static bool is_listed(struct sx_token word, const char *list)
{
    for (const char *at = list; word.length > 0 && (at = strchr(at + 1, *word.text));)
        if (at[-1] == ' ' && !strncmp(at, word.text, word.length) && at[word.length] == ' ')
            return true;
    return false;
}

static uint32_t fold(uint64_t hash)
{
    return (uint32_t)(hash ^ hash >> 32);
}

static uint32_t hash_of(struct sx_token text, enum sx_ignored_text ignored)
{
    return fold(sx_hash_ignoring(SX_HASH_START, text.text, end_of(text), ignored));
}

/* Takes the next run of letters and digits off the text. A UUID is one. */
static bool next_part(struct sx_token *text, struct sx_token *part)
{
    const char *at = text->text, *end = end_of(*text);

    while (at < end && !isalnum((unsigned char)*at) && !(*at & 0x80))
        at++;

    const char *start = at;

    if (sx_is_uuid_at(at, end))
        at += SX_UUID_LENGTH;
    while (at < end && (isalnum((unsigned char)*at) || *at & 0x80))
        at++;
    *part = span(start, at);
    *text = span(at, end);
    return part->length > 0;
}

/* A number, or an id: people seldom go back and forth between digits, letters and capitals. */
static bool says_nothing(struct sx_token part)
{
    int digits = 0, changes = 0;

    for (int i = 0; i < part.length; i++) {
        int c = (unsigned char)part.text[i], before = i ? (unsigned char)part.text[i - 1] : c;

        digits += isdigit(c) != 0;
        changes += !isdigit(c) != !isdigit(before) || (isupper(c) && islower(before));
    }
    return digits == part.length ||
           (part.length >= MIN_RANDOM_LENGTH && changes >= MIN_RANDOM_CHANGES + !digits) ||
           sx_has_random_id(part.text, end_of(part));
}

static uint32_t hash_part(struct sx_token part)
{
    return says_nothing(part) ? 0 : hash_of(part, SX_IGNORE_FIGURES);
}

/* The bits of the name's words that the part spells. */
static uint32_t name_bits(const struct signature_reader *reader, struct sx_token part)
{
    uint32_t bits = 0;

    for (uint32_t i = 0; i < reader->signature->name_length; i++)
        if (reader->name_words[i].length == part.length &&
            !memcmp(reader->name_words[i].text, part.text, part.length))
            bits |= 1U << i;
    return bits;
}

static struct sx_token identifier_at(const char *text, const char *end)
{
    const char *at = text;

    while (at < end && (isalnum((unsigned char)*at) || *at == '_'))
        at++;
    return span(text, at);
}

/* The same for all that the word spells, itself or through its variables. */
static uint32_t mentions(const struct signature_reader *reader, struct sx_token word)
{
    const char *end = end_of(word);
    uint32_t bits = 0;

    for (const char *at = word.text; reader->alias_count && (at = memchr(at, '$', end - at));) {
        at += 1 + (at + 1 < end && at[1] == '{');

        uint32_t variable = hash_of(identifier_at(at, end), SX_IGNORE_NOTHING);

        for (int i = 0; i < reader->alias_count; i++)
            bits |= reader->aliases[i].variable == variable ? reader->aliases[i].words : 0;
    }
    for (struct sx_token part; reader->signature->name_length && next_part(&word, &part);)
        bits |= name_bits(reader, part);
    return bits;
}

/* Numbers and ids are left out, and with by_name so are the name's words. */
static uint64_t hash_word(const struct signature_reader *reader, struct sx_token word, bool by_name)
{
    uint64_t hash = SX_HASH_START;
    bool is_temporary = false;

    for (struct sx_token part; next_part(&word, &part);) {
        uint32_t own = is_temporary || (by_name && name_bits(reader, part)) ? 0 : hash_part(part);

        hash = own ? sx_hash_number(hash, own) : hash;
        is_temporary = sx_token_equals(part, "tmp") && word.length > 0 && *word.text == '.';
    }
    return hash;
}

/* What follows the last dot of a file's name. It is empty for any other word. */
static struct sx_token ending_of(struct sx_token word)
{
    struct sx_token file = after_last(word, '/'), ending = after_last(file, '.');

    return ending.text > file.text + 1 && ending.length > 0 && isalpha((unsigned char)*ending.text)
               ? ending
               : span(word.text, word.text);
}

static void set_bit(uint32_t *filter, int size, uint32_t hash)
{
    filter[hash / 32 % size] |= 1U << hash % 32;
}

static void add(struct signature_reader *reader, uint64_t hash, bool in_outline)
{
    struct sx_signature *signature = reader->signature;

    reader->commands = sx_hash_number(reader->commands, hash);
    reader->outline = sx_hash_number(reader->outline, in_outline ? hash : 0);
    if (reader->in_script && reader->filtered++ < MAX_FILTERED_WORDS)
        set_bit(signature->words, SX_COUNT(signature->words), fold(hash));
}

static void add_program(struct signature_reader *reader, struct sx_token word)
{
    struct sx_signature *signature = reader->signature;
    uint64_t hash = hash_word(reader, word, false);

    signature->selects |= mentions(reader, after_last(word, '/'));
    add(reader, hash, true);
    if (!reader->in_script)
        return;
    set_bit(signature->programs, SX_COUNT(signature->programs), fold(hash));
    set_bit(signature->programs, SX_COUNT(signature->programs), fold(hash) >> 16);
    if (!reader->first_program.text)
        reader->first_program = after_last(word, '/');
}

static bool is_number(struct sx_token word)
{
    for (int i = 0; i < word.length; i++)
        if (!isdigit((unsigned char)word.text[i]) && word.text[i] != '.')
            return false;
    return word.length > 0;
}

/* Of a file, only the ending counts. But if its name is an id, only its folder tells what it is. */
static void add_value(struct signature_reader *reader, struct sx_token word)
{
    struct sx_token ending = ending_of(word), file = after_last(word, '/');
    uint32_t named = mentions(reader, word);

    reader->signature->passed |= named;
    if (is_number(word))
        reader->signature->numbers += hash_of(word, SX_IGNORE_NOTHING);
    if (is_listed(ending, code_endings)) {
        add_program(reader, word);
    } else if (ending.length > 0 && sx_has_random_id(file.text, end_of(file))) {
        add(reader, hash_word(reader, word, false), true);
    } else if (is_listed(ending, settings_endings)) {
        add(reader, hash_word(reader, file, true), false);
    } else if (ending.length > 0) {
        reader->signature->data |= named;
        add(reader, hash_word(reader, ending, false), true);
    } else {
        reader->signature->data |= file.length < word.length ? named : 0;
        add(reader, hash_word(reader, file, true), false);
    }
}

static void add_alias(struct signature_reader *reader, struct sx_token variable,
                      struct sx_token value)
{
    uint32_t words = mentions(reader, value);

    reader->signature->passed |= words;
    if (words && reader->alias_count < MAX_ALIASES)
        reader->aliases[reader->alias_count++] =
            (struct name_alias){hash_of(variable, SX_IGNORE_NOTHING), words};
}

/* False if the word is not NAME=VALUE. */
static bool read_assignment(struct signature_reader *reader, struct sx_token word)
{
    struct sx_token variable = identifier_at(word.text, end_of(word));

    if (variable.length == 0 || variable.length == word.length || *end_of(variable) != '=')
        return false;
    add_alias(reader, variable, span(end_of(variable) + 1, end_of(word)));
    return true;
}

static bool names_one_job(struct sx_token option)
{
    return *option.text == '-' && is_listed(after_last(after_last(option, '-'), '_'),
                                            " id uuid runid jobid token sample subject ");
}

/* before is the word before it in its command, or empty. */
static void add_argument(struct signature_reader *reader, struct sx_token word,
                         struct sx_token before)
{
    const char *equals = find(word, '=');

    if (equals || (word.length > 1 && *word.text == '-')) {
        before = span(word.text, equals ? equals : end_of(word));
        add(reader, hash_word(reader, before, false), true);
        if (!equals)
            return;
        word = span(equals + 1, end_of(word));
    }
    if (before.length > 0 && names_one_job(before))
        reader->signature->data |= mentions(reader, word);
    else
        add_value(reader, word);
}

static bool is_plain(struct sx_token word)
{
    for (int i = 0; i < word.length; i++)
        if (!islower((unsigned char)word.text[i]) && !(i > 0 && strchr("-_", word.text[i])))
            return false;
    return true;
}

/* Returns the role of the command's next word. */
static enum word_role read_word(struct signature_reader *reader, struct sx_token word,
                                struct sx_token before, enum word_role role)
{
    struct sx_token file = after_last(word, '/');

    if (role == ROLE_PROGRAM) {
        if (read_assignment(reader, word) || is_listed(file, before_program) || *word.text == '-' ||
            says_nothing(word))
            return ROLE_PROGRAM;
        if (is_listed(word, no_work))
            return ROLE_IGNORED;
        add_program(reader, word);
        /* A user's own script is more often given a sample than a subcommand. */
        return file.length < word.length || find(word, '.') ? ROLE_ARGUMENT : ROLE_SUBCOMMAND;
    }
    if (role == ROLE_SUBCOMMAND && is_plain(word))
        add_program(reader, word);
    else if (role != ROLE_IGNORED)
        add_argument(reader, word, before);
    return role == ROLE_IGNORED ? ROLE_IGNORED : ROLE_ARGUMENT;
}

static struct sx_token unquoted(const char *text, const char *end)
{
    while (text < end && strchr("'\"", *text))
        text++;
    while (text < end && strchr("'\",", end[-1]))
        end--;
    return span(text, end);
}

/* Where the word ends. Spaces end one within quotes too, as those often hold a command. */
static const char *pass_word(const char *at, const char *end, char *quote)
{
    for (; at < end && !isspace((unsigned char)*at); at++) {
        if (!*quote && strchr(";|&()<>`", *at))
            break;
        if (*at == '$' && at + 1 < end && at[1] == '(' && *quote != '\'')
            break;
        if (*at == '\\' && (at + 1 == end || at[1] == '\n'))
            break;
        if (*at == '\\')
            at++;
        else if (*at == *quote || (!*quote && strchr("'\"", *at)))
            *quote = (char)(*quote ? 0 : *at);
    }
    return at;
}

/* Where a command stands. A substitution, $(...), is a command within another. */
struct command_state {
    enum word_role role;
    struct sx_token before;
    char quote;
    bool is_output; /* the next word is a file that it writes, and tells nothing */
};

/* A shell's rules, as far as they tell programs from data. Any other language still gives the same
 * words for the same text. Returns where it stopped. */
static const char *read_script(struct signature_reader *reader, const char *at, const char *end)
{
    struct command_state stack[MAX_DEPTH + 1] = {{0}}, *command = stack;

    while (at < end && reader->words_left > 0) {
        const char *after =
            *at == '#' && !command->quote ? at : pass_word(at, end, &command->quote);
        struct sx_token word = unquoted(at, after);

        if (word.length > 0 && !command->is_output)
            command->role = read_word(reader, word, command->before, command->role);
        if (after > at) {
            command->before = word;
            command->is_output = false;
            reader->words_left--;
        } else if (*at == '#') {
            after = memchr(at, '\n', end - at);
            after = after ? after : end;
        } else if (*at == '$') {
            command += command < stack + MAX_DEPTH;
            *command = (struct command_state){0};
            after += 2;
        } else if (*at == ')' && command > stack) {
            command--;
            after++;
        } else if (*at == '>' || (*at == '&' && at + 1 < end && at[1] == '>')) {
            command->is_output = true;
            after += 1 + (at + 1 < end && strchr("&>", at[1]));
        } else if (strchr("\n;|&(`)", *at) && !(*at == '(' && command->role != ROLE_PROGRAM)) {
            *command = (struct command_state){0};
            after++;
        } else {
            after += 1 + (*at == '\\' && at + 1 < end);
        }
        at = after;
    }
    return at;
}

static void read_name(struct signature_reader *reader, struct sx_token name)
{
    struct sx_signature *signature = reader->signature;
    struct sx_token ending = ending_of(name), rest = name, part;

    rest.length -= is_listed(ending, code_endings) ? ending.length : 0;
    while (signature->name_length < SX_MAX_NAME_WORDS && next_part(&rest, &part)) {
        uint32_t i = signature->name_length++;

        if (i == SX_MAX_NAME_WORDS - 1)
            part = span(part.text, end_of(rest));
        reader->name_words[i] = part;
        signature->name[i] = hash_part(part);
        if (!signature->name[i] || (part.text > name.text && part.text[-1] == '='))
            signature->data |= 1U << i;
    }
}

static void read_variables(struct signature_reader *reader, const struct sx_submission *job)
{
    int count = reader->signature->name_length ? SX_MIN(job->environment_count, MAX_VARIABLES) : 0;

    for (int i = 0; i < count; i++) {
        const char *entry = job->environment[i], *equals = entry ? strchr(entry, '=') : NULL;

        /* The paths of every session, such as PWD, may hold any word. */
        if (equals && !strchr(equals, '/') && strnlen(equals, SX_MAX_LABEL) < SX_MAX_LABEL &&
            strncmp(entry, "SLURM", 5) != 0 && strncmp(entry, "SBATCH", 6) != 0)
            add_alias(reader, span(entry, equals), whole(equals + 1));
    }
}

static void read_arguments(struct signature_reader *reader, const struct sx_submission *job)
{
    struct sx_token before = {"", 0};

    for (int i = 0; i < SX_MIN(job->argument_count, MAX_ARGUMENTS); i++) {
        struct sx_token word = whole(job->arguments[i] ? job->arguments[i] : "");
        char number = (char)('1' + i);

        if (number <= '9')
            add_alias(reader, (struct sx_token){&number, 1}, word);
        add_argument(reader, word, before);
        before = word;
    }
}

/* The name without its data; or, for a job with no name, its first program. */
static void write_label(char label[SX_MAX_LABEL], const struct signature_reader *reader,
                        struct sx_token name)
{
    const struct sx_signature *signature = reader->signature;
    int count = (int)signature->name_length, length = 0;
    uint32_t kept = ~signature->data & ((1U << count) - 1);

    if (!kept) {
        name = count > 0 && signature->name[0] ? reader->name_words[0] : reader->first_program;
        snprintf(label, SX_MAX_LABEL, "%.*s", name.text ? name.length : 3,
                 name.text ? name.text : "job");
        return;
    }
    for (int i = 0; i < count && length < SX_MAX_LABEL; i++) {
        const char *from = length ? end_of(reader->name_words[i - 1]) : reader->name_words[i].text;
        struct sx_token word = span(from, end_of(i < count - 1 ? reader->name_words[i] : name));

        if (kept >> i & 1)
            length +=
                snprintf(label + length, SX_MAX_LABEL - length, "%.*s", word.length, word.text);
    }
}

void sx_signature_read(struct sx_kind *kind, const struct sx_submission *job, const char *name)
{
    struct sx_signature *signature = &kind->signature;
    struct signature_reader reader = {.signature = signature, .words_left = MAX_WORDS};
    struct sx_token script = whole(job->script);

    *signature = (struct sx_signature){.flags = SX_SIGNATURE_KNOWN |
                                                (job->in_pipeline ? SX_SIGNATURE_STAGE : 0),
                                       .request = fold(sx_exact_hash_of_size(SX_HASH_START, job))};
    read_name(&reader, whole(name));
    read_arguments(&reader, job);
    read_variables(&reader, job);
    signature->arguments = fold(reader.commands);
    reader.commands = 0;
    reader.in_script = true;

    const char *rest = read_script(&reader, script.text, end_of(script));

    if (*rest)
        add(&reader, hash_of(span(rest, rest + strlen(rest)), SX_IGNORE_FIGURES), true);
    signature->commands = fold(reader.commands);
    signature->outline = fold(reader.outline);
    signature->data &= ~signature->selects;
    write_label(kind->label, &reader, whole(name));
}
