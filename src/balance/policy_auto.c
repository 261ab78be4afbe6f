#include "balance/policy.h"

#include <math.h>

#include "common/array.h"

#define CAUTION 2.0      /* standard deviations */
#define TRIAL_SHARE 0.04 /* of the time that is left, for an item that measures a worker */
#define BATCH_SHARE 0.25
#define SURE 0.2       /* a doubt in a log pace that needs no more trials */
#define LATENESS 4.0   /* an absent worker is expected after this many times the wait so far */
#define UNLIKENESS 0.4 /* absent workers are taken to be this much faster or slower, as a log */

struct view {
    const struct sx_policy_input *question;
    const struct sx_work_queue *share;
    const struct sx_worker *worker;
    struct sx_policy_worker *prospects; /* the one who asks comes first */
    int count;
    struct sx_speed_estimate reading;
    double end;   /* seconds until all is done, if items could be cut at will */
    bool outdone; /* another worker is busy, or is faster */
};

/* An item that is overdue shows that its worker is slower than was thought. */
static struct sx_policy_worker prospect_of(const struct sx_work_queue *share,
                                           const struct sx_worker *worker, double now)
{
    struct sx_speed_estimate reading = sx_speed_model_estimate(&share->gauge, &worker->dial);
    struct sx_policy_worker prospect = {0, reading.pace, worker->deadline - now};

    if (worker->held_count == 0)
        return prospect;

    double spent = now - worker->since,
           expected = reading.pace * sx_speed_model_total(&share->gauge, &worker->held_cost),
           spread = hypot(reading.doubt, sx_speed_model_noise(&share->gauge));
    bool jumped = spent > expected * exp(2.5 * spread) + 0.02;
    double total = fmax(expected, spent * (1 + (jumped ? 0.5 : fmin(spread, 0.5))));

    prospect.free = total - spent;
    prospect.pace *= pow(total / expected, jumped ? 1 : pow(reading.doubt / spread, 2));
    return prospect;
}

static double end_of_all(const struct view *view)
{
    double work = sx_speed_model_total(&view->share->gauge, &view->share->free_cost),
           end = INFINITY;

    /* Each pass leaves out the workers that are busy beyond the last pass's end. */
    for (int pass = 0; pass < 4; pass++) {
        double speed = 0, backlog = 0;

        for (const struct sx_policy_worker *p = view->prospects; p < view->prospects + view->count;
             p++) {
            if (p->free <= end) {
                speed += 1 / p->pace;
                backlog += p->free / p->pace;
            }
        }
        end = (work + backlog) / speed;
    }
    return end;
}

static void survey(struct view *view, bool hopeful)
{
    const struct sx_work_queue *share = view->share;
    double now = view->question->now,
           average = sx_speed_model_estimate(&share->gauge, &(struct sx_speed_filter){0}).pace;

    view->prospects[0] = (struct sx_policy_worker){0, view->reading.pace, INFINITY};
    view->count = 1;
    view->outdone = false;
    for (const struct sx_worker *other = share->workers;
         other < share->workers + share->pact.workers; other++) {
        struct sx_policy_worker *next = &view->prospects[view->count];

        if (other->presence == SX_WORKER_PRESENT && other != view->worker) {
            *next = prospect_of(share, other, now);
            view->outdone |= other->held_count > 0 || next->pace < view->reading.pace;
            view->count++;
        } else if (other->presence == SX_WORKER_EXPECTED && hopeful) {
            *next = (struct sx_policy_worker){
                LATENESS * (now - share->began),
                average * exp(view->count % 2 ? -UNLIKENESS : UNLIKENESS), INFINITY};
            view->count++;
        }
    }
    view->end = end_of_all(view);
}

static double seconds_for(const struct view *view, int item)
{
    return view->reading.pace * sx_speed_model_cost(&view->share->gauge, view->share->sizes[item]);
}

/* The largest item that takes the worker no longer than this, or else the smallest. */
static int item_for(const struct view *view, double seconds)
{
    const struct sx_work_queue *share = view->share;
    double size = sx_speed_model_size(&share->gauge, seconds / view->reading.pace);
    int item = sx_pending_set_at_most(&share->pile, fmin(size, view->question->most));

    return item >= 0 ? item : sx_pending_set_above(&share->pile, -1);
}

