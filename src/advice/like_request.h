#ifndef SEXTANT_ADVICE_LIKE_REQUEST_H
#define SEXTANT_ADVICE_LIKE_REQUEST_H

#include "job/request.h"

/* What a kind's jobs with one script, one time limit and one size have shown. Unlike the very same
 * work, they justify a lower limit only once they have come on many occasions. doc/advice.md has
 * the rule. */
struct sx_like_request {
    int64_t form;                    /* see struct sx_kind; 0 if they are known by name alone */
    double time_limit_s, cpus, gpus; /* 0 if not given */
    int occasions;                   /* separate hours in which one was submitted and completed */
    double longest_s;                /* of all, however they ended */
    double largest_input_bytes;      /* or NaN */
    bool timed_out;                  /* the latest one did */
};

enum {
    SX_MAX_LIKE_REQUESTS = 8
};

struct sx_like_requests {
    struct sx_like_request items[SX_MAX_LIKE_REQUESTS];
    int count;
};

/* To and from a member of a message. */
void sx_like_requests_write(const struct sx_like_requests *all, json_object *object);
void sx_like_requests_read(struct sx_like_requests *all, const json_object *object);

/* Of no runs yet. */
struct sx_like_request sx_like_request_of(int64_t form, const struct sx_resources *asked);

/* Whether they differ in their limit at most. */
bool sx_like_request_same_job(const struct sx_like_request *a, const struct sx_like_request *b);

/* Whether some job of this request would be told to change its limit. */
bool sx_like_request_has_advice(const struct sx_like_request *like);

/* The time limit that the job should ask for, higher or lower; or NaN to keep its own. */
double sx_like_requests_time_limit(const struct sx_like_requests *all,
                                   const struct sx_job_request *request);

#endif
