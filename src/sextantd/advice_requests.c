#include "sextantd/advice_requests.h"

#include <stdlib.h>
#include <string.h>

#define F(member) SX_FIELD(struct sx_request_log_entry, member)
static const struct sx_field fields[] = {F(uid), F(exact_hash), F(first_id), {0}};

void sx_request_log_add(struct sx_request_log *requests, const json_object *list)
{
    for (int i = 0; i < sx_json_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i), *wish = sx_json_get(item, "wish");
        struct sx_request_log_entry *slot = &requests->items[requests->next];
        const char *text = wish ? sx_json_text(wish) : NULL;

        free(slot->wish);
        sx_fields_read(fields, slot, item);
        slot->wish = text ? strdup(text) : NULL;
        requests->next = (requests->next + 1) % SX_MAX_LOGGED_REQUESTS;
    }
}

json_object *sx_request_log_find(const struct sx_request_log *requests, struct sx_profile_key key,
                                 int64_t id)
{
    for (int age = 1; age <= SX_MAX_LOGGED_REQUESTS; age++) {
        const struct sx_request_log_entry *at =
            &requests
                 ->items[(requests->next + SX_MAX_LOGGED_REQUESTS - age) % SX_MAX_LOGGED_REQUESTS];

        if (at->uid == key.uid && at->exact_hash == key.exact_hash && at->first_id <= id)
            return at->wish ? sx_json_parse(at->wish, NULL) : NULL;
    }
    return NULL;
}

void sx_request_log_clear(struct sx_request_log *requests)
{
    for (int i = 0; i < SX_MAX_LOGGED_REQUESTS; i++) {
        free(requests->items[i].wish);
        requests->items[i].wish = NULL;
    }
}
