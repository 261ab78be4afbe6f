#include "sextantd/advice_requests.h"

#include <stdlib.h>
#include <string.h>

#define F(member) SX_FIELD(struct sx_noted_request, member)
static const struct sx_field fields[] = {F(uid), F(variant), F(first_id), {0}};

void sx_requests_add(struct sx_requests *requests, const json_object *list)
{
    for (int i = 0; i < sx_json_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i), *wish = sx_json_get(item, "wish");
        struct sx_noted_request *slot = &requests->items[requests->next];
        const char *text = wish ? sx_json_text(wish) : NULL;

        free(slot->wish);
        sx_record_read(fields, slot, item);
        slot->wish = text ? strdup(text) : NULL;
        requests->next = (requests->next + 1) % SX_MOST_REQUESTS;
    }
}

json_object *sx_requests_find(const struct sx_requests *requests, struct sx_dossier_key key,
                              int64_t id)
{
    for (int age = 1; age <= SX_MOST_REQUESTS; age++) {
        const struct sx_noted_request *at =
            &requests->items[(requests->next + SX_MOST_REQUESTS - age) % SX_MOST_REQUESTS];

        if (at->uid == key.uid && at->variant == key.variant && at->first_id <= id)
            return at->wish ? sx_json_parse(at->wish, NULL) : NULL;
    }
    return NULL;
}

void sx_requests_clear(struct sx_requests *requests)
{
    for (int i = 0; i < SX_MOST_REQUESTS; i++) {
        free(requests->items[i].wish);
        requests->items[i].wish = NULL;
    }
}
