#include "plugins/sched/apply.h"

#include <math.h>

#include "common/array.h"
#include "common/clock.h"
#include "plugins/common/slurm_record.h"
#include "plugins/sched/eligibility.h"
#include "plugins/sched/overrides.h"
#include "plugins/sched/job_scan.h"
#include "plugins/sched/starts.h"
#include "plugins/sched/snapshot_build.h"
#include "plugins/sched/backoff.h"

/* Slurm makes aftercorr's tasks ready a few at a time, for some seconds after their parents. */
#define AFTERCORR_SECONDS 2.0
#define MAX_COMPLETING_SECONDS 30.0 /* after which a parent is taken to be stuck */

/* A plan from so long after a release will know of the job that caused it. */
#define RELEASE_SECONDS 0.1

#define COMMENT "its turn and its node follow its pipeline's plan (see sextant eta)"

static struct sx_course *course;
static long passes, surveys;
static long *freed; /* by node: the last survey before a job ended there */
static int freed_count;
static bool passing;
static bitstr_t *passed_over; /* the partitions' nodes, of the tasks that wait beside free room */
static double released;       /* when sx_helm_release() was last called, by the wall clock */

static bool is_released(void)
{
    return (course ? course->snapshot.now : sx_clock_wall()) < released + RELEASE_SECONDS;
}

static bool may_steer(const job_record_t *job, const struct sx_job_override *entry)
{
    return IS_JOB_PENDING(job) && !IS_JOB_COMPLETING(job) && job->priority != 0 &&
           sx_eligibility_is_simple(job) && !sx_yields_has(job) &&
           !(entry && course && entry->modified >= course->survey);
}

/* False if the nodes have been numbered anew since the snapshot. */
static bool same_node(int host)
{
    const node_record_t *node = sx_slurm_node(host);

    return node && !xstrcmp(node->name, course->snapshot.nodes[host].name);
}

/* While the next plan may be long in coming, a closed stage would leave the host idle. */
static void close_if_freed(struct sx_course_stage *stage)
{
    int hosts = course->snapshot.throttled ? 0 : SX_MIN(freed_count, course->snapshot.node_count);

    for (int h = 0; stage->access && stage->given.unheld && !stage->closed && h < hosts; h++)
        stage->closed = freed[h] >= course->survey && stage->access[h] == SX_ELIGIBLE_NOW;
}

struct sx_course *sx_helm_set(struct sx_course *fresh)
{
    struct sx_course *old = course;

    course = fresh;
    for (int s = 0; fresh && s < fresh->stage_count; s++) {
        const struct sx_course_stage *before = sx_course_stage(old, fresh->stages[s].given.id);

        fresh->stages[s].stalled = before && before->starting ? before->stalled : 0;
        close_if_freed(&fresh->stages[s]);
    }
    /* An offer that was taken up stands for one more plan, which may not know of every freed host.
     */
    for (int i = 0; fresh && old && i < old->order_count; i++) {
        struct sx_course_order order = old->orders[i];

        if (order.taken > 0 && order.taken >= fresh->survey - 1 &&
            order.given.node < fresh->snapshot.node_count &&
            (order.stage = sx_course_stage(fresh, order.given.id)))
            sx_course_add(fresh, order);
    }
    return old;
}

/* The task's own record, which is split off its array's if need be. NULL if it is not pending. */
static job_record_t *record_of(const struct sx_placement *order, struct sx_roster *roster)
{
    job_record_t *job = order->task < 0 ? find_job_record((uint32_t)order->id)
                                        : find_job_array_rec((uint32_t)order->id, order->task);

    if (!job || sx_slurm_job_id(job) != order->id ||
        !may_steer(job, sx_ledger_find(job->job_id, false)))
        return NULL;
    if (!sx_slurm_is_meta_record(job))
        return sx_slurm_task_id(job) == order->task ? job : NULL;

    bitstr_t *tasks = job->array_recs->task_id_bitmap;

    if (order->task < 0 || order->task >= bit_size(tasks) || !bit_test(tasks, order->task))
        return NULL;
    sx_ledger_settle(job); /* so that both halves have its age */
    if (!IS_JOB_PENDING(job) || !sx_slurm_is_meta_record(job))
        return NULL;
    job->array_task_id = order->task;
    sx_roster_add(roster, sx_compat_split(job));
    last_job_update = time(NULL);
    return job;
}