/* Passes over one item for each worker that would finish this one well before the one who asks. */
static int after_betters(const struct view *view, int item)
{
    const struct sx_work_queue *share = view->share;

    for (int w = 1; w < view->count && item >= 0; w++) {
        const struct sx_policy_worker *other = &view->prospects[w];
        double seconds = seconds_for(view, item);

        if (seconds > view->end &&
            other->free + seconds * other->pace / view->reading.pace < 0.8 * seconds)
            item = sx_pending_set_next(&share->pile, item);
    }
    return item;
}

/* The worker's first item in a packing of the largest items, or -1. In a large crew, every so many
 * workers and items stand for all. */
static int planned_item(const struct view *view, int item)
{
    const struct sx_work_queue *share = view->share;
    struct sx_policy_worker workers[SX_MAX_PACKED_WORKERS];
    double costs[SX_MAX_PACKED_ITEMS];
    int items[SX_MAX_PACKED_ITEMS] = {0}, worker_count = 0, count = 0;
    int stride = (view->count - 1) / SX_MAX_PACKED_WORKERS + 1;

    for (int w = 0; w < view->count; w += stride)
        workers[worker_count++] = view->prospects[w];
    while (item >= 0 && count < SX_MAX_PACKED_ITEMS) {
        items[count] = item;
        costs[count++] = sx_speed_model_cost(&share->gauge, share->sizes[item]);
        for (int skipped = 0; skipped < stride && item >= 0; skipped++)
            item = sx_pending_set_next(&share->pile, item);
    }

    int first = sx_policy_pack(workers, worker_count, costs, count, item < 0 && stride == 1);

    if (first == 0 && stride > 1)
        return after_betters(view, items[0]);
    return first >= 0 ? items[first] : item >= 0 ? item_for(view, BATCH_SHARE * view->end) : -1;
}

static int choose(const struct view *view)
{
    const struct sx_work_queue *share = view->share;
    int largest = sx_pending_set_at_most(&share->pile, view->question->most);
    double risk = exp(CAUTION * hypot(view->reading.doubt, sx_speed_model_noise(&share->gauge)));
    const struct sx_speed_filter *dial = &view->worker->dial;

    if (view->count == 1 ||
        (share->pile.free > SX_MAX_PACKED_ITEMS && risk * seconds_for(view, largest) <= view->end))
        return largest;

    int item = planned_item(view, largest), trial = item_for(view, TRIAL_SHARE * view->end);

    if (dial->readings == 0 && !dial->learned)
        return item >= 0 && risk * seconds_for(view, item) <= view->end ? item
               : item >= 0 || share->gauge.measured == 0                ? trial
                                                                        : -1;
    if (item < 0 || risk * seconds_for(view, item) <= view->end)
        return item;

    /* While a long item can wait, more trials make sure that it goes to a fast worker. */
    double slack = view->end - seconds_for(view, item);
    bool unsure = dial->readings > 0 && view->reading.doubt > SURE;

    if (unsure && seconds_for(view, trial) <= slack / 4 &&
        seconds_for(view, trial) <= 2 * TRIAL_SHARE * view->end)
        return trial;
    return item;
}

/* Batches double, so that one misleading measurement cannot hand out much. */
static void add_tiny_items(const struct view *view, struct sx_batch *batch)
{
    const struct sx_work_queue *share = view->share;
    int most = SX_MIN(2 * view->worker->last_batch, SX_MAX_BATCH), item = batch->items[0];
    double room = fmin(fmin(share->pact.turn_seconds, BATCH_SHARE * view->end),
                       (view->worker->deadline - view->question->now) / 2) -
                  seconds_for(view, item);

    while (batch->count < most && share->items[item].losses == 0 &&
           (item = sx_pending_set_next(&share->pile, item)) >= 0 &&
           share->items[item].losses == 0 && (room -= seconds_for(view, item)) >= 0)
        batch->items[batch->count++] = item;
}

void sx_policy_auto(const struct sx_policy_input *question, struct sx_batch *batch)
{
    const struct sx_work_queue *share = question->share;
    const struct sx_worker *worker = &share->workers[question->worker];
    struct view view = {question, share, worker, share->prospects,
                        .reading = sx_speed_model_estimate(&share->gauge, &worker->dial)};

    survey(&view, true);

    int item = choose(&view);

    /* Absent workers may have the large items left for them, but nobody waits for them. */
    if (item < 0 && share->joined < share->pact.workers) {
        survey(&view, false);
        item = choose(&view) < 0 ? -1 : item_for(&view, 0);
    }
    if (item < 0 && !view.outdone)
        item = item_for(&view, 0);
    if (item < 0)
        return;
    batch->items[batch->count++] = item;
    add_tiny_items(&view, batch);
}
