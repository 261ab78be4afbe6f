#ifndef SEXTANT_BALANCE_WORK_REQUEST_H
#define SEXTANT_BALANCE_WORK_REQUEST_H

#include <stdint.h>

#include "common/fields.h"
#include "job/balance_row.h"

/* What a worker and its coordinator tell each other. Items are numbers in the user's list. */

enum {
    SX_MAX_ITEMS = 5000000,
    SX_MAX_WORKERS = 20000,
    SX_MAX_BATCH = 1000,
    SX_MAX_RETRIES = 100,
    SX_MAX_NAMED = 10,        /* failed items, in a reply */
    SX_SIZES_AT_ONCE = 10000, /* in a message to the daemon */
};

struct sx_batch {
    int count;
    int items[SX_MAX_BATCH];
};

/* A worker gives back every item that it has and does not mention. A request can be repeated. */
struct sx_work_request {
    struct sx_batch done;
    double seconds;      /* that those took */
    int failed;          /* an item, or -1 */
    int running;         /* an item, or -1 to ask for more */
    double running_for;  /* seconds */
    double time_left;    /* until the worker's limit; NaN if it has none */
    bool exit_when_idle; /* it would rather leave than wait for the others */
    bool leaving;
};

enum sx_work_action {
    SX_WORK_WAIT,  /* ask again after so many seconds */
    SX_WORK_RUN,   /* run the batch, but give back what has not started after so many seconds */
    SX_WORK_LEAVE, /* others will do the rest */
    SX_WORK_END,   /* nothing more will be done */
};

struct sx_work_reply {
    int action; /* an enum sx_work_action */
    double seconds;
    struct sx_batch batch; /* to run; at the end, the first of the items that failed or are left */
    int total, done, failed;
    double remaining; /* seconds until all is done, or NaN; only the daemon tells it */
};

extern const struct sx_field sx_worker_id_fields[];

void sx_work_request_write(const struct sx_work_request *request, json_object *object);
void sx_work_reply_write(const struct sx_work_reply *reply, json_object *object);
void sx_batch_write(const struct sx_batch *batch, json_object *array);

/* The readers drop any number that is not one of so many items. */
void sx_work_request_read(struct sx_work_request *request, const json_object *object, int items);
void sx_work_reply_read(struct sx_work_reply *reply, const json_object *object, int items);
void sx_batch_read(struct sx_batch *batch, const json_object *array, int items);

#endif
