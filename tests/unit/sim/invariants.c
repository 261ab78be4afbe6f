#include "test.h"

#include "invariants.h"

struct checker {
    const struct sx_sim_input *input;
    struct sx_sim *sim;
    struct sx_sim_node *used;
    int *running_by_job, *running_by_user;
    double now;
};

static int task_count(const struct sx_sim_job *job)
{
    return SX_MAX(job->array_size, 1);
}

static void check_dependencies(const struct checker *checker, const struct sx_sim_event *event)
{
    const struct sx_sim_job *job = &checker->input->jobs[event->job];

    for (int d = 0; d < job->dependency_count; d++) {
        struct sx_sim_dependency dependency = job->dependencies[d];

        for (int t = 0; t < task_count(&checker->input->jobs[dependency.job]); t++)
            if (!dependency.corresponding || t == event->task)
                require(sx_sim_result(checker->sim, dependency.job, t).end <= event->time);
    }
}

static void check_node(const struct checker *checker, const struct sx_sim_event *event, int node)
{
    const struct sx_sim_input *input = checker->input;
    const struct sx_sim_job *job = &input->jobs[event->job];
    const struct sx_sim_node *used = &checker->used[node], *size = &input->nodes[node];

    require(used->cpus <= size->cpus && used->gpus <= size->gpus && used->memory <= size->memory);
    require((!job->partition || job->partition[node]) &&
            (!job->constraint || job->constraint[node]));
    for (int m = 0; m < input->maintenance_count; m++) {
        const struct sx_sim_maintenance *window = &input->maintenance[m];

        if (!job->in_reservation && (!window->nodes || window->nodes[node]))
            require(event->time >= window->end ||
                    (job->limit_s > 0 && event->time + job->limit_s <= window->start));
    }
}

static void check_event(void *context, const struct sx_sim_event *event)
{
    struct checker *checker = context;
    const struct sx_sim_input *input = checker->input;
    const struct sx_sim_job *job = &input->jobs[event->job];
    int sign = event->type == SX_SIM_STARTED ? 1 : -1;

    if (event->type == SX_SIM_PLACED)
        return;
    require(event->time >= checker->now);
    checker->now = event->time;
    checker->running_by_job[event->job] += sign;
    checker->running_by_user[job->user] += sign;
    for (int i = 0; job->cpus > 0 && i < SX_MAX(job->nodes, 1); i++) {
        int node = event->nodes[i];

        checker->used[node].cpus += sign * (job->exclusive ? input->nodes[node].cpus : job->cpus);
        checker->used[node].gpus += sign * job->gpus;
        checker->used[node].memory += sign * job->memory;
        if (sign > 0)
            check_node(checker, event, node);
    }
    if (sign < 0)
        return;

    int max_jobs = input->users ? input->users[job->user].max_jobs : 0;

    require(event->time >= job->submit && event->time >= job->begin);
    require(job->throttle == 0 || checker->running_by_job[event->job] <= job->throttle);
    require(max_jobs == 0 || checker->running_by_user[job->user] <= max_jobs);
    check_dependencies(checker, event);
}

static double forward_runtime(void *context, const struct sx_sim_event *start)
{
    const struct checker *checker = context;

    return checker->input->runtime(checker->input->context, start);
}

struct sx_sim *run_checked(const struct sx_sim_input *input)
{
    struct checker checker = {.input = input};
    struct sx_sim_input watched = *input;

    watched.runtime = forward_runtime;
    watched.trace = check_event;
    watched.context = &checker;
    require(SX_NEW(checker.used, input->node_count) &&
            SX_NEW(checker.running_by_job, input->job_count) &&
            SX_NEW(checker.running_by_user, input->user_count));
    require((checker.sim = sx_sim_create(&watched, NULL)) && sx_sim_run(checker.sim, NULL) == 0);
    for (int j = 0; j < input->job_count; j++) {
        for (int t = 0; t < task_count(&input->jobs[j]); t++) {
            struct sx_sim_result result = sx_sim_result(checker.sim, j, t);
            double limit = input->jobs[j].limit_s;

            require(result.eligible <= result.start && result.start <= result.end);
            require(limit == 0 || result.end <= result.start + limit);
        }
    }
    free(checker.used);
    free(checker.running_by_job);
    free(checker.running_by_user);
    return checker.sim;
}
