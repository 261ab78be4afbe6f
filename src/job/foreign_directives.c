/* What sbatch makes of the directives of PBS and LSF, as far as advice depends on them. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/token.h"
#include "job/sbatch_directives.h"

struct foreign_option {
    char letter;
    const char *value;
    int line;
};

/* Takes the next option off the words. flags are the letters that have no value. */
static bool next_option(struct sx_directive_words *words, const char *flags,
                        struct foreign_option *option)
{
    while (words->count > 0) {
        struct sx_sbatch_value word = *words->items++;

        words->count--;
        if (word.text[0] != '-' || !word.text[1])
            continue;
        *option = (struct foreign_option){
            word.text[1], strcmp(word.text, "-cwd") ? word.text + 2 : "", word.line};
        if (!*option->value && !strchr(flags, option->letter) && words->count > 0) {
            option->value = words->items++->text;
            words->count--;
        }
        return true;
    }
    return false;
}

static int set(struct sx_sbatch_directives *found, const char *name, int line,
               struct sx_token value)
{
    return sx_sbatch_directives_set(found, name, line, "%.*s", value.length, value.text);
}

/* Whether the item is KEY=VALUE. If so, it becomes the value. */
static bool take_key(struct sx_token *item, const char *key)
{
    int length = (int)strlen(key);

    if (item->length < length || strncmp(item->text, key, length) != 0)
        return false;
    *item = (struct sx_token){item->text + length, item->length - length};
    return true;
}

static long count_at(const char *text)
{
    return SX_MIN(strtol(text, NULL, 10), 1 << 24);
}

/* As in nodes=2:ppn=4:gpus=1, or with the names of nodes. */
static int read_nodes(struct sx_sbatch_directives *found, int line, struct sx_token list)
{
    const char *text = list.text;
    long nodes = 0, per_node = 0;
    int rc = 0;

    for (struct sx_token item;
         sx_token_next(&text, ":+,", &item) && item.text < list.text + list.length;) {
        if (take_key(&item, "gpus="))
            rc |= set(found, "gpus-per-node", line, item);
        else if (take_key(&item, "ppn="))
            per_node += count_at(item.text);
        else if (isdigit((unsigned char)*item.text))
            nodes += count_at(item.text);
        else
            rc |= set(found, "nodelist", line, item);
    }
    if (nodes > 0)
        rc |= sx_sbatch_directives_set(found, "nodes", line, "%ld", nodes);
    if (per_node > 0)
        rc |= sx_sbatch_directives_set(found, "ntasks", line, "%.0f",
                                       (double)per_node * (double)SX_MAX(nodes, 1));
    return rc;
}

/* As in select=2:ncpus=8:mpiprocs=4:mem=4gb. */
static int read_chunks(struct sx_sbatch_directives *found, int line, struct sx_token list)
{
    static const char *const names[][2] = {
        {"select=", "nodes"}, {"ncpus=", "mincpus"}, {"mpiprocs=", "ntasks-per-node"},
        {"mem=", "mem"},      {"file=", "tmp"},      {"proc=", "constraint"}};
    const char *text = list.text;
    long counts[3] = {0};
    int rc = 0;

    for (struct sx_token item;
         sx_token_next(&text, ":,", &item) && item.text < list.text + list.length;) {
        if (take_key(&item, "naccelerators=") || sx_token_equals(item, "accelerator=true"))
            rc |= sx_sbatch_directives_set(found, "gres", line, "gpu:%ld",
                                           SX_MAX(count_at(item.text), 1));
        for (int i = 0; i < SX_COUNT(names); i++) {
            if (!take_key(&item, names[i][0]))
                continue;
            rc |= set(found, names[i][1], line, item);
            if (i < SX_COUNT(counts))
                counts[i] = count_at(item.text);
        }
    }
    if (counts[0] > 0 && counts[2] > 0 && counts[1] > counts[2])
        rc |= sx_sbatch_directives_set(found, "cpus-per-task", line, "%ld", counts[1] / counts[2]);
    return rc;
}

static int read_resources(struct sx_sbatch_directives *found, struct foreign_option option)
{
    int rc = 0;

    for (struct sx_token item; sx_token_next(&option.value, ",", &item);) {
        if (take_key(&item, "walltime=") || take_key(&item, "cput=") || take_key(&item, "pcput="))
            rc |= set(found, "time", option.line, item);
        else if (take_key(&item, "nodes="))
            rc |= read_nodes(found, option.line, item);
        else
            rc |= read_chunks(found, option.line, item);
    }
    return rc;
}

/* names has the option of sbatch for each letter that needs nothing more. */
static int translate(struct sx_sbatch_directives *found, struct foreign_option option,
                     const char *letters, const char *const *names)
{
    const char *at = strchr(letters, option.letter);

    return at ? sx_sbatch_directives_set(found, names[at - letters], option.line, "%s",
                                         option.value)
              : 0;
}

int sx_sbatch_directives_from_pbs(struct sx_sbatch_directives *found,
                                  struct sx_directive_words words)
{
    static const char *const names[] = {"job-name", "partition", "array", "array"};
    int rc = 0;

    for (struct foreign_option option; rc == 0 && next_option(&words, "hIVz", &option);) {
        const char *exported = sx_sbatch_directives_get(found, "export").text;

        if (option.letter == 'l')
            rc = read_resources(found, option);
        else if (option.letter == 'v')
            rc = sx_sbatch_directives_set(found, "export", option.line, "%.4096s%s%s",
                                          exported ? exported : "", exported ? "," : "",
                                          option.value);
        else if (option.letter == 'W' && !strncasecmp(option.value, "depend=", strlen("depend=")))
            rc = sx_sbatch_directives_set(found, "dependency", option.line, "%s",
                                          option.value + strlen("depend="));
        else
            rc = translate(found, option, "NqJt", names);
    }
    return rc;
}

int sx_sbatch_directives_from_lsf(struct sx_sbatch_directives *found,
                                  struct sx_directive_words words)
{
    static const char *const names[] = {"job-name", "partition", "time",
                                        "chdir",    "nodelist",  "exclusive"};
    int rc = 0;

    for (struct foreign_option option; rc == 0 && next_option(&words, "x", &option);) {
        const char *comma = strchr(option.value, ',');

        if (option.letter == 'n') /* the least and the most */
            rc = sx_sbatch_directives_set(found, "ntasks", option.line, "%s",
                                          comma ? comma + 1 : option.value);
        else if (option.letter == 'M')
            rc = sx_sbatch_directives_set(found, "mem-per-cpu", option.line, "%s%s", option.value,
                                          option.value[strspn(option.value, "0123456789")] ? ""
                                                                                           : "K");
        else
            rc = translate(found, option, "JqWcmx", names);
    }
    return rc;
}
