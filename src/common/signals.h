#ifndef SEXTANT_COMMON_SIGNALS_H
#define SEXTANT_COMMON_SIGNALS_H

#include <signal.h>

/* A descriptor from which the main thread, and only it, reads these signals, as from signalfd(2).
 * It never blocks, and serves a forked child too. Call it from the main thread. The caller owns the
 * result; -1 with errno on failure. */
int sx_signals_catch(const sigset_t *signals);

#endif
