#include "plugins/job_submit/inputs.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/ranges.h"
#include "common/token.h"
#include "job/input_set.h"
#include "plugins/common/job_tag.h"
#include "plugins/common/outbox.h"

extern const char plugin_type[];

/* A sum, as the order of the parents does not matter. */
static int64_t add_hash(int64_t signature, int64_t hash)
{
    return (int64_t)(((uint64_t)signature + sx_hash_number(SX_HASH_START, hash)) & INT64_MAX);
}

/* Appends a line for each parent that has inputs. Returns the signature with theirs. */
static struct sx_input_signature add_parents(const job_desc_msg_t *job, int64_t kind,
                                             struct sx_input_signature signature, char **text)
{
    const char *list = job->dependency ? job->dependency : "";
    bool corresponding = false;
    int count = 0;

    for (struct sx_token token;
         count < SX_MAX_INPUT_PARENTS && sx_token_next(&list, ":,?", &token);) {
        if (!isdigit((unsigned char)*token.text)) {
            corresponding = sx_token_equals(token, "aftercorr");
            continue;
        }
        count++;

        const job_record_t *parent = find_job_record((uint32_t)strtoul(token.text, NULL, 10));
        struct sx_job_key key = parent && parent->user_id == job->user_id
                                    ? sx_job_tag_of(parent).key
                                    : (struct sx_job_key){0};

        /* A job that follows one of its own kind goes on with that one's work, or does the next. */
        if (!key.inputs || (key.kind == kind && !corresponding))
            continue;
        xstrfmtcat(*text, "P%" PRIx64 " %d %d\n", key.inputs, key.first, corresponding);
        signature.exact = add_hash(signature.exact, key.work_hash);
        signature.rough = add_hash(signature.rough, key.form);
    }
    return signature;
}

static int64_t post(uint32_t uid, const char *text)
{
    json_object *report = json_object_new_object();
    int64_t key = sx_hash_key(sx_hash_text(SX_HASH_START, text));

    sx_json_set_string(report, "report", "inputs");
    sx_json_set_number(report, "uid", uid);
    sx_json_set_string(report, "sizes", text);
    if (report)
        json_object_object_add(report, "inputs", json_object_new_int64(key));
    sx_outbox_post(plugin_type, report);
    return key;
}

int64_t sx_submit_inputs_pass_on(const job_desc_msg_t *job, const char *found, struct sx_kind *kind)
{
    char *parents = NULL;

    found = found && strlen(found) <= SX_INPUT_SIZES_MAX_TEXT + 1 ? found : "";

    sx_input_set_sign(kind, add_parents(job, kind->key, sx_input_set_signature(found), &parents));
    if (!parents)
        return *found ? post(job->user_id, found) : 0;

    struct sx_ranges indexes = sx_ranges_begin(job->array_inx ? job->array_inx : "");
    int first = job->array_inx ? sx_ranges_min(job->array_inx) : 0;
    char *text = xstrdup_printf("%s\nT%d %d\n%s", found, SX_MAX(first, 0),
                                sx_ranges_count(&indexes), parents);
    int64_t key = post(job->user_id, text);

    xfree(text);
    xfree(parents);
    return key;
}
