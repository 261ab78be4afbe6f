#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/bo_csv.h"
#include "common/array.h"
#include "common/escape.h"
#include "common/units.h"
#include "sextant/commands.h"
#include "sextant/job_args.h"

enum {
    TYPES = 0x100,
    CANDIDATES,
    HISTORY,
    WORKLOAD,
    DEADLINE,
    METHOD,
    SEED
};

struct request {
    struct sx_job_args query;
    struct sx_bo_csv_files files;
    bool offline; /* an option was given that only goes with files */
    int method;
    uint64_t seed;
};

static void check(const struct request *request, struct argp_state *state)
{
    const struct sx_bo_csv_files *files = &request->files;
    const char *missing = !files->types        ? "--types"
                          : !files->candidates ? "--candidates"
                          : !files->history    ? "--history"
                          : !files->workload   ? "--workload"
                                               : NULL;

    if (!request->offline && !request->query.job)
        argp_error(state, "needs a job's id or a script, or --types and the other files");
    else if (request->offline && request->query.job)
        argp_error(state, "takes either files and a method, or '%s', not both", request->query.job);
    else if (request->offline && missing)
        argp_error(state, "needs %s too", missing);
}

static double parse_deadline(struct argp_state *state, const char *text)
{
    double seconds = strchr(text, ':') ? sx_units_parse_time(text) : sx_units_parse_number(text);

    if (!(seconds > 0))
        argp_error(state, "--deadline takes seconds above 0, or H:M:S, not '%s'", text);
    return seconds;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    const char **files[] = {&request->files.types, &request->files.candidates,
                            &request->files.history, &request->files.workload};

    request->offline |= key >= TYPES && key <= SEED && key != DEADLINE;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->query;
    else if (key >= TYPES && key <= WORKLOAD)
        *files[key - TYPES] = text;
    else if (key == DEADLINE)
        request->query.deadline = parse_deadline(state, text);
    else if (key == METHOD)
        request->method = sx_cli_choice(state, "--method", text, sx_bo_method_names);
    else if (key == SEED)
        request->seed = sx_cli_seed(state, text);
    else if (key == ARGP_KEY_END)
        check(request, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* A configuration, with what it took or may take. */
struct pick {
    const struct sx_bo_config *setup; /* or NULL */
    double runtime, cost, chance;
};

static void set_pick(json_object *answer, const char *key, const struct sx_bo_csv *catalog,
                     struct pick pick)
{
    if (!pick.setup) {
        sx_json_set_string(answer, key, NULL);
        return;
    }

    json_object *object = sx_json_set_object(answer, key);

    sx_json_set_string(object, "type", catalog->types.text[pick.setup->type]);
    sx_json_set_number(object, "nodes", pick.setup->nodes);
    sx_json_set_number(object, "runtime_s", pick.runtime);
    sx_json_set_number(object, "cost", pick.cost);
    sx_json_set_number(object, "chance", pick.chance);
}

static void print_pick(const char *label, const char *none, const struct sx_bo_csv *catalog,
                       struct pick pick)
{
    fputs(label, stdout);
    if (!pick.setup) {
        puts(none);
        return;
    }
    printf("%d x ", pick.setup->nodes);
    sx_escape_print(stdout, catalog->types.text[pick.setup->type]);
    if (!isnan(pick.runtime))
        printf(", %s%s, cost %.3g", isnan(pick.chance) ? "" : "about ",
               sx_units_duration(pick.runtime).text, pick.cost);
    if (!isnan(pick.chance) && !isnan(catalog->problem.deadline_s))
        printf(", %.0f%% likely to meet the deadline", 100 * pick.chance);
    putchar('\n');
}

static void show(const struct sx_bo_csv *catalog, struct sx_bo_suggestion choice,
                 const struct sx_bo_posterior *prospects, bool json)
{
    const struct sx_bo_problem *quest = &catalog->problem;
    struct pick next = {0}, best = {0};

    if (choice.next >= 0)
        next = (struct pick){&quest->candidates[choice.next], prospects[choice.next].runtime,
                             prospects[choice.next].cost, prospects[choice.next].chance};
    if (choice.best >= 0) {
        const struct sx_bo_observation *trial = &quest->trials[choice.best];

        best = (struct pick){&trial->setup, trial->runtime,
                             sx_bo_cost(quest, trial->setup, trial->runtime), NAN};
    }
    if (json) {
        json_object *answer = json_object_new_object();

        sx_json_set_string(answer, "class", sx_job_class_names[quest->class]);
        set_pick(answer, "next", catalog, next);
        set_pick(answer, "best", catalog, best);
        sx_cli_print_json(answer);
        return;
    }
    printf("Class:        %s\n", quest->class ? sx_job_class_labels[quest->class] : "unknown");
    print_pick("Try next:     ", "nothing; every candidate has run", catalog, next);
    print_pick("Best so far:  ", "none has completed in time", catalog, best);
}

static int advise_from_files(const struct request *request, struct sx_error *err)
{
    struct sx_bo_csv catalog = {0};
    struct sx_bo_problem *quest = &catalog.problem;
    struct sx_bo_posterior *prospects = NULL;
    struct sx_bo_suggestion choice;
    int rc = sx_bo_csv_read(&catalog, &request->files, err);

    if (rc == 0 && !SX_NEW(prospects, quest->candidate_count))
        rc = sx_fail_memory(err);
    if (rc == 0 && catalog.skipped_rows)
        sx_cli_warn("%s: passed over %ld runs on types that %s does not list",
                    request->files.history, catalog.skipped_rows, request->files.types);
    quest->deadline_s = request->query.deadline;
    quest->method = request->method;
    quest->seed = request->seed;
    if (!isnan(request->query.input_bytes))
        quest->input_gib = request->query.input_bytes / SX_GIB;
    if (rc == 0 && (rc = sx_bo_suggest(quest, &choice, prospects, err)) == 0)
        show(&catalog, choice, prospects, request->query.json);
    free(prospects);
    sx_bo_csv_clear(&catalog);
    return rc;
}

int sx_command_advise(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"deadline", DEADLINE, "SECONDS", 0, "The longest acceptable run time"},
        {NULL, 0, NULL, 0, "With no cluster, to find the cheapest type and count of nodes:", 1},
        {"types", TYPES, "FILE", 0, "Node types: type, cpus, mem_gib, price_per_hour and more"},
        {"candidates", CANDIDATES, "FILE", 0, "What may be run: type, nodes"},
        {"history", HISTORY, "FILE", 0, "Past runs: workload, type, nodes, runtime_s and more"},
        {"workload", WORKLOAD, "NAME", 0, "The workload to advise"},
        {"method", METHOD, "NAME", 0, "auto (the default), rp-ch, cherrypick or random"},
        {"seed", SEED, "N", 0, "Settles ties, and random's order"},
        {0}};
    static const struct argp parser = {
        options, parse_option,
        "JOBID\nSCRIPT [-- ARGUMENT...]\n"
        "--types FILE --candidates FILE --history FILE --workload NAME",
        "Says where a job runs best, and what to ask for.", sx_job_args_options};
    struct request request = {.seed = 1};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    if (request.query.job)
        return sx_advice_print(&request.query);
    return advise_from_files(&request, &err) < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
