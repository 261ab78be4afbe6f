#include "pipeline/pipeline_problem.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"
#include "pipeline/candidate_nodes.h"
#include "pipeline/queue.h"

/* In place of a task's number: why it is not in the problem. A child inherits its parent's. */
enum {
    BLOCKED = -1,
    CONDITIONAL = -2,
    DEFERRED = -3,
    DONE = -4,
    FAILURE = -5
};

enum {
    MIN_STAGE_TASKS = 64,
    MAX_PARENTS = 1024
};

struct member {
    const struct sx_job *job;
    int task, number;
    double weight; /* for the order within the stage; a running task's is infinite */
};

struct built_stage {
    struct member *members; /* by index, once the stage is complete */
    int count;
    int join; /* the step that ends with its last task, or why there is none */
    bool complete;
};

struct access_key {
    int access; /* the snapshot's row */
    int64_t limit;
};

struct builder {
    struct sx_pipeline_problem *input;
    struct sx_cluster *cluster;
    const struct sx_pipelines *all;
    struct sx_candidate_nodes hosts;
    struct sx_error *err;
    int pipeline, ref_count, row_count;
    struct access_key *rows;   /* by the problem's row of access */
    int *place;                /* by the snapshot's stage: its place in this pipeline */
    struct built_stage *built; /* by place */
};

/* Records what the newest task stands for, and returns its number. */
static int add_ref(struct builder *builder, struct sx_task_ref ref)
{
    struct sx_task_ref *slot = SX_PUSH(builder->input->refs, builder->ref_count);

    if (!slot) {
        (void)sx_fail_memory(builder->err);
        return FAILURE;
    }
    *slot = ref;
    return builder->ref_count - 1;
}

static int add_delay(struct builder *builder, double seconds, struct sx_task_ref ref)
{
    if (sx_problem_add_delay(builder->input->problem, NULL, seconds, builder->err) < 0)
        return FAILURE;
    return add_ref(builder, ref);
}

/* Adds a running task: on its node if the plan has that, and otherwise as a step. */
static int add_running(struct builder *builder, int number, int host, bool own)
{
    struct sx_problem *problem = builder->input->problem;
    const struct sx_cluster_alloc *alloc = sx_cluster_predict_alloc(builder->cluster, number, host);
    int node = builder->hosts.node[host];
    double slowdown = node == SX_NOWHERE ? 1 : problem->nodes[node].slowdown;
    int t = add_delay(builder, alloc->remaining_s / slowdown,
                      (struct sx_task_ref){own ? alloc->job : NULL, alloc->task});

    if (t < 0)
        return t;

    struct sx_task *task = &problem->tasks[t];
    struct sx_resource_set load = sx_cluster_demand(builder->cluster, alloc->job, host);

    task->cv = alloc->cv;
    task->background = !own;
    if (node != SX_NOWHERE) {
        const struct sx_plan_node *room = &problem->nodes[node];

        task->fixed = node;
        task->exclusive = load.slots >= room->slots;
        task->cpus = task->exclusive ? 1 : load.slots;
        task->gpus = SX_MIN(load.gpus, room->gpus);
        task->memory = fmin(load.memory, room->memory);
    }
    return t;
}

static int add_member(struct builder *builder, int place, struct member member)
{
    struct built_stage *stage = &builder->built[place];
    struct member *slot = SX_PUSH(stage->members, stage->count);

    if (!slot)
        return sx_fail_memory(builder->err);
    *slot = member;
    return 0;
}

static int add_all_running(struct builder *builder)
{
    struct sx_cluster *cluster = builder->cluster;

    for (int h = 0; h < builder->all->snapshot->node_count; h++) {
        for (int i = cluster->nodes[h].first_alloc; i >= 0; i = cluster->allocs[i].next) {
            const struct sx_job *job = cluster->allocs[i].job;
            bool own = cluster->allocs[i].pipeline == builder->pipeline && !job->secondary_node;

            if (!own && builder->hosts.node[h] == SX_NOWHERE)
                continue;

            int t = add_running(builder, i, h, own);

            if (t < 0)
                return -1;
            if (!own)
                continue;

            int place = builder->place[sx_pipelines_stage(builder->all, job->id)];

            builder->input->problem->tasks[t].stage = place;
            builder->input->stages[place].samples = cluster->allocs[i].samples;
            if (add_member(builder, place, (struct member){job, job->task, t, INFINITY}) < 0)
                return -1;
        }
    }
    return 0;
}

