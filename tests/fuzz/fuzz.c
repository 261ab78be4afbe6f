#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "acct/read.h"
#include "balance/command_template.h"
#include "balance/items.h"
#include "classify/classify.h"
#include "classify/nearest.h"
#include "common/array.h"
#include "common/clock.h"
#include "formats/bo_csv.h"
#include "formats/curve_set.h"
#include "formats/predict_csv.h"
#include "formats/workflow.h"
#include "inputs/finder.h"
#include "inputs/stated.h"
#include "job/kind.h"
#include "nodes/type_config.h"
#include "plan/plan.h"
#include "proto/wire.h"
#include "score/ahp_model.h"
#include "sextantd/greeting.h"
#include "sextantd/rpc.h"
#include "sextantd/startup.h"

/* libFuzzer's entry. SEXTANT_FUZZ names the target, which gets the input as text and as a file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct sx_error err;
static const uint8_t *bytes;
static size_t length;

static void sacct(char *text, const char *path)
{
    struct sx_acct_jobs jobs = {0};
    struct sx_linereader *reader = sx_linereader_open(path, &err);

    if (reader)
        sx_acct_read(&jobs, reader, &(struct sx_acct_read_opts){.lenient = strlen(text) % 2}, &err);
    sx_linereader_close(reader);
    sx_acct_jobs_clear(&jobs);
}

/* Each line is a request to a new daemon, and is also read as the plugin would read an answer. */
static void wire(char *text, const char *path)
{
    static struct sx_daemon daemon = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int ends[2];

    (void)path;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
        write(ends[1], bytes, length) < 0)
        abort();
    close(ends[1]);
    json_object_put(sx_wire_receive(ends[0], SX_MAX_REQUEST_BYTES, sx_clock_steady() + 1, &err));
    close(ends[0]);
    sx_config_load(&daemon.config, "/dev/null", &err);
    snprintf(daemon.config.state_dir, sizeof(daemon.config.state_dir), "state");
    daemon.config.budget = 0.001;
    unlink("state/sextant.db");
    if (sx_daemon_load(&daemon, &err) < 0)
        abort();
    for (char *line; (line = strsep(&text, "\n"));) {
        /* It was received long ago, so that no handler defers it. */
        struct sx_rpc rpc = {
            .daemon = &daemon, .admin = true, .controller = true, .received_steady = -INFINITY};
        json_object *message = sx_wire_parse(line, true, &err);
        struct sx_placements placements = {0};

        json_object_put(sx_rpc_answer(&rpc, line));
        json_object_put(sx_greeting_answer(&rpc, line, &(struct sx_transport){.fd = -1},
                                           &(struct sx_binding){""}));
        sx_placements_read(&placements, message, 2);
        sx_placements_clear(&placements);
        json_object_put(message);
    }
    sx_daemon_unload(&daemon);
}

/* One table serves as each of the files. */
static void tables(char *text, const char *path)
{
    struct sx_predict_csv predictions = {0};
    struct sx_bo_csv search = {0};
    struct sx_curve_set curves = {0};

    sx_predict_csv_run(&predictions, path, path, &err);
    sx_predict_csv_clear(&predictions);
    if (sx_bo_csv_read(&search, &(struct sx_bo_csv_files){path, path, path, "w"}, &err) == 0) {
        struct sx_bo_posterior *posteriors = SX_NEW(posteriors, search.problem.candidate_count);

        search.problem.method = strlen(text) % (SX_BO_RANDOM + 1);
        search.problem.deadline_s = 100;
        sx_bo_suggest(&search.problem, &(struct sx_bo_suggestion){0}, posteriors, &err);
        free(posteriors);
    }
    sx_bo_csv_clear(&search);
    if (sx_curve_set_read(&curves, path, &err) == 0) {
        struct sx_nearest *found = SX_NEW(found, curves.count);

        sx_nearest_find(curves.runs, curves.count, curves.runs, curves.count,
                        (struct sx_nearest_opts){0}, found, &err);
        for (int i = 0; i < curves.count; i++)
            sx_classify(&(struct sx_classify_input){.curves = &curves.runs[i]});
        free(found);
    }
    sx_curve_set_clear(&curves);
}

static void workflow(char *text, const char *path)
{
    const struct sx_workflow_options options = {
        .nodes = "a:2x2@1,b:1x4@0.5", .bandwidth = 1e8, .noise = -1, .cv = NAN};

    (void)path;
    sx_problem_destroy(sx_workflow_parse(text, &options, &err));
}