static void spread_life(int64_t pipeline)
{
    for (int s = 0; s < course->stage_count; s++)
        course->stages[s].alive |= course->stages[s].given.pipeline == pipeline;
}

/* Gives each order its record. A pipeline in which nothing runs, and no order holds, is not held:
 * so no answer, however wrong, can stop it. */
static void resolve_orders(struct sx_roster *roster)
{
    for (int s = 0; s < course->stage_count; s++)
        course->stages[s].alive = course->stages[s].starting = false;
    for (int s = 0; s < course->stage_count; s++)
        if (course->stages[s].running && !course->stages[s].alive)
            spread_life(course->stages[s].given.pipeline);
    for (struct sx_course_order *order = course->orders;
         order < course->orders + course->order_count; order++) {
        const job_record_t *job =
            same_node(order->given.node) ? record_of(&order->given, roster) : NULL;
        struct sx_job_override *entry = job ? sx_ledger_find(job->job_id, true) : NULL;
        bool now = order->given.action == SX_PLACEMENT_START;
        const struct sx_job_override *array =
            entry ? sx_ledger_find(job->array_job_id, false) : NULL;

        /* The daemon takes a parent for done while it is still completing. */
        if (array)
            entry->parent_ended = fmax(entry->parent_ended, array->parent_ended);
        order->job_id = entry ? job->job_id : 0;
        if (!entry || (!now && order->given.action != SX_PLACEMENT_QUEUE))
            continue;
        order->stage->starting |= now;
        if (!order->stage->alive)
            spread_life(order->stage->given.pipeline);
        if (!entry->order || now)
            entry->order = order;
    }
}

/* Backfill would pass over a task that is pinned to a busy node, and start the next. */
static bool must_keep_order(const struct sx_course_stage *stage)
{
    return stage && stage->given.in_order && stage->starting;
}

static bool is_open(const struct sx_course_stage *stage)
{
    if (must_keep_order(stage))
        return false;
    return !stage->alive || is_released() || (stage->given.unheld && !stage->closed);
}

static bool has_completing_job(const struct sx_roster *roster, uint32_t uid)
{
    for (int i = 0; i < roster->completing_count; i++)
        if (roster->completing[i] == uid)
            return true;
    return false;
}

/* A task that is not ready is held only when it is about to be, so that the plan gets to place it.
 * For the rest of the time, squeue has no lease to take for its start. */
static bool is_about_to_be_ready(const struct sx_job_override *entry, const job_record_t *job,
                                 const struct sx_roster *roster)
{
    time_t now = time(NULL), begin = job->details->begin_time;

    if (begin > now)
        return begin <= now + SX_FIRST_LEASE_SECONDS;

    double since = entry->parent_ended > 0 ? sx_clock_steady() - entry->parent_ended : INFINITY;

    return (since < MAX_COMPLETING_SECONDS && has_completing_job(roster, job->user_id)) ||
           (since < AFTERCORR_SECONDS && xstrstr(job->details->dependency, "aftercorr"));
}

static int add_passed_over(void *partition, void *unused)
{
    const part_record_t *part = partition;

    (void)unused;
    if (!passed_over)
        passed_over = bit_alloc(node_record_count);
    if (part->node_bitmap)
        bit_or(passed_over, part->node_bitmap);
    return 0;
}