/* The problem's row of access for a job, or -1 on failure. */
static int access_of(struct builder *builder, const struct sx_job *job)
{
    const struct sx_snapshot *snapshot = builder->all->snapshot;
    struct sx_problem *problem = builder->input->problem;

    for (int i = builder->row_count - 1; i >= 0; i--)
        if (builder->rows[i].access == job->node_mask && builder->rows[i].limit == job->limit)
            return i;

    struct access_key *key = SX_PUSH(builder->rows, builder->row_count);

    if (!key)
        return sx_fail_memory(builder->err);
    *key = (struct access_key){job->node_mask, job->limit};

    double *available_at = sx_problem_add_availability(problem, builder->err);

    if (!available_at)
        return -1;
    for (int n = 0; n < problem->node_count; n++) {
        int host = builder->hosts.host[n];
        const struct sx_cluster_node *state = &builder->cluster->nodes[host];
        char access = snapshot->node_masks.text[job->node_mask][host];

        /* A slot that is free now is Slurm's to refuse. Later ones go to the queue ahead first. */
        if (access == SX_ELIGIBLE_NOW && state->free.slots == 0)
            available_at[n] = state->queue_wait_s;
        else if (access == SX_ELIGIBLE_NOW)
            available_at[n] = sx_job_limit(job) <= state->reserved_in_s
                                  ? 0
                                  : fmax(state->reserved_in_s, 1) + state->queue_wait_s;
        else if (access == SX_ELIGIBLE_LATER)
            available_at[n] = fmax((double)snapshot->nodes[host].available_at - snapshot->now, 1);
    }
    return builder->row_count - 1;
}

static int member_by_index(const void *left, const void *right)
{
    return ((const struct member *)left)->task - ((const struct member *)right)->task;
}

/* The task that a dependency waits for, or why there is none. */
static int resolve(const struct builder *builder, struct sx_dependency dependency, int task)
{
    int stage = sx_pipelines_stage(builder->all, dependency.id);

    if (dependency.letter != 'e' && dependency.letter != 'c')
        return dependency.letter != 'f' ? BLOCKED : stage < 0 ? DONE : CONDITIONAL;
    if (stage < 0)
        return DONE;
    if (builder->all->stages[stage].pipeline != builder->pipeline ||
        !builder->built[builder->place[stage]].complete)
        return BLOCKED;

    const struct built_stage *parent = &builder->built[builder->place[stage]];
    struct member key = {.task = dependency.letter == 'c' ? task : dependency.task};

    if (key.task < 0 || parent->count == 0 || parent->members[0].task < 0)
        return parent->join;

    const struct member *found =
        sx_array_search(&key, parent->members, parent->count, sizeof(key), member_by_index);

    return found ? found->number : DONE;
}

/* Fills parents[] and returns their number, or why the task cannot be in the problem. */
static int find_parents(const struct builder *builder, const struct member *member, int *parents)
{
    struct sx_dependency dependency;
    int count = 0;

    if (member->job->state == SX_JOB_HELD || member->job->state == SX_JOB_DEP_NEVER)
        return member->job->state == SX_JOB_HELD ? BLOCKED : CONDITIONAL;
    for (const char *text = member->job->dependency; sx_dependency_next(&text, &dependency);) {
        int parent = resolve(builder, dependency, member->task);

        if (parent < 0 && parent != DONE)
            return parent;
        if (parent >= 0 && count < MAX_PARENTS)
            parents[count++] = parent;
    }
    return count;
}

static bool fits_somewhere(const struct sx_problem *problem, int task)
{
    for (int n = 0; n < problem->node_count; n++)
        if (sx_problem_fits(problem, task, n))
            return true;
    return false;
}

/* Adds a pending task. One that the plugin cannot place becomes a step of its mean length. */
static int add_task(struct builder *builder, const struct member *member, int place)
{
    struct sx_problem *problem = builder->input->problem;
    const struct sx_job *job = member->job;
    struct sx_job_predictor estimator = sx_job_predictor_for(builder->cluster->predictor, job);
    int access = job->manageable ? access_of(builder, job) : 0, types = problem->type_count;
    int t = access < 0 ? FAILURE : add_delay(builder, 0, (struct sx_task_ref){job, member->task});
    struct sx_estimate estimate = {0};
    double mean = 0, doubt = 0;

    if (t < 0)
        return t;

    struct sx_task *task = &problem->tasks[t];
    double *runtime = sx_problem_runtimes(problem, t);

    for (int type = 0; type < types; type++) {
        estimate = sx_job_predictor_estimate(
            &estimator, member->task, builder->hosts.type_count ? builder->hosts.types[type] : 0);
        runtime[type] = sx_job_predictor_mean(&estimator, estimate.log);
        mean += runtime[type] / types;
        doubt += estimate.log.mean_se / types;
    }
    task->stage = place;
    task->cv = sqrt(expm1(estimate.log.residual_sd * estimate.log.residual_sd));
    task->stage_log_sd = doubt;
    task->release = job->state == SX_JOB_WAITING
                        ? fmax((double)job->start - builder->all->snapshot->now, 0)
                        : 0;
    builder->input->refs[t].trusted = estimate.enough_samples || job->key.hint > 0;
    builder->input->stages[place].samples = estimate.samples;

    struct sx_task step = *task;

    if (job->manageable) {
        task->cpus = SX_MAX(job->cpus, 1);
        task->gpus = job->gpus;
        task->memory = (double)job->memory;
        task->exclusive = job->exclusive;
        task->availability = access;
    }
    if (!job->manageable || !fits_somewhere(problem, t)) {
        *task = step;
        for (int type = 0; type < types; type++)
            runtime[type] = mean;
    }
    return t;
}

