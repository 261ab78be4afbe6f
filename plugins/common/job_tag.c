#include "plugins/common/job_tag.h"

#include <stdlib.h>

#include "common/array.h"

/* Numbers in hexadecimal. Queued jobs keep their tags over an upgrade: only ever append. */
char *sx_job_tag_format(const struct sx_job_tag *tag)
{
    const struct sx_job_key *key = &tag->key;

    return xstrdup_printf(SX_JOB_TAG "=%x,%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64
                                     ",%x,%x,%" PRIx64 ",%" PRIx64 ",%x,%" PRIx64,
                          tag->flags, tag->lease, key->kind, key->name_hash, key->exact_hash,
                          key->inputs, key->first, key->hint, key->work_hash, key->group,
                          key->grouping, key->form);
}

const char *sx_job_tag_env_value(const char *entry, const char *name)
{
    size_t length = strlen(name);

    return entry && !strncmp(entry, name, length) && entry[length] == '=' ? entry + length + 1
                                                                          : NULL;
}

static const char *text_of(const job_record_t *job, const char *name)
{
    const char *text = NULL;

    for (uint32_t i = job->spank_job_env_size; i > 0 && !text; i--)
        text = sx_job_tag_env_value(job->spank_job_env[i - 1], name);
    return text;
}

const char *sx_job_tag_step(const job_record_t *job)
{
    return text_of(job, SX_STEP_TAG);
}

int sx_job_tag_flags(const job_record_t *job)
{
    const char *text = text_of(job, SX_JOB_TAG);

    return text ? (int)(strtoul(text, NULL, 16) & INT32_MAX) : 0;
}

struct sx_job_tag sx_job_tag_of(const job_record_t *job)
{
    const char *text = text_of(job, SX_JOB_TAG);
    int64_t part[12] = {0};

    for (int i = 0; text && i < SX_COUNT(part); i++) {
        char *end;

        part[i] = (int64_t)(strtoull(text, &end, 16) & INT64_MAX);
        text = *end == ',' ? end + 1 : NULL;
    }
    return (struct sx_job_tag){
        .flags = (int)(part[0] & INT32_MAX),
        .lease = part[1],
        .key = {.kind = part[2],
                .name_hash = part[3],
                .exact_hash = part[4],
                .inputs = part[5],
                .first = (int)(part[6] & INT32_MAX),
                .hint = (int)(part[7] & INT32_MAX),
                .work_hash = part[8],
                .group = part[9],
                .grouping = (int)(part[10] & INT32_MAX),
                .form = part[11]},
    };
}
