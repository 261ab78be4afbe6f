#include "acct/sweep.h"

#include <math.h>

#define LAG_S 5.0 /* leaves time for the plugin's own report, which knows more */
#define MIN_GAP_S 5.0
#define MAX_GAP_S 300.0
#define FIRST_WINDOW_S 3600.0
#define MIN_WINDOW_S 60.0
#define MAX_WINDOW_S 86400.0
#define CONFIRMATION_S 600.0

enum {
    CONFIRMATIONS = 3,
    WINDOW_JOBS = 20000, /* windows grow and shrink to hold about so many */
};

static void set_window(struct sx_sweep *sweep, double from, double window_s)
{
    sweep->window_s = fmin(fmax(window_s, MIN_WINDOW_S), MAX_WINDOW_S);
    sweep->from = from < sweep->until ? from : 0;
    sweep->to = fmin(from + sweep->window_s, sweep->until);
}

/* A sweep waits for a message from slurmctld, which gives the nodes' types, and shows that it can
 * send slurmdbd its queued records. Sweeps are frequent after a start or an outage. */
void sx_sweep_begin(struct sx_sweep *sweep, const struct sx_sweep_input *input)
{
    bool rewound = input->mark < sweep->mark;

    if (input->reports_may_be_lost || rewound) {
        sweep->gap_s = 0;
        sweep->due = fmin(sweep->due, input->now + MIN_GAP_S);
    }
    if (rewound)
        sweep->candidate = 0;
    sweep->mark = input->mark;
    if (input->now < sweep->due || input->last_contact <= sweep->began ||
        (!input->knows_nodes && input->now < input->listening_since + 2 * MIN_GAP_S))
        return;
    sweep->began = input->now;
    sweep->until = input->now - LAG_S;
    set_window(sweep, fmax(input->mark, input->cutoff), FIRST_WINDOW_S);
}

/* Records reach slurmdbd late after it was down. So the mark moves only to where a sweep ended a
 * good while ago, and that later sweeps have covered again. */
static double end_sweep(struct sx_sweep *sweep, double now)
{
    double mark = sweep->candidate;

    sweep->gap_s = fmin(fmax(2 * sweep->gap_s, MIN_GAP_S), MAX_GAP_S);
    sweep->due = now + sweep->gap_s;
    if (mark > 0 &&
        (++sweep->confirmations < CONFIRMATIONS || sweep->began < mark + CONFIRMATION_S))
        return 0;
    sweep->candidate = sweep->until;
    sweep->confirmations = 0;
    return mark;
}

double sx_sweep_advance(struct sx_sweep *sweep, int jobs, double now)
{
    double factor = jobs < 0 || jobs > WINDOW_JOBS ? 0.5 : jobs < WINDOW_JOBS / 4 ? 2 : 1;

    set_window(sweep, jobs < 0 ? sweep->from : sweep->to, factor * sweep->window_s);
    return sweep->from > 0 ? 0 : end_sweep(sweep, now);
}
