#include "replay/swf.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"
#include "common/hash.h"
#include "csv/dialect.h"
#include "csv/number.h"

/* The start of a log whose header gives none. To the engine, a time of 0 is unknown. */
#define DEFAULT_START_TIME 1e9
#define MAX_VALUE 1e12

enum field {
    JOB,
    SUBMIT,
    WAIT,
    RUN_TIME,
    PROCESSORS,
    CPU_TIME,
    MEMORY,
    REQUESTED_PROCESSORS,
    REQUESTED_TIME,
    REQUESTED_MEMORY,
    STATUS,
    USER,
    GROUP,
    EXECUTABLE,
    QUEUE,
    PARTITION,
    PRECEDING_JOB,
    THINK_TIME,
    FIELD_COUNT
};

enum status {
    FAILED = 0,
    FIRST_PARTIAL = 2, /* a part of a job that was swapped out */
    LAST_PARTIAL = 4,
    CANCELLED = 5,
};

enum {
    MAX_SNIFFED_LINE = 1024
};

struct swf_reader {
    struct sx_job_log *log;
    const struct sx_acct_read_opts *opts;
    struct sx_csv_number_style style;
    double start_time, max_nodes;
    /* Simulators write their own results into the column of partitions, and declare none. */
    bool declares_partitions;
};

/* The text of a comment, which a spreadsheet may have quoted; or NULL. */
static const char *comment_of(const char *line)
{
    line += strspn(line, " \t\"");
    return *line == ';' ? line + strspn(line, "; \t\"") : NULL;
}

/* What follows the name in a comment such as "MaxProcs: 100", or NULL. */
static const char *header_value(const char *comment, const char *name)
{
    size_t length = strlen(name);

    if (strncasecmp(comment, name, length) != 0)
        return NULL;
    comment += length + strspn(comment + length, " \t");
    return *comment == ':' ? comment + 1 + strspn(comment + 1, " \t,;\"") : NULL;
}

/* Cuts the line in place, and returns how many fields it has. Commas separate them only if nothing
 * else does, as they may be decimal marks. */
static int split(char *line, char *fields[FIELD_COUNT])
{
    int commas = 0, count = 0;
    char *rest;

    for (const char *comma = line; (comma = strchr(comma, ',')); comma++)
        commas++;

    const char *separators =
        commas >= FIELD_COUNT - 1 && !strpbrk(line, "\t;|") ? " \"," : " \"\t;|";

    for (char *field = strtok_r(line, separators, &rest); field;
         field = strtok_r(NULL, separators, &rest))
        if (count++ < FIELD_COUNT)
            fields[count - 1] = field;
    return count;
}

static bool starts_with_number(const char *line)
{
    line += strspn(line, " \t\"-");
    return isdigit((unsigned char)*line);
}

/* 1 if the line shows that its file is SWF, -1 if it shows that it is not, and otherwise 0. */
static int sniff(char *line)
{
    const char *comment = comment_of(line);
    char *fields[FIELD_COUNT];

    if (comment && (header_value(comment, "Version") || header_value(comment, "MaxProcs") ||
                    header_value(comment, "MaxNodes")))
        return 1;
    if (strcasestr(line, "JobID") && !(comment && isspace((unsigned char)line[1])))
        return -1;
    if (comment || !starts_with_number(line))
        return line[strspn(line, " \t")] == '{' ? -1 : 0;
    return !line[strspn(line, "0123456789-.,;|\" \t")] && split(line, fields) >= FIELD_COUNT;
}

int sx_swf_detect(struct sx_linereader *lines, struct sx_error *err)
{
    const char *bytes;
    int count = sx_linereader_peek(lines, &bytes, err), verdict = 0;

    for (int at = 0, length; at < count && !verdict; at += length + 1) {
        char line[MAX_SNIFFED_LINE];

        for (length = 0; at + length < count && !strchr("\r\n", bytes[at + length]);)
            length++;
        snprintf(line, sizeof(line), "%.*s", length, bytes + at);
        verdict = sniff(line);
    }
    return count < 0 ? -1 : verdict > 0;
}

static void read_header_number(const char *comment, const char *name, double *out)
{
    const char *text = header_value(comment, name);
    double value = text ? sx_csv_number_take(&text, '.') : NAN;

    if (value > 0 && value < MAX_VALUE)
        *out = value;
}

static void read_comment(struct swf_reader *reader, const char *comment)
{
    read_header_number(comment, "MaxProcs", &reader->log->machine_cpus);
    read_header_number(comment, "MaxNodes", &reader->max_nodes);
    read_header_number(comment, "UnixStartTime", &reader->start_time);
    if (header_value(comment, "MaxPartitions") || header_value(comment, "Partition"))
        reader->declares_partitions = true;
}