static void impose(struct sx_job_override *entry, job_record_t *job,
                   const struct sx_course_stage *stage, const struct sx_roster *roster)
{
    const struct sx_course_order *order = entry->order;

    sx_ledger_comment(job, COMMENT);
    entry->shown = stage->given.start;
    if (order && order->given.action == SX_PLACEMENT_START) {
        sx_starts_pin(entry, job, order);
        return;
    }
    entry->ordered = 0;
    if (!entry->ready && !stage->starting && !is_about_to_be_ready(entry, job, roster)) {
        entry->parent_ended = 0;
        return;
    }
    if (entry->ready && is_open(stage))
        return;
    if (stage->given.waits && job->part_ptr_list)
        list_for_each(job->part_ptr_list, add_passed_over, NULL);
    else if (stage->given.waits)
        add_passed_over(job->part_ptr, NULL);
    /* A job of several partitions that waits for one node would block them all. So it is held, or,
     * if it is wide enough to need a reservation, let go. */
    if (order && job->part_ptr_list && job->details->min_cpus > 1 && !stage->starting)
        return;
    /* One task that cannot start makes Slurm pass over the rest of its array. */
    if (order && !stage->starting && !job->part_ptr_list &&
        !sx_eligibility_is_asleep(order->given.node))
        sx_ledger_pin(entry, job, order->given.node);
    else
        sx_ledger_lease(entry, job);
}

static void visit(job_record_t *job, const struct sx_roster *roster, bool patient,
                  struct sx_survey *survey, struct sx_helm_state *state)
{
    struct sx_job_override *entry = sx_ledger_find(job->job_id, false);
    struct sx_course_stage *stage = sx_course_stage(course, sx_slurm_job_id(job));
    bool was_held = entry && entry->was_held, ready = false;

    if (entry)
        entry->visited = true;
    if (stage && IS_JOB_RUNNING(job) && job->start_time >= stage->stalled)
        stage->stalled = 0;
    if (IS_JOB_PENDING(job) && job->details && (entry || stage))
        ready = sx_ledger_settle(job);
    if (survey)
        sx_survey_job(survey, job, !sx_yields_has(job));

    bool awaited =
        patient && !is_released() && entry && entry->arrived > (course ? course->survey : 0);
    bool modified = entry && course && entry->modified >= course->survey;

    if ((stage || awaited) && may_steer(job, entry) &&
        (entry = sx_ledger_find(job->job_id, true))) {
        entry->pass = passes;
        entry->ready = ready;
        entry->precedence = sx_slurm_manual_priority(job);
        if (stage)
            impose(entry, job, stage, roster);
        else
            sx_ledger_lease(entry, job);
        state->steering = true;
        state->starting += entry->starting;
        state->held += ready && entry->leased;
        state->armed += !ready && entry->leased;
    } else if (job->system_comment) {
        sx_ledger_comment(job, NULL);
    }
    if (modified && entry)
        entry->pass = passes;
    state->freed |= was_held && ready && !(entry && entry->leased);
}

static void adopt(job_record_t *job)
{
    sx_ledger_adopt(job, surveys + 1);
}

static void lift_all(void)
{
    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        job_record_t *job = find_job_record(entry->job_id);

        entry->was_held = entry->leased || entry->pinned;
        entry->visited = false;
        entry->order = NULL;
        if (job)
            sx_ledger_lift(entry, job);
    }
}

/* Jobs that have dropped off the roster are Slurm's again. */
static void release_unlisted(struct sx_helm_state *state)
{
    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        job_record_t *job = entry->pass == passes ? NULL : find_job_record(entry->job_id);

        if (job && !entry->visited) {
            sx_ledger_comment(job, NULL);
            state->freed |= entry->was_held && IS_JOB_PENDING(job);
        }
    }
}