static int member_by_weight(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->weight != b->weight ? (a->weight > b->weight ? -1 : 1) : a->task - b->task;
}

/* How many of the job's tasks an empty host would hold, counted up to 2. */
static int capacity_of(const struct sx_cluster *cluster, const struct sx_job *job, int host)
{
    const struct sx_plan_node *node = &cluster->nodes[host].spec;
    struct sx_resource_set all = {node->slots, node->gpus, node->memory};
    struct sx_resource_set one = sx_cluster_demand(cluster, job, host);

    return sx_resource_set_covers(all, one) +
           sx_resource_set_covers(
               all, (struct sx_resource_set){2 * one.slots, 2 * one.gpus, 2 * one.memory});
}

/* Tasks that can only run one at a time may be steps that need their order. */
static bool runs_one_at_a_time(const struct builder *builder, const struct sx_stage *stage)
{
    const struct sx_snapshot *snapshot = builder->all->snapshot;
    const struct sx_job *job = NULL;
    int capacity = 0;

    for (int j = 0; !job && j < stage->job_count; j++)
        job = stage->jobs[j]->manageable ? stage->jobs[j] : NULL;
    for (int h = 0; job && capacity < 2 && h < snapshot->node_count; h++)
        if (snapshot->node_masks.text[job->node_mask][h] == SX_ELIGIBLE_NOW ||
            snapshot->node_masks.text[job->node_mask][h] == SX_ELIGIBLE_POWERED_DOWN)
            capacity += capacity_of(builder->cluster, job, h);
    return job && (job->throttle == 1 || capacity < 2);
}

/* Lists a stage's pending tasks after its running ones: those that are ready first, and of those
 * the longest first, or with in_order the lowest index. */
static int list_pending(struct builder *builder, const struct sx_stage *stage, int place,
                        bool in_order)
{
    struct built_stage *built = &builder->built[place];
    int parents[MAX_PARENTS];

    for (int j = 0; j < stage->job_count; j++) {
        const struct sx_job *job = stage->jobs[j];
        struct sx_job_predictor estimator = sx_job_predictor_for(builder->cluster->predictor, job);

        for (struct sx_indexes walk = {job};
             job->state != SX_JOB_RUNNING && sx_indexes_next(&walk);) {
            struct member member = {job, walk.index};

            if (find_parents(builder, &member, parents) == 0)
                member.weight = in_order ? 1
                                         : exp(sx_job_predictor_estimate(&estimator, walk.index,
                                                                         builder->hosts.types[0])
                                                   .log.mean);
            if (add_member(builder, place, member) < 0)
                return -1;
        }
    }
    sx_array_sort(built->members, built->count, sizeof(struct member), member_by_weight);
    return 0;
}

/* Adds the task and its edges. turn is the task that it waits for under its array's throttle. */
static int add_pending(struct builder *builder, const struct member *member, int place, int turn,
                       bool room)
{
    struct sx_problem *problem = builder->input->problem;
    int parents[MAX_PARENTS + 1], count = find_parents(builder, member, parents);

    if (count < 0 || !room)
        return count < 0 ? count : DEFERRED;
    if (turn >= 0)
        parents[count++] = turn;

    int t = add_task(builder, member, place);

    for (int i = 0; t >= 0 && i < count; i++)
        if (sx_problem_add_edge(problem, parents[i], t, 0, builder->err) < 0)
            return FAILURE;
    if (t >= 0)
        builder->input->refs[t].ready = count == 0 && problem->tasks[t].release == 0;
    return t;
}

static int join_stage(struct builder *builder, struct built_stage *built,
                      const struct sx_stage_counts *counts)
{
    if (counts->blocked || counts->deferred || counts->conditional)
        return counts->blocked ? BLOCKED : counts->deferred ? DEFERRED : CONDITIONAL;
    if (built->count <= 1)
        return built->count == 1 ? built->members[0].number : DONE;

    int join = add_delay(builder, 0, (struct sx_task_ref){0});

    for (int i = 0; join >= 0 && i < built->count; i++)
        if (sx_problem_add_edge(builder->input->problem, built->members[i].number, join, 0,
                                builder->err) < 0)
            return FAILURE;
    return join;
}

