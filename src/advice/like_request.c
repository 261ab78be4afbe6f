#include "advice/like_request.h"

#include "advice/limit.h"
#include "common/array.h"

/* A lower limit is so many times the longest run, and at most half the job's own. */
#define MARGIN 3.0
#define MAX_SHARE 0.5
#define MIN_SAVING_S 600.0

/* The fewer the occasions, the smaller the cut: to no less than this over their number. */
#define OCCASIONS_FOR_NO_CUT 3.0
#define MIN_SHARE 0.1

#define F(member) SX_FIELD(struct sx_like_request, member)
static const struct sx_field fields[] = {
    F(form),      F(time_limit_s),        F(cpus),      F(gpus), F(occasions),
    F(longest_s), F(largest_input_bytes), F(timed_out), {0}};

void sx_like_requests_write(const struct sx_like_requests *all, json_object *object)
{
    if (all->count > 0)
        sx_fields_write_all(fields, all->items, all->count, sizeof(*all->items),
                            sx_json_set_array(object, "like_requests"));
}

void sx_like_requests_read(struct sx_like_requests *all, const json_object *object)
{
    const json_object *list = sx_json_get(object, "like_requests");

    all->count = SX_MIN(sx_json_length(list), SX_MAX_LIKE_REQUESTS);
    for (int i = 0; i < all->count; i++)
        sx_fields_read(fields, &all->items[i], json_object_array_get_idx(list, i));
}

struct sx_like_request sx_like_request_of(int64_t form, const struct sx_resources *asked)
{
    return (struct sx_like_request){.form = form,
                                    .time_limit_s = fmax(asked->time_limit_s, 0),
                                    .cpus = fmax(asked->cpus, 0),
                                    .gpus = fmax(asked->gpus, 0),
                                    .largest_input_bytes = NAN};
}

bool sx_like_request_same_job(const struct sx_like_request *a, const struct sx_like_request *b)
{
    return a->form == b->form && a->cpus == b->cpus && a->gpus == b->gpus;
}

static double lower_limit(const struct sx_like_request *like, double lead_s, double min_s)
{
    double own = like->time_limit_s;
    double share = fmax(OCCASIONS_FOR_NO_CUT / like->occasions, MIN_SHARE);
    double need = fmax(MARGIN * like->longest_s, sx_limit_time(like->longest_s)) + lead_s;
    double limit = fmax(fmax(need, share * own), min_s);
    double rounded = sx_limit_time_rounded(limit);

    return like->occasions > 0 && like->longest_s > 0 && limit <= MAX_SHARE * own &&
                   rounded + MIN_SAVING_S <= own
               ? rounded
               : NAN;
}

bool sx_like_request_has_advice(const struct sx_like_request *like)
{
    return like->timed_out || !isnan(lower_limit(like, 0, NAN));
}

double sx_like_requests_time_limit(const struct sx_like_requests *all,
                                   const struct sx_job_request *request)
{
    for (const struct sx_like_request *like = all->items; like < all->items + all->count; like++) {
        struct sx_like_request own =
            sx_like_request_of(like->form ? request->form : 0, &request->resources);

        if (like->time_limit_s != own.time_limit_s || !sx_like_request_same_job(like, &own))
            continue;
        if (like->timed_out)
            return sx_limit_time_rounded(sx_limit_time(sx_limit_time_need(own.time_limit_s, true)));
        if (request->opaque ||
            (request->input_bytes > 0 && !(request->input_bytes <= like->largest_input_bytes)))
            return NAN;
        return lower_limit(like, fmax(request->signal_lead_s, 0), request->min_time_s);
    }
    return NAN;
}
