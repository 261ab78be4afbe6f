#include "plugins/sched/agent.h"

#include <math.h>
#include <stdatomic.h>

#include "common/token_bucket.h"
#include "common/clock.h"
#include "proto/wire.h"
#include "plugins/common/daemon_conn.h"
#include "plugins/sched/apply.h"

/* Seconds. */
#define ANSWER_TIME 2.0 /* well within a lease */
#define STEERING_ROUND 1.0
#define IDLE_ROUND 2.0
#define LONGEST_QUIET 1.0
#define FIRST_NUDGE 0.02
#define QUICK_ROUND 0.3 /* while a change is due of which Slurm tells nobody */
#define GLANCE 0.2
#define POLL 0.02

/* The agent rests this many times as long as it has held the lock, or as Slurm's scheduler takes.
 */
#define REST 10

/* The share of a CPU that rounds may take, here and in the daemon; the seconds of it that can be
 * saved up; and the longest rest that a debt may cause, which is well within a lease. */
#define CPU_SHARE 0.06
#define SAVINGS 1.0
#define LONGEST_REST 3.0

static const slurmctld_lock_t all_locks = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK, .fed = READ_LOCK};
static const slurmctld_lock_t job_lock = {.job = WRITE_LOCK};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool running, stopping;
    double wanted, wanted_by; /* when to plan again, and at the latest; 0 if nothing has happened */
    atomic_bool served, hurried;
    atomic_long expected, planned, taken; /* first leases: given, seen by a round, and released */

    /* The thread's own. */
    pthread_t thread;
    struct sx_daemon_conn link;
    struct sx_helm_state state;
    double rested, next_round, nudge, nudge_gap, glanced, launch_rested;
    uint32_t cycles;
    double started;
    struct sx_token_bucket cpu;
    struct sx_lock_stats burden;
} agent = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

struct hold {
    double began, work;
};

static struct hold begin_hold(slurmctld_lock_t locks)
{
    lock_slurmctld(locks);
    return (struct hold){sx_clock_steady(), sx_clock_read(CLOCK_THREAD_CPUTIME_ID)};
}

/* Returns its length. */
static double end_hold(slurmctld_lock_t locks, struct hold hold)
{
    struct sx_lock_stats *burden = &agent.burden;
    double held = sx_clock_steady() - hold.began;

    burden->longest_work =
        fmax(burden->longest_work, sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - hold.work);
    unlock_slurmctld(locks);
    burden->held += held;
    burden->longest_hold = fmax(burden->longest_hold, held);
    burden->running = hold.began + held - agent.started;
    return held;
}

/* Returns the rest that it calls for. */
static double end_pass(struct hold hold)
{
    double rest = REST * end_hold(all_locks, hold);

    agent.rested = fmax(agent.rested, sx_clock_steady()) + rest;
    return rest;
}

/* Sets a course, or with a snapshot takes a survey. Returns the survey's number, or 0. */
static long pass(struct sx_course *course, struct sx_snapshot *snapshot)
{
    struct sx_course *old = NULL;
    long survey = 0;
    struct hold hold = begin_hold(all_locks);

    if (!snapshot)
        old = sx_helm_set(course);
    if (job_list)
        agent.state = sx_helm_pass(agent.served, snapshot, &survey);
    end_pass(hold);
    sx_course_destroy(old);
    return survey;
}

static struct sx_course *consult(void)
{
    struct sx_snapshot snapshot = {0};
    long survey = pass(NULL, &snapshot);
    json_object *request = survey ? sx_wire_request("snapshot") : NULL, *answer = NULL;
    struct sx_course *course = NULL;

    if (request) {
        snapshot.throttled = agent.hurried;
        snapshot.acting = agent.served || agent.state.steering;
        snapshot.lock_stats = agent.burden;
        sx_snapshot_write(&snapshot, request);
        answer = sx_daemon_conn_call(&agent.link, request, ANSWER_TIME);
    }
    if (answer)
        course = sx_course_create(&snapshot, survey, answer);
    json_object_put(answer);
    sx_snapshot_clear(&snapshot);
    return course;
}

static void pay(double seconds)
{
    double now = sx_clock_steady();

    agent.cpu.tokens =
        fmax(sx_token_bucket_refill(&agent.cpu, now) - seconds, -CPU_SHARE * LONGEST_REST);
    agent.hurried = agent.cpu.tokens < 0;
    agent.rested = fmax(agent.rested, now - agent.cpu.tokens / CPU_SHARE);
}

static double rest_after_scheduling(void)
{
    return REST * 1e-6 * slurmctld_diag_stats.schedule_cycle_last;
}

static void nudge_in(double seconds)
{
    agent.nudge_gap = seconds;
    agent.nudge = sx_clock_steady() + seconds;
}

