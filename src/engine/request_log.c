#include "engine/request_log.h"

#include <stdlib.h>
#include <string.h>

#define F(member) SX_FIELD(struct sx_request_log_entry, member)
static const struct sx_field fields[] = {F(uid), F(exact_hash), F(first_id), {0}};

void sx_request_log_add(struct sx_request_log *log, const json_object *list)
{
    for (int i = 0; i < sx_json_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        json_object *request = sx_json_get(item, "request");
        struct sx_request_log_entry *entry = &log->entries[log->next];
        const char *text = request ? sx_json_text(request) : NULL;

        free(entry->request);
        sx_fields_read(fields, entry, item);
        entry->request = text ? strdup(text) : NULL;
        log->next = (log->next + 1) % SX_MAX_LOGGED_REQUESTS;
    }
}

json_object *sx_request_log_find(const struct sx_request_log *log, struct sx_profile_key key,
                                 int64_t id)
{
    for (int age = 1; age <= SX_MAX_LOGGED_REQUESTS; age++) {
        const struct sx_request_log_entry *entry =
            &log->entries[(log->next + SX_MAX_LOGGED_REQUESTS - age) % SX_MAX_LOGGED_REQUESTS];

        if (entry->uid == key.uid && entry->exact_hash == key.exact_hash && entry->first_id <= id)
            return entry->request ? sx_json_parse(entry->request, NULL) : NULL;
    }
    return NULL;
}

void sx_request_log_clear(struct sx_request_log *log)
{
    for (int i = 0; i < SX_MAX_LOGGED_REQUESTS; i++) {
        free(log->entries[i].request);
        log->entries[i].request = NULL;
    }
}