static struct sx_helm_state make_pass(bool patient, bool launch, struct sx_snapshot *snapshot,
                                      long *number)
{
    struct sx_helm_state state = {.released = is_released()};
    struct sx_roster roster;
    struct sx_survey survey;
    bool whole = sx_roster_call(&roster, adopt);

    passing = true;
    passes++;
    sx_yields_sweep(!course);
    for (int i = 0; i < roster.count; i++)
        sx_yields_note(roster.jobs[i]);
    lift_all();
    FREE_NULL_BITMAP(passed_over);
    if (course && whole)
        resolve_orders(&roster);
    if (snapshot) {
        surveys++;
        sx_survey_begin(&survey, snapshot, &roster);
    }
    for (int i = 0; i < roster.count; i++)
        visit(roster.jobs[i], &roster, patient, snapshot ? &survey : NULL, &state);
    if (launch && course && whole) {
        struct sx_starts_outcome outcome = sx_starts_launch(course, &roster);

        state.starting -= outcome.started;
        state.yielded = outcome.yielded;
    }
    release_unlisted(&state);
    sx_ledger_sweep(passes);
    if (snapshot)
        *number = sx_survey_end(&survey) && whole ? surveys : 0;
    sx_roster_clear(&roster);
    passing = false;
    return state;
}

struct sx_helm_state sx_helm_pass(bool patient, struct sx_snapshot *snapshot, long *number)
{
    return make_pass(patient, false, snapshot, number);
}

struct sx_helm_state sx_helm_launch(bool patient)
{
    return make_pass(patient, true, NULL, NULL);
}

struct sx_helm_state sx_helm_glance(void)
{
    struct sx_helm_state state = {.steering = sx_ledger_first() != NULL};

    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        job_record_t *job = find_job_record(entry->job_id);

        if (!job || !job->details || !IS_JOB_PENDING(job))
            continue;
        sx_ledger_explain(entry, job);
        state.starting += entry->starting;
        state.overdue += sx_starts_is_overdue(entry);
        state.held += entry->ready && entry->leased;
        state.armed += !entry->ready && entry->leased;
    }
    return state;
}

bool sx_helm_waits_on(bitstr_t *nodes)
{
    return passed_over && (!nodes || bit_size(nodes) != bit_size(passed_over) ||
                           bit_overlap_any(nodes, passed_over));
}

static void lift_holds(void)
{
    released = sx_clock_wall();
    FREE_NULL_BITMAP(passed_over);
    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        job_record_t *job = entry->starting ? NULL : find_job_record(entry->job_id);

        if (job && !must_keep_order(sx_course_stage(course, sx_slurm_job_id(job))))
            sx_ledger_lift(entry, job);
    }
}

void sx_helm_release(void)
{
    struct sx_roster roster;

    if (!job_list)
        return;
    sx_roster_call(&roster, adopt); /* finds the first leases */
    sx_roster_clear(&roster);
    lift_holds();
}

void sx_helm_modifying(job_record_t *job)
{
    struct sx_job_override *entry = sx_ledger_adopt(job, surveys + 1);

    if (!entry && course && IS_JOB_PENDING(job))
        entry = sx_ledger_find(job->job_id, true);
    if (!entry)
        return;
    sx_ledger_lift(entry, job);
    entry->modified = SX_MAX(surveys, 1);
    entry->arrived = 0;
}

/* The pending record behind an entry that was brought in line by the last pass, or NULL. */
static job_record_t *steered_job(const struct sx_job_override *entry)
{
    job_record_t *job = entry ? find_job_record(entry->job_id) : NULL;

    return job && may_steer(job, entry) ? job : NULL;
}

/* Whether the offer is for a host like this one, and its task is still to be had. */
static bool offer_suits(const struct sx_course_order *order, int host)
{
    const struct sx_node *hosts = course->snapshot.nodes;
    const struct sx_job_override *entry = sx_ledger_find(order->job_id, false);

    /* A snapshot holds each text once. */
    return order->given.action >= SX_PLACEMENT_STANDBY &&
           order->stage->access[host] == SX_ELIGIBLE_NOW &&
           hosts[order->given.node].type_id == hosts[host].type_id && steered_job(entry) &&
           !entry->starting;
}