/* A value that is negative or missing becomes NaN. Returns 0 or -1. */
static int parse_row(struct swf_reader *reader, char *line, char *fields[FIELD_COUNT],
                     double row[FIELD_COUNT], struct sx_error *err)
{
    int count = split(line, fields);

    if (count < FIELD_COUNT)
        return sx_fail(err, EINVAL, "it has %d field%s, and a row of SWF has %d", count,
                       count == 1 ? "" : "s", FIELD_COUNT);
    for (int i = 0; i < FIELD_COUNT; i++) {
        bool ambiguous;
        char *end;
        double value = strtod(fields[i], &end);

        if (*end)
            value = sx_csv_number_parse(&reader->style, fields[i], &ambiguous);
        if (isnan(value) && !sx_csv_is_missing(fields[i]))
            return sx_fail(err, EINVAL, "field %d is '%.40s', which is not a number", i + 1,
                           fields[i]);
        if (value > MAX_VALUE)
            return sx_fail(err, EINVAL, "field %d is %.40s, which is above the limit of %g", i + 1,
                           fields[i], MAX_VALUE);
        row[i] = value >= 0 ? value : NAN;
    }
    return 0;
}

static void read_outcome(struct sx_logged_job *job, const double row[FIELD_COUNT])
{
    double left_queue = job->submit + sx_either(row[WAIT], 0);

    job->wait_unknown = isnan(row[WAIT]);
    if (row[STATUS] == CANCELLED && !(row[RUN_TIME] > 0)) {
        job->state = SX_STATE_CANCELLED;
        job->end = left_queue;
    } else if (isnan(row[RUN_TIME])) {
        job->start = job->submit + row[WAIT];
        job->end = job->wait_unknown ? job->submit : job->start + job->request.time_limit_s;
    } else {
        job->start = left_queue;
        job->seconds = row[RUN_TIME];
        job->end = job->start + job->seconds;
        job->state = sx_logged_job_state(job, row[STATUS] == FAILED      ? SX_STATE_FAILED
                                              : row[STATUS] == CANCELLED ? SX_STATE_CANCELLED
                                                                         : SX_STATE_COMPLETED);
    }
    job->cpus = sx_either(sx_if_positive(row[PROCESSORS]), job->request.cpus);
    job->peak_bytes = 1024 * sx_if_positive(row[MEMORY]);
}

/* Returns 0, or -1 (ENOMEM). */
static int add_job(struct swf_reader *reader, const char *id, const double row[FIELD_COUNT])
{
    struct sx_logged_job *job = sx_job_log_add(reader->log, id);
    double queue = sx_either(row[QUEUE], reader->declares_partitions ? row[PARTITION] : NAN);
    char name[32];

    if (!job)
        return -1;
    job->uid = (int64_t)sx_either(row[USER], -1);
    if (!isnan(row[EXECUTABLE]))
        job->name_hash = sx_hash_key(sx_hash_number(SX_HASH_START, (uint64_t)row[EXECUTABLE]));
    job->submit = reader->start_time + row[SUBMIT];
    job->request.cpus =
        sx_either(sx_if_positive(row[REQUESTED_PROCESSORS]), sx_if_positive(row[PROCESSORS]));
    job->request.time_limit_s = sx_if_positive(row[REQUESTED_TIME]);
    job->request.memory_bytes = 1024 * sx_if_positive(row[REQUESTED_MEMORY]);
    read_outcome(job, row);
    if (isnan(queue))
        return 0;
    snprintf(name, sizeof(name), "%lld", (long long)queue);
    return (job->partition = sx_strtab_intern(&reader->log->texts, name)) ? 0 : -1;
}

static int read_line(void *context, char *line, long number, struct sx_error *err)
{
    struct swf_reader *reader = context;
    struct sx_job_log *log = reader->log;
    const char *comment = comment_of(line);
    char *fields[FIELD_COUNT];
    double row[FIELD_COUNT];

    if (comment)
        read_comment(reader, comment);
    if (comment || sx_csv_is_filler(line))
        return 1;
    /* Titles, and the columns' names, may stand above the first row. */
    if (log->count == 0 && !starts_with_number(line))
        return 0;
    if (parse_row(reader, line, fields, row, err) < 0)
        return sx_acct_reject_row(reader->opts, number, err) < 0 ? -1 : 1;
    if (row[STATUS] >= FIRST_PARTIAL && row[STATUS] <= LAST_PARTIAL)
        log->partial_records++;
    else if (log->count >= SX_ACCT_MAX_JOBS)
        return sx_fail(err, E2BIG, "more than the limit of %d jobs", SX_ACCT_MAX_JOBS);
    else if (add_job(reader, fields[JOB], row) < 0)
        return sx_fail_memory(err);
    return 1;
}

int sx_swf_read(struct sx_job_log *log, struct sx_linereader *lines,
                const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    struct swf_reader reader = {.log = log, .opts = opts, .start_time = DEFAULT_START_TIME};

    if (sx_csv_each_line(lines, read_line, &reader, err) < 0)
        return -1;
    if (!log->machine_cpus)
        log->machine_cpus = reader.max_nodes;
    else if (reader.max_nodes > 0)
        log->node_cpus = log->machine_cpus / reader.max_nodes;
    return 0;
}
