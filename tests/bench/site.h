#ifndef SEXTANT_BENCH_SITE_H
#define SEXTANT_BENCH_SITE_H

#include "common/error.h"
#include "job/run.h"
#include "proto/auth.h"

/* For benchmarks that play slurmctld's plugins to a daemon, which make_history of
 * contrib/benchmarks/history.sh has given its database. SEXTANT_CONF tells where it is. */

enum {
    NODES = 5000,
    TYPES = 60,
    KINDS = 30000,
    ENDS_PER_S = 50,
};

extern struct sx_config config;
extern pid_t daemon_pid;
extern int64_t first_id; /* above those of the history, and of earlier benchmarks */

void open_site(const char *pid);
_Noreturn void die(const struct sx_error *err);

int connect_local(void);

/* Frees the request. The caller owns the answer. */
json_object *call(int fd, json_object *request);

double daemon_cpu_s(void);
double daemon_peak_mib(void);

struct node_names {
    char node[16], type[64];
};
struct node_names names_of(int node);

/* The run of this number, drawn as the history's were. Its text lasts as long as names. */
struct sx_run run_of(int number, struct node_names *names);

void add_report(json_object *reports, const struct sx_run *run);
json_object *usage_of(const struct sx_run *run, uint64_t seed);

/* Gives each answer to take, unless that is NULL. Returns the number of profiles that came. */
int poll_advice(int fd, bool resync, void (*take)(const json_object *answer));

#endif