/* When more comes free than its offers can fill, a stage that others compete with stays open.
 * It loses the choice of tasks, and keeps its place in the queue. */
static bool flooded(const struct sx_course_stage *stage, int cpus)
{
    return stage->given.standby_overflow && is_open(stage) &&
           cpus > SX_MAX_STANDBYS_PER_TYPE * stage->cpus;
}

/* Lets each pipeline's next tasks compete for the freed CPUs before Slurm gives them away. */
static void take_offers(int host, int cpus, int all_cpus)
{
    int64_t pipeline = 0;
    int left = 0;

    for (struct sx_course_order *order = course->orders;
         order < course->orders + course->order_count; order++) {
        if (order->stage->given.pipeline != pipeline) {
            pipeline = order->stage->given.pipeline;
            left = cpus;
        }
        if ((left <= 0 && order->given.action != SX_PLACEMENT_STANDBY_EARLY) ||
            !offer_suits(order, host))
            continue;

        struct sx_job_override *entry = sx_ledger_find(order->job_id, false);
        job_record_t *job = steered_job(entry);

        if (flooded(order->stage, all_cpus))
            continue;
        left -= order->given.action == SX_PLACEMENT_STANDBY ? (int)job->details->min_cpus : 0;
        order->given.action = SX_PLACEMENT_START;
        order->given.node = host;
        order->taken = surveys;
        order->stage->starting = true;
        sx_ledger_lift(entry, job);
        sx_starts_pin(entry, job, order);
    }
}

/* scontrol top calls no plugin, so the plan may not know of it yet. */
static void yield_if_reordered(void)
{
    bool reordered = false;

    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        const job_record_t *job = steered_job(entry);

        if (job && entry->pass == passes && entry->precedence != sx_slurm_manual_priority(job)) {
            sx_yields_add(sx_slurm_job_id(job));
            reordered = true;
        }
    }
    if (reordered)
        lift_holds();
}

/* Keeps from Slurm the tasks that the next plan is to place. */
static void hold_for_plan(uint32_t uid)
{
    for (struct sx_job_override *entry = sx_ledger_first(); entry; entry = entry->hh.next) {
        job_record_t *job = entry->starting ? NULL : steered_job(entry);
        const struct sx_course_stage *stage =
            job ? sx_course_stage(course, sx_slurm_job_id(job)) : NULL;
        bool armed = stage && !entry->ready && job->user_id == uid &&
                     (!course->snapshot.throttled || stage->starting);

        if (armed)
            entry->parent_ended = sx_clock_steady();
        if (!stage || entry->leased)
            continue;
        if (armed || (entry->ready && !is_open(stage) && (!entry->pinned || stage->starting))) {
            sx_ledger_lift(entry, job);
            sx_ledger_lease(entry, job);
        }
    }
}

void sx_helm_ended(const job_record_t *ended)
{
    if (passing || !course || !ended->node_bitmap || bit_ffs(ended->node_bitmap) < 0)
        return;
    yield_if_reordered();

    int last = (int)SX_MIN(bit_fls(ended->node_bitmap), course->snapshot.node_count - 1);
    int cpus = (int)ended->total_cpus / bit_set_count(ended->node_bitmap);

    while (freed_count <= last)
        if (!SX_PUSH(freed, freed_count))
            return;
    for (int h = (int)bit_ffs(ended->node_bitmap), hosts = 0; h <= last; h++) {
        if (!bit_test(ended->node_bitmap, h) || !same_node(h))
            continue;
        freed[h] = surveys;
        if (hosts++ < SX_MAX_STANDBYS_PER_TYPE)
            take_offers(h, cpus, (int)ended->total_cpus);
    }
    for (int s = 0; s < course->stage_count; s++)
        if (!flooded(&course->stages[s], (int)ended->total_cpus))
            close_if_freed(&course->stages[s]);
    hold_for_plan(ended->user_id);
}
