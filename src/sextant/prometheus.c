#include "sextant/prometheus.h"

#include <ctype.h>
#include <string.h>

#include "common/array.h"

enum {
    NAME_TEXT = 200
};

/* A figure that is not listed, such as a newer daemon's, is a gauge. */
static const struct metric {
    const char *path, *help;
    bool counter;
} metrics[] = {
    {"healthy", "Whether the daemon knows of no problem."},
    {"uptime_s", "Time since the daemon started."},
    {"last_snapshot_s", "Time since slurmctld last reported its queue."},
    {"pipelines", "Pipelines that are being planned."},
    {"runs", "Runs in the history."},
    {"plans", "Plans made.", true},
    {"recovered_runs", "Runs that the daemon missed, and found in accounting.", true},
    {"requests", "Requests received.", true},
    {"refused_requests", "Requests refused for their type, their sender or a limit.", true},
    {"refused_connections", "Connections not authenticated, or over a limit.", true},
    {"database_bytes", "Size of the database."},
    {"disk_free_bytes", "Room on the database's disk."},
    {"lock_longest_s", "Longest hold of slurmctld's job lock for Sextant."},
    {"lock_held_s", "Time for which slurmctld's job lock was held for Sextant.", true},
    {"lock_share", "Share of the time for which that lock was held."},
    {"gains_steered_saved_s", "Estimated time that steered pipelines saved."},
    {"gains_steered_losses", "Steered pipelines that ended later than in Slurm's order."},
    {"gains_shadow_saved_s", "Estimated time that pipelines left alone would have saved."},
};

static void describe(FILE *out, const char *name, const char *help, bool counter)
{
    fprintf(out, "# HELP sextant_%s %s\n# TYPE sextant_%s %s\n", name, help, name,
            counter ? "counter" : "gauge");
}

static void print_figure(FILE *out, const char *path, double value)
{
    struct metric metric = {path, "See sextantd(8)."};
    size_t length = strlen(path);
    char name[NAME_TEXT + 16];

    for (int i = 0; i < SX_COUNT(metrics); i++)
        metric = strcmp(metrics[i].path, path) ? metric : metrics[i];
    snprintf(name, sizeof(name), "%s%s%s", path,
             length > 2 && !strcmp(path + length - 2, "_s") ? "econds" : "",
             metric.counter ? "_total" : "");
    describe(out, name, metric.help, metric.counter);
    fprintf(out, "sextant_%s %.15g\n", name, value);
}

static void print_figures(FILE *out, const char *prefix, json_object *object)
{
    json_object_object_foreach (object, key, value) {
        json_type type = json_object_get_type(value);
        char path[NAME_TEXT];

        snprintf(path, sizeof(path), "%s%s%s", prefix, *prefix ? "_" : "", key);
        for (char *at = path; *at; at++)
            *at = (char)(isalnum((unsigned char)*at) ? *at : '_');
        if (type == json_type_object)
            print_figures(out, path, value);
        else if (type == json_type_int || type == json_type_double || type == json_type_boolean)
            print_figure(out, path, json_object_get_double(value));
    }
}

static void print_labelled(FILE *out, const char *name, const char *label, const char *value)
{
    fprintf(out, "sextant_%s{%s=\"", name, label);
    for (; *value; value++)
        fputc(isprint((unsigned char)*value) && !strchr("\\\"", *value) ? *value : '_', out);
    fputs("\"} 1\n", out);
}

void sx_prometheus_print(FILE *out, json_object *status)
{
    json_object *problems = sx_json_get(status, "problems");

    describe(out, "up", "Whether the daemon answered.", false);
    fprintf(out, "sextant_up %d\n", status != NULL);
    if (!status)
        return;
    describe(out, "build_info", "The daemon's version.", false);
    print_labelled(out, "build_info", "version", sx_json_string(status, "version", ""));
    describe(out, "mode", "Whether Sextant steers, is a shadow, or is paused.", false);
    print_labelled(out, "mode", "mode", sx_json_string(status, "mode", "steering"));
    describe(out, "problem", "Each problem that the daemon knows of.", false);
    if (json_object_is_type(problems, json_type_object))
        for (struct lh_entry *at = json_object_get_object(problems)->head; at; at = at->next)
            print_labelled(out, "problem", "name", lh_entry_k(at));
    print_figures(out, "", status);
}