static void settings(char *text, const char *path)
{
    static struct sx_config config;
    static struct sx_ahp_model model;
    struct sx_type_config types = {0};
    const struct sx_config_extras extras = {.algorithms = sx_algorithm_names,
                                            SX_TYPE_CONFIG_EXTRAS(&types)};

    sx_config_load_all(&config, path, &extras, &err);
    sx_type_config_type_of(&types, "a07");
    sx_type_config_clear(&types);
    sx_ahp_model_parse(&model, text, &err);
}

static void fill_in_command(const struct sx_items *items, char *text)
{
    char *words[] = {"sh", "-c", text, text, NULL};
    struct sx_command_template template;
    struct sx_item_command command;

    if (sx_command_template_parse(&template, words, NULL, items->columns, NULL) == 0 &&
        sx_command_template_check_items(&template, items, NULL) == 0) {
        sx_item_command_make(&command, &template, items, 0, 0);
        sx_item_command_clear(&command);
    }
    sx_command_template_clear(&template);
}

/* What a user's job brings. */
static void job(char *text, const char *path)
{
    struct sx_items items = {0};
    struct sx_input_set set, child = {.tasks = 2};

    sx_kind_of(&(struct sx_submission){text, text, text});
    if (sx_input_set_decode(text, &set) == 0) {
        sx_input_sizes_find(&set.stated, 1, 3);
        for (int i = 0; i < set.parent_count; i++)
            sx_input_set_inherit(&child, &set.parents[i], &set);
        free(sx_input_set_encode(&child));
    }
    sx_input_set_clear(&set);
    sx_input_set_clear(&child);
    for (int header = 0; header < 2; header++) {
        if (sx_items_read(&items, path, &(struct sx_items_form){.header = header}, &err) == 0 &&
            items.count > 0)
            fill_in_command(&items, text);
        sx_items_clear(&items);
    }
}

/* A name with a dot is a file that holds the input, and any other a folder of two such files. */
static enum sx_file_type stat_any(void *text, const char *path, double *size)
{
    *size = (double)strlen(text);
    return strchr(path, '.') ? SX_FILE_REGULAR : SX_FILE_FOLDER;
}

static long read_any(void *text, const char *path, char *buffer, size_t size)
{
    (void)path;
    size = strnlen(text, size);
    memcpy(buffer, text, size);
    return (long)size;
}

static char *list_any(void *text, const char *path, int limit, size_t *size)
{
    static const char names[] = "1.txt\0b.txt";
    char *copy = malloc(*size = sizeof(names));

    (void)text, (void)path, (void)limit;
    return copy ? memcpy(copy, names, sizeof(names)) : NULL;
}

/* A script, and the value of --sextant-input. */
static void inputs(char *text, const char *path)
{
    const struct sx_file_system system = {stat_any, read_any, list_any, .context = text};
    const struct sx_input_search search = {.script = text,
                                           .arguments = (char *[]){"job", "a.txt", NULL},
                                           .environment = (char *[]){"HOME=/w", NULL},
                                           .submit_folder = "/w",
                                           .array = strlen(text) % 4 ? "0-2" : NULL};
    struct sx_input_set set = {0};
    int missing;

    (void)path;
    sx_inputs_find(&search, &system, &set);
    if (strlen(text) < 200)
        sx_inputs_measure_stated(&(struct sx_stated_inputs){text, "/w", search.array}, &system,
                                 &set.stated, &missing, &err);
    free(sx_input_set_encode(&set));
    sx_input_set_clear(&set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(char *text, const char *path);
    } targets[] = {{"inputs", inputs},     {"job", job},       {"sacct", sacct},
                   {"settings", settings}, {"tables", tables}, {"wire", wire},
                   {"workflow", workflow}};
    const char *name = getenv("SEXTANT_FUZZ");
    char *text = strndup((const char *)data, size), path[32];
    int fd = memfd_create("input", 0), at = 0;

    while (at < SX_COUNT(targets) && name && strcmp(targets[at].name, name) != 0)
        at++;
    if (at == SX_COUNT(targets) || !text || write(fd, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof(path), "/dev/fd/%d", fd);
    bytes = data;
    length = size;
    targets[at].run(text, path);
    close(fd);
    free(text);
    return 0;
}