static void play_round(void)
{
    double work = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);
    long expected = agent.expected;
    struct sx_course *course = sx_daemon_conn_open(&agent.link) ? consult() : NULL;
    double cost = course ? fmax(course->cost, 0) : 0;
    bool answered = course != NULL;

    if (course && course->passive) {
        sx_course_destroy(course);
        course = NULL;
    }

    bool changed = agent.served || course || agent.state.steering, freed = agent.state.freed;

    agent.served = course != NULL;
    if (changed)
        pass(course, NULL);
    agent.planned = expected;
    if (freed || agent.state.freed || agent.state.starting > 0)
        schedule(false);
    agent.state.freed = false;
    pay(cost + sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - work);
    nudge_in(fmax(FIRST_NUDGE, rest_after_scheduling()));
    agent.next_round =
        sx_clock_steady() + (agent.state.armed > 0 || agent.state.released ? QUICK_ROUND
                             : agent.state.steering || !answered           ? STEERING_ROUND
                                                                           : IDLE_ROUND);
}

static void launch(void)
{
    struct hold hold = begin_hold(all_locks);

    if (job_list)
        agent.state = sx_helm_launch(agent.served);
    agent.launch_rested = end_pass(hold) + sx_clock_steady();
    if (agent.state.yielded)
        agent.next_round = 0;
}

/* Between rounds. Slurm's scheduler does not run at once when a node has finished cleaning up, so
 * it is nudged, less and less often, while tasks are to start. Each of its cycles also erases the
 * held tasks' reason and start time; backfill does not count a cycle that finds no job. */
static void glance(void)
{
    uint32_t cycles =
        slurmctld_diag_stats.schedule_cycle_counter + slurmctld_diag_stats.bf_cycle_counter;
    bool starting = agent.state.starting > 0;

    if (starting || cycles != agent.cycles || sx_clock_steady() > agent.glanced + GLANCE) {
        struct hold hold = begin_hold(job_lock);

        agent.state = sx_helm_glance();
        end_hold(job_lock, hold);
        agent.glanced = sx_clock_steady();
    }
    agent.cycles = cycles;
    if (agent.state.overdue > 0 && sx_clock_steady() >= agent.launch_rested)
        launch();
    if (agent.state.starting > 0)
        schedule(false);
    else if (starting)
        agent.next_round = 0;
    nudge_in(starting ? fmax(1.4 * agent.nudge_gap, rest_after_scheduling()) : POLL);
}

static void *run(void *unused)
{
    sx_daemon_conn_init(&agent.link, "sched/sextant");
    pthread_mutex_lock(&agent.mutex);
    while (!agent.stopping) {
        double round = fmax(agent.wanted > 0 ? agent.wanted : agent.next_round, agent.rested);
        double nudge = agent.state.starting + agent.state.held + agent.state.armed > 0 ? agent.nudge
                                                                                       : INFINITY;
        double now = sx_clock_steady();

        /* slurmctld skips its last save if it finds a lock taken. */
        if (slurmctld_config.shutdown_time)
            round = nudge = now + GLANCE;
        if (now < fmin(round, nudge)) {
            sx_link_wait(&agent.changed, &agent.mutex, fmin(round, nudge));
            continue;
        }
        if (now >= round)
            agent.wanted = 0;
        pthread_mutex_unlock(&agent.mutex);
        if (now >= round)
            play_round();
        else
            glance();
        pthread_mutex_lock(&agent.mutex);
    }
    pthread_mutex_unlock(&agent.mutex);
    agent.served = false;

    bool steered = agent.state.steering;

    pass(NULL, NULL);
    if (steered)
        save_all_state(); /* now with no lease in it */
    sx_daemon_conn_close(&agent.link);
    return unused;
}

void sx_agent_start(void)
{
    agent.stopping = false;
    agent.started = sx_clock_steady();
    agent.burden = (struct sx_lock_stats){0};
    agent.cpu = sx_token_bucket_full(CPU_SHARE, SAVINGS, agent.started);
    agent.next_round = agent.started + 0.2;
    agent.running = sx_link_spawn(&agent.thread, run, "sextant-sched");
}

void sx_agent_stop(void)
{
    pthread_mutex_lock(&agent.mutex);
    agent.stopping = true;
    pthread_cond_signal(&agent.changed);
    pthread_mutex_unlock(&agent.mutex);
    if (agent.running)
        pthread_join(agent.thread, NULL);
    agent.running = false;
}

void sx_agent_wake(double quiet)
{
    double now = sx_clock_steady();

    pthread_mutex_lock(&agent.mutex);
    if (agent.wanted == 0)
        agent.wanted_by = now + LONGEST_QUIET;
    if (quiet == 0)
        agent.wanted_by = now;
    agent.wanted = fmin(now + quiet, agent.wanted_by);
    pthread_cond_signal(&agent.changed);
    pthread_mutex_unlock(&agent.mutex);
}

void sx_agent_expect_job(double quiet)
{
    agent.expected++;
    sx_agent_wake(quiet);
}

bool sx_agent_take_unplanned_jobs(void)
{
    long expected = agent.expected;

    return atomic_exchange(&agent.taken, expected) != expected && expected != agent.planned;
}

bool sx_agent_plans_promptly(void)
{
    return agent.served && !agent.hurried;
}
