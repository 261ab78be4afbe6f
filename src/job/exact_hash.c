#include "job/exact_hash.h"

#include <string.h>

#include "common/array.h"
#include "common/hash.h"

/* A Bloom filter of the words that a job mentions, so that the time under slurmctld's locks is
 * linear in the job's size. A false hit only lets one more variable count. */
enum {
    FILTER_BITS = 1 << 16
};

struct word_filter {
    unsigned char bits[FILTER_BITS / 8];
};

static uint64_t hash_word(uint64_t hash, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = sx_hash_byte(hash, (unsigned char)word[i]);
    return sx_hash_byte(hash, 0);
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Returns whether the word was there before. */
static bool look_up(struct word_filter *words, const char *word, size_t length, bool add)
{
    uint64_t hash = hash_word(SX_HASH_START, word, length);
    bool found = true;

    for (int shift = 0; shift < 48; shift += 16) {
        unsigned bit = (unsigned)(hash >> shift) % FILTER_BITS;

        found &= words->bits[bit / 8] >> bit % 8 & 1;
        words->bits[bit / 8] |= (unsigned char)(add << bit % 8);
    }
    return found;
}

/* Any word may name a variable, as not each script is the shell's. */
static void add_words(struct word_filter *words, const char *text, const char *end)
{
    for (size_t length; text < end; text += SX_MAX(length, 1))
        if ((length = word_length(text)) > 0)
            look_up(words, text, length, true);
}

static void add_commands(struct word_filter *words, const char *script)
{
    while (*(script += strspn(script, " \t\r\n"))) {
        const char *end = script + strcspn(script, "\r\n");

        if (*script != '#')
            add_words(words, script, end);
        script = end;
    }
}

/* The job gets its own values of these, whatever sbatch had. */
static bool is_set_for_the_job(const char *entry)
{
    static const char *const prefixes[] = {
        "SLURM",   "_SLURM", "SEXTANT_",  "_=",           "PWD=",
        "OLDPWD=", "SHLVL=", "HOSTNAME=", "ENVIRONMENT=", "CUDA_VISIBLE_DEVICES="};

    if (!strncmp(entry, "SLURM_SUBMIT_DIR=", strlen("SLURM_SUBMIT_DIR=")))
        return false;
    for (int i = 0; i < SX_COUNT(prefixes); i++)
        if (!strncmp(entry, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* A sum, as their order does not matter. */
static uint64_t hash_variables(const struct sx_submission *job, const char *exported)
{
    struct word_filter words = {{0}};
    uint64_t sum = 0;

    add_commands(&words, job->script);
    add_words(&words, exported, exported + strlen(exported));
    for (int i = 0; i < job->argument_count; i++)
        if (job->arguments[i])
            add_words(&words, job->arguments[i], job->arguments[i] + strlen(job->arguments[i]));
    for (int i = 0; i < job->environment_count; i++) {
        const char *entry = job->environment[i];

        if (entry && !is_set_for_the_job(entry) &&
            look_up(&words, entry, strcspn(entry, "="), false))
            sum += sx_hash_text(SX_HASH_START, entry);
    }
    return sum;
}

/* Slurm writes gpu:2 as gres:gpu:2 or gres/gpu=2, and since 23.11 lists a task's CPUs too. */
static uint64_t hash_gres(uint64_t hash, const char *text)
{
    while (text && *(text += strspn(text, ":=/,"))) {
        size_t length = strcspn(text, ":=/,");

        if (length == 3 && !strncmp(text, "cpu", length))
            length = strcspn(text, ",");
        else if (length != 4 || strncmp(text, "gres", length) != 0)
            hash = hash_word(hash, text, length);
        text += length;
    }
    return sx_hash_byte(hash, 0);
}

uint64_t sx_exact_hash(uint64_t hash, const struct sx_submission *job)
{
    const char *exported =
        job->exported && strcasecmp(job->exported, "ALL") != 0 ? job->exported : "";
    bool reads = job->input && strcmp(job->input, "/dev/null") != 0;

    if (!strncmp(job->script, "#!", 2))
        hash = hash_word(hash, job->script, strcspn(job->script, "\r\n"));
    for (int i = 0; i < job->argument_count; i++)
        hash = sx_hash_text(hash, job->arguments[i]);
    hash = sx_hash_number(sx_hash_number(hash, job->tasks), job->nodes);
    hash = sx_hash_byte(hash, job->exclusive);
    for (int i = 0; i < SX_COUNT(job->gres); i++)
        hash = hash_gres(hash, job->gres[i]);
    hash = sx_hash_text(sx_hash_text(hash, job->folder), reads ? job->input : "");
    return sx_hash_number(sx_hash_text(hash, exported), hash_variables(job, exported));
}

uint64_t sx_exact_hash_of_size(uint64_t hash, const struct sx_submission *job)
{
    for (int i = 0; i < SX_COUNT(job->gres); i++)
        hash = hash_gres(hash, job->gres[i]);
    return sx_hash_number(hash, job->cpus);
}
