#include "replay/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MIN_JOBS 100
#define MIN_PLANNED_SHARE 0.10
#define MIN_UNKNOWN_SHARE 0.25
#define MIN_GAIN 0.05
#define MIN_FREED_SHARE 0.05
#define MAX_KILLED_SHARE 0.02
#define MIN_ACCURACY_GAP 0.01

__attribute__((format(printf, 2, 3))) static void say(struct sx_verdict *verdict,
                                                      const char *format, ...)
{
    size_t used = strlen(verdict->text);
    va_list args;

    va_start(args, format);
    vsnprintf(verdict->text + used, sizeof(verdict->text) - used, format, args);
    va_end(args);
}

static double larger_share(const struct sx_work_share *work)
{
    return fmax(work->job_share, work->cpu_share);
}

static enum sx_verdict_level judge_planning(const struct sx_replay_gain *gain)
{
    if (larger_share(&gain->planned) >= MIN_PLANNED_SHARE) {
        if (gain->simulated == 0)
            return SX_VERDICT_UNKNOWN;
        if (fmax(gain->by_history, gain->by_sizes) >= MIN_GAIN)
            return gain->by_history >= MIN_GAIN ? SX_VERDICT_GAIN : SX_VERDICT_POSSIBLE;
    }
    return larger_share(&gain->unknown) >= MIN_UNKNOWN_SHARE ? SX_VERDICT_UNKNOWN
                                                             : SX_VERDICT_LITTLE;
}

static void say_planning(struct sx_verdict *verdict, const struct sx_replay_gain *gain,
                         bool advice_helps)
{
    static const char *const headlines[] = {
        [SX_VERDICT_UNKNOWN] = "This log cannot tell what planning would gain here.",
        [SX_VERDICT_LITTLE] = "Sextant would gain little here.",
        [SX_VERDICT_POSSIBLE] = "Sextant may gain here, if the sizes of inputs foretell run times.",
        [SX_VERDICT_GAIN] = "Sextant would probably gain here."};

    say(verdict, "%s It would have planned %.0f%% of the jobs, with %.0f%% of the CPU time",
        verdict->planning == SX_VERDICT_LITTLE && advice_helps
            ? "Sextant would gain little here from planning."
            : headlines[verdict->planning],
        100 * gain->planned.job_share, 100 * fmax(gain->planned.cpu_share, 0));
    if (larger_share(&gain->unknown) >= MIN_PLANNED_SHARE)
        say(verdict, ", and perhaps another %.0f%% of the jobs, with %.0f%%",
            100 * gain->unknown.job_share, 100 * fmax(gain->unknown.cpu_share, 0));
    say(verdict, ".");
    if (verdict->planning == SX_VERDICT_GAIN)
        say(verdict, " Their pipelines would end an estimated %.0f%% sooner.",
            100 * gain->by_history);
    else if (verdict->planning == SX_VERDICT_POSSIBLE)
        say(verdict, " Their pipelines would then end an estimated %.0f%% sooner.",
            100 * gain->by_sizes);
    else if (gain->simulated > 0 && larger_share(&gain->planned) >= MIN_PLANNED_SHARE)
        say(verdict, " By the simulator's estimate, that saves their pipelines under %.0f%%%s.",
            100 * MIN_GAIN, gain->speed_ratio > 1 ? "" : ", if all nodes are equally fast");
    if (gain->by_history <= -MIN_GAIN)
        say(verdict,
            " By history alone, its plans would end an estimated %.0f%% later than stock Slurm's.",
            -100 * gain->by_history);
}

struct sx_verdict sx_verdict_of(const struct sx_replay_summary *summary,
                                const struct sx_replay_gain *gain)
{
    const struct sx_advice_outcome *advice = &summary->time_advice;
    double lead =
        summary->runtime[SX_BY_SEXTANT].accuracy - summary->runtime[SX_BY_LAST_THREE].accuracy;
    bool kills = advice->killed_share > MAX_KILLED_SHARE;
    bool helps = advice->freed_share >= MIN_FREED_SHARE && !kills;
    struct sx_verdict verdict = {.planning = SX_VERDICT_UNKNOWN};

    if (summary->counted < MIN_JOBS) {
        say(&verdict,
            "This log cannot tell what Sextant would gain: it takes %d jobs that count, and has "
            "%.0f. Replay all users over a longer time, as with -a -S now-90days.",
            MIN_JOBS, summary->counted);
        return verdict;
    }
    verdict.planning = judge_planning(gain);
    say_planning(&verdict, gain, helps);
    if (kills)
        say(&verdict,
            " Its advice on time limits is not safe here: it would have killed %.1f%% of the jobs "
            "that it told to lower theirs.",
            100 * advice->killed_share);
    else if (helps)
        say(&verdict,
            " Its advice on time limits would have freed %.0f%% of the CPU time that was asked "
            "for.",
            100 * advice->freed_share);
    else
        say(&verdict, " Its advice on time limits would have freed little.");
    if (!isnan(lead))
        say(&verdict, " It predicts run times %s the median of the last three like jobs.",
            lead >= MIN_ACCURACY_GAP   ? "better than"
            : lead > -MIN_ACCURACY_GAP ? "about as well as"
                                       : "worse than");
    return verdict;
}
