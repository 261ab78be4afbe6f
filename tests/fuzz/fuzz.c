#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "acct/read.h"
#include "advise/catalog.h"
#include "balance/items.h"
#include "balance/recipe.h"
#include "classify/likeness.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/kind.h"
#include "common/sizes.h"
#include "common/wire.h"
#include "plan/problem.h"
#include "predict/logbook.h"
#include "probe/rules.h"
#include "score/hierarchy.h"
#include "sextantd/routes.h"
#include "sextantd/state.h"
#include "workflow/workflow.h"

/* libFuzzer's entry. SEXTANT_FUZZ names the target, which gets the input as text and as a file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct sx_error err;
static const uint8_t *bytes;
static size_t length;

static void sacct(char *text, const char *path)
{
    struct sx_accounts accounts = {0};
    struct sx_stream *stream = sx_stream_open(path, &err);

    if (stream)
        sx_accounts_read(&accounts, stream, &(struct sx_reading){.lenient = strlen(text) % 2},
                         &err);
    sx_stream_close(stream);
    sx_accounts_clear(&accounts);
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
    json_object_put(sx_wire_receive(ends[0], SX_MAX_REQUEST, sx_clock_steady() + 1, &err));
    close(ends[0]);
    sx_config_load(&daemon.config, "/dev/null", &err);
    snprintf(daemon.config.state_dir, sizeof(daemon.config.state_dir), "state");
    daemon.config.budget = 0.001;
    unlink("state/sextant.db");
    if (sx_state_open(&daemon, &err) < 0)
        abort();
    daemon.stopping = true; /* so that nothing waits for a snapshot */
    for (char *line; (line = strsep(&text, "\n"));) {
        struct sx_call call = {
            &daemon,           0, true, sx_wire_parse(line, true, &err), json_object_new_object(),
            .controller = true};
        const struct sx_route *route = call.request ? sx_routes_find(&call) : NULL;
        struct sx_orders orders = {0};

        sx_call_lock(&call);
        if (route)
            route->handle(&call);
        sx_call_unlock(&call);
        sx_orders_read(&orders, call.request, 2);
        sx_orders_clear(&orders);
        json_object_put(call.request);
        json_object_put(call.answer);
    }
    sx_state_close(&daemon);
}

/* One table serves as each of the files. */
static void tables(char *text, const char *path)
{
    struct sx_logbook book = {0};
    struct sx_catalog catalog = {0};
    struct sx_gallery gallery = {0};

    sx_logbook_predict(&book, path, path, &err);
    sx_logbook_clear(&book);
    if (sx_catalog_read(&catalog, &(struct sx_catalog_files){path, path, path, "w"}, &err) == 0) {
        struct sx_prospect *prospects = SX_NEW(prospects, catalog.quest.candidate_count);

        catalog.quest.method = strlen(text) % (SX_ADVISE_RANDOM + 1);
        catalog.quest.deadline = 100;
        sx_advise(&catalog.quest, &(struct sx_choice){0}, prospects, &err);
        free(prospects);
    }
    sx_catalog_clear(&catalog);
    if (sx_gallery_read(&gallery, path, &err) == 0) {
        struct sx_likeness *found = SX_NEW(found, gallery.count);

        sx_likeness_find(&gallery, &gallery, (struct sx_comparing){0}, found, &err);
        for (int i = 0; i < gallery.count; i++)
            sx_curves_class(&gallery.runs[i], SX_METRIC_AUTO);
        free(found);
    }
    sx_gallery_clear(&gallery);
}

static void workflow(char *text, const char *path)
{
    const struct sx_workflow_options options = {"a:2x2@1,b:1x4@0.5", 1e8, .noise = -1, .cv = NAN};

    (void)path;
    sx_problem_destroy(sx_workflow_parse(text, &options, &err));
}

static void settings(char *text, const char *path)
{
    static struct sx_config config;
    static struct sx_hierarchy model;
    struct sx_rules rules = {0};

    sx_config_load(&config, path, &err);
    if (sx_rules_load(&rules, path, &err) == 0)
        sx_rules_type(&rules, "a07");
    sx_rules_clear(&rules);
    sx_hierarchy_parse(&model, text, &err);
}

/* What a user's job brings. */
static void job(char *text, const char *path)
{
    struct sx_items items = {0};
    struct sx_sizes sizes = {0};

    sx_kind_of(&(struct sx_submission){text, text, text});
    if (sx_sizes_decode(text, &sizes) == 0)
        sx_sizes_find(&sizes, 1, 3);
    free(sizes.items);
    sx_items_read(&items, path, &err);
    sx_items_clear(&items);
    sx_recipe_free(sx_recipe_expand((char *[]){"sh", "-c", text, text, NULL}, "item"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(char *text, const char *path);
    } targets[] = {{"job", job},       {"sacct", sacct}, {"settings", settings},
                   {"tables", tables}, {"wire", wire},   {"workflow", workflow}};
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
