#include "acct/sacct.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "acct/columns.h"
#include "common/array.h"
#include "common/spawn.h"

#define SACCT_STARTUP_S 10 /* that sacct may take to look at the clock */

static void publish_child(const struct sx_acct_read_opts *opts, pid_t pid)
{
    if (opts->child)
        *opts->child = pid;
}

static int run(struct sx_acct_jobs *jobs, const char *columns, const char *const *arguments,
               const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    /* The delimiter is one that nobody types. The user's own settings must not change the form. */
    const char *const fixed[] = {
        "env",   "-u",          "SACCT_FORMAT", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
        "sacct", "--parsable2", "--noconvert",  "--delimiter=\x1f\x1e", "--format",
        columns};
    const char **command;
    struct sx_child child;
    int count = 0;

    while (arguments[count])
        count++;
    if (!SX_NEW(command, SX_COUNT(fixed) + count + 1))
        return sx_fail_memory(err);
    for (int i = 0; i < SX_COUNT(fixed) + count; i++)
        command[i] = i < SX_COUNT(fixed) ? fixed[i] : arguments[i - SX_COUNT(fixed)];

    int rc = sx_child_start(&child, command, err);

    free(command);
    if (rc < 0)
        return -1;

    struct sx_linereader *lines = sx_linereader_adopt(child.output, err);

    publish_child(opts, child.pid);
    rc = lines ? sx_acct_read(jobs, lines, opts, err) : -1;
    publish_child(opts, 0);
    sx_linereader_close(lines);
    return sx_child_finish(&child, rc < 0, err) < 0 ? -1 : rc;
}

int sx_sacct_run(struct sx_acct_jobs *jobs, const char *const *arguments,
                 const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    char columns[512];

    /* It comes last, where the lines of a --wrap script cannot break up a row. */
    snprintf(columns, sizeof(columns), "%s%s", sx_columns_wanted,
             opts->submit_lines ? ",WorkDir,Comment,SubmitLine" : "");
    return run(jobs, columns, arguments, opts, err);
}

int sx_sacct_ended(struct sx_acct_jobs *jobs, double from, double to,
                   const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    /* Times are given from now, as a local time can be ambiguous. */
    double now = (double)time(NULL);
    char start[48], end[48];
    const char *const arguments[] = {"--allusers",
                                     "--allocations",
                                     "--duplicates",
                                     "--state=CD,CA,F,TO,OOM,NF,PR,BF,DL,RQ",
                                     start,
                                     end,
                                     NULL};

    snprintf(start, sizeof(start), "--starttime=now-%.0f", now - from + SACCT_STARTUP_S);
    snprintf(end, sizeof(end), "--endtime=now-%.0f", now > to ? now - to : 0);
    jobs->by_attempt = true;
    return run(jobs,
               "JobID,JobIDRaw,UID,Partition,State,Submit,Start,End,Elapsed,Timelimit,"
               "AllocCPUS,ReqCPUS,NNodes,NodeList,ReqTRES,JobName,ExitCode",
               arguments, opts, err);
}

int sx_sacct_write_score(const struct sx_acct_job *job, double score,
                         const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    char where[48], set[64], ignored[256];
    const char *command[] = {"sacctmgr", "--immediate", "modify", "job", "where",
                             where,      "set",         set,      NULL};
    struct sx_child child;

    if (job->comparison_only || job->has_admin_comment || isnan(score) || isnan(job->raw_id))
        return 0;
    snprintf(where, sizeof(where), "jobid=%.0f", job->raw_id);
    snprintf(set, sizeof(set), "AdminComment=sextant:score=%.2f", score);
    if (sx_child_start(&child, command, err) == 0) {
        publish_child(opts, child.pid);
        while (read(child.output, ignored, sizeof(ignored)) > 0)
            ;
        publish_child(opts, 0);
        close(child.output);
        if (sx_child_finish(&child, false, err) == 0)
            return 0;
    }
    return sx_fail(
        err, errno,
        "cannot write job %s's AdminComment (is the daemon's user a Slurm administrator?): %s",
        job->id, err->text);
}