static int add_stage(struct builder *builder, const struct sx_stage *stage, int place, int most)
{
    struct built_stage *built = &builder->built[place];
    struct sx_stage_counts *counts = &builder->input->stages[place];
    int lead = 0; /* a throttle of N makes each task wait for the Nth before it */
    bool serial = runs_one_at_a_time(builder, stage);

    counts->in_order = serial;
    counts->running = built->count;
    if (list_pending(builder, stage, place, serial) < 0)
        return -1;
    for (int i = counts->running; i < built->count; i++) {
        struct member *member = &built->members[i];
        int throttle = serial ? 1 : member->job->throttle,
            active = counts->running + counts->planned;
        bool throttled = throttle > 0 && active >= throttle;

        while (throttled && built->members[lead].number < 0)
            lead++;
        member->number =
            add_pending(builder, member, place, throttled ? built->members[lead].number : -1,
                        counts->planned < most);
        if (member->number == FAILURE)
            return -1;
        lead += throttled && member->number >= 0;
        counts->planned += member->number >= 0;
        counts->blocked += member->number == BLOCKED;
        counts->conditional += member->number == CONDITIONAL;
        counts->deferred += member->number == DEFERRED;
    }
    /* With more work beyond the horizon, no node is worth leaving idle. */
    for (int i = 0; counts->deferred > 0 && i < built->count; i++)
        if (built->members[i].number >= 0)
            builder->input->refs[built->members[i].number].trusted = false;
    sx_array_sort(built->members, built->count, sizeof(struct member), member_by_index);
    built->complete = true;
    return (built->join = join_stage(builder, built, counts)) == FAILURE ? -1 : 0;
}

static bool has_room(const struct builder *builder)
{
    const struct sx_pipelines *all = builder->all;
    const struct sx_job *checked = NULL;

    for (int s = all->items[builder->pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state != SX_JOB_READY || !job->manageable ||
                (checked && checked->id == job->id))
                continue;
            for (int n = 0; n < builder->hosts.count; n++)
                if (sx_cluster_has_room(builder->cluster, job, builder->hosts.host[n]))
                    return true;
            checked = job;
        }
    }
    return false;
}

int sx_pipeline_problem_build(struct sx_pipeline_problem *input, struct sx_cluster *cluster,
                              int pipeline, struct sx_plan_limits limits, struct sx_error *err)
{
    const struct sx_pipelines *all = cluster->all;
    const struct sx_pipeline *own = &all->items[pipeline];
    struct builder builder = {input, cluster, all, .err = err, .pipeline = pipeline};
    int rc = -1, place = 0;

    *input = (struct sx_pipeline_problem){0};
    if (sx_candidate_nodes_choose(&builder.hosts, cluster, pipeline, limits) < 0 ||
        sx_queue_consider(cluster, pipeline) < 0 || !SX_NEW(builder.place, all->stage_count) ||
        !SX_NEW(builder.built, own->stage_count) || !SX_NEW(input->stages, own->stage_count)) {
        (void)sx_fail_memory(err);
        goto done;
    }
    if (all->snapshot->node_count == 0) {
        sx_error_set(err, EINVAL, "the cluster has no nodes");
        goto done;
    }
    for (int s = own->first_stage; s >= 0; s = all->stages[s].next)
        builder.place[s] = place++;
    input->can_start = has_room(&builder);
    input->may_use_powered_down = builder.hosts.asleep;
    if (!(input->problem = sx_candidate_nodes_problem(&builder.hosts, cluster, err)) ||
        add_all_running(&builder) < 0)
        goto done;
    for (int s = own->first_stage; s >= 0; s = all->stages[s].next) {
        int left = limits.tasks - input->problem->task_count;
        int most =
            SX_MAX(left / 2, left > 0 || own->stage_count < MIN_STAGE_TASKS ? MIN_STAGE_TASKS : 1);

        if (add_stage(&builder, &all->stages[s], builder.place[s], most) < 0)
            goto done;
    }
    rc = sx_problem_seal(input->problem, err);
    input->cluster_node = builder.hosts.host;
    builder.hosts.host = NULL;
done:
    for (int i = 0; builder.built && i < own->stage_count; i++)
        free(builder.built[i].members);
    sx_candidate_nodes_clear(&builder.hosts);
    free(builder.built);
    free(builder.place);
    free(builder.rows);
    return rc;
}

void sx_pipeline_problem_clear(struct sx_pipeline_problem *input)
{
    sx_problem_destroy(input->problem);
    free(input->refs);
    free(input->cluster_node);
    free(input->stages);
    *input = (struct sx_pipeline_problem){0};
}
