#include <math.h>
#include <stdlib.h>

#include "acct/to_run.h"
#include "common/array.h"
#include "proto/config.h"
#include "proto/wire.h"
#include "proto/client.h"
#include "render/json_writer.h"
#include "sextant/commands.h"
#include "sextant/sacct_args.h"

enum {
    BATCH = 400,
    MAX_NAME_BYTES = 200
};

struct import_command {
    struct sx_sacct_args sacct;

    struct sx_strtab users;
    double *uids; /* by user; NaN if there is none here */
    int uid_count;
    int without_run_time, without_user, added, known;
};

static double uid_of(struct import_command *command, const struct sx_acct_job *job)
{
    int user = job->user && isnan(job->uid) ? sx_strtab_add(&command->users, job->user) : -1;

    if (user == command->uid_count && SX_PUSH(command->uids, command->uid_count)) {
        uid_t uid = sx_config_uid(job->user);

        command->uids[user] = uid == (uid_t)-1 ? NAN : (double)uid;
    }
    return user >= 0 && user < command->uid_count ? command->uids[user] : job->uid;
}

static void add_job(struct import_command *command, struct sx_acct_job *job, json_object *runs)
{
    char name[MAX_NAME_BYTES], node[SX_ACCT_MAX_NODE_NAME];
    struct sx_run run;

    job->uid = uid_of(command, job);
    if (!(job->elapsed_s > 0)) {
        command->without_run_time++;
    } else if (sx_acct_to_run(job, &run, node) < 0) {
        ++*(errno == ENOENT ? &command->without_user : &command->without_run_time);
    } else {
        /* A batch must fit in one message. */
        snprintf(name, sizeof(name), "%s", run.name);
        run.name = name;
        sx_run_write(&run, sx_json_push_object(runs));
    }
}

static int send_all(struct import_command *command, struct sx_acct_jobs *jobs, struct sx_error *err)
{
    sx_acct_jobs_sort_by_end(jobs);
    sx_cli_progress_begin("Importing");
    for (int first = 0; first == 0 || first < jobs->count; first += BATCH) {
        json_object *message = sx_wire_request("import"),
                    *runs = sx_json_set_array(message, "runs");

        for (int i = first; i < SX_MIN(first + BATCH, jobs->count); i++)
            if (!jobs->items[i].comparison_only)
                add_job(command, &jobs->items[i], runs);

        int sent = sx_json_length(runs);
        json_object *answer = sx_client_call(message, err);

        if (!answer)
            return -1;
        int added = (int)sx_json_number(answer, "added", 0);

        command->added += added;
        command->known += sent - added;
        json_object_put(answer);
        sx_cli_progress((double)first / (jobs->count + 1));
    }
    sx_cli_progress_end();
    return 0;
}

static void print_counts(const struct import_command *command)
{
    struct sx_json_writer writer = {.out = stdout};

    if (!command->sacct.json) {
        printf("Imported %d jobs; %d were known already. Left out %d with no final state or run "
               "time, and %d with no UID and no user of their name here.\n",
               command->added, command->known, command->without_run_time, command->without_user);
        return;
    }
    sx_json_write_open(&writer, NULL, '{');
    sx_json_write_number(&writer, "imported", command->added);
    sx_json_write_number(&writer, "known", command->known);
    sx_json_write_number(&writer, "without_run_time", command->without_run_time);
    sx_json_write_number(&writer, "without_user", command->without_user);
    sx_json_write_close(&writer, '}');
    putchar('\n');
}

int sx_command_import(int argc, char **argv)
{
    static const struct argp parser = {.args_doc = "[JOBID...]",
                                       .doc = "Loads past accounting into the daemon's history, as "
                                              "in: sextant import -a -S now-90days",
                                       .children = sx_sacct_args_parser};
    struct import_command command = {0};
    struct sx_acct_jobs jobs = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &command.sacct);

    bool ok = sx_sacct_args_read(&command.sacct, false, &jobs, &err) == 0 &&
              send_all(&command, &jobs, &err) == 0;

    if (ok)
        print_counts(&command);
    sx_acct_jobs_clear(&jobs);
    sx_strtab_clear(&command.users);
    free(command.uids);
    return ok ? EXIT_SUCCESS : sx_cli_refuse(&err);
}
