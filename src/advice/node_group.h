#ifndef SEXTANT_ADVICE_NODE_GROUP_H
#define SEXTANT_ADVICE_NODE_GROUP_H

#include <stdint.h>

#include "common/fields.h"
#include "common/token.h"

/* Where a job could run, and what it asks for. */

enum {
    SX_MAX_NODE_GROUPS = 128
};

/* The nodes of one type that Slurm describes alike. Its counts leave out nodes that are down. */
struct sx_node_group {
    int64_t type; /* a hash of the type's name */
    const char *label;
    const char *node, *slurm_type; /* one of them, and what sx_slurm_type_id() says of it */
    const char *features, *partitions, *gres; /* lists with commas */
    int nodes, cpus, threads, gpus;
    double memory_bytes; /* of a node, or NaN where Slurm does not allot it */
    double price;        /* of a node for an hour, or NaN */

    int free_cpus; /* on the emptiest node */
    double free_bytes;
    int free_gpus;
    int idle_nodes, total_free_cpus; /* of all together */
    int reserved_nodes; /* that a reservation may keep jobs off, or that are powered down */
    /* Seconds until the first job ends, until the first node is empty, and until the queue that
     * may use these nodes has been served. */
    double next_free_s, next_idle_s, queue_wait_s;
};

/* A job's request. Text is empty, and a figure NaN, where it does not say. */
struct sx_job_request {
    const char *partitions, *constraint;
    const char *gpu_model;
    int nodes, cpus; /* cpus is for the whole job; nodes is 0 if Slurm may choose */
    int gpus;        /* on each node */
    bool exclusive;
    double memory; /* on each node */
    double limit, deadline_s;
    double input_bytes; /* of its largest input */

    const char *indexes; /* as --array has them */
    bool dependent;
    bool opaque;     /* its script does not tell its work; see struct sx_kind */
    bool restricted; /* other options, or the user's rights, may keep it off some of the berths */
    bool partial;    /* only its size and its limits are known, so no option is named */
    int burst;       /* jobs of its kind that the user has just submitted, with this one; or 0 */
    int task_cpus;
    int memory_per;                      /* an enum sx_memory_per */
    int signal_lead_s;                   /* the seconds of --signal */
    double min_time_s;                   /* --time-min */
    double max_time_s, max_memory_bytes; /* that Slurm would grant */
};

extern const struct sx_field sx_node_group_fields[], sx_job_request_fields[];

/* Whether a constraint only joins features with &. */
bool sx_constraint_is_plain(const char *constraint);

/* Reads a request for generic resources, such as gpu:2 or gres/gpu:a100=2, into the wish. The
 * model's name is written to the buffer. False if it asks for anything but GPUs. */
bool sx_job_request_parse_gres(struct sx_job_request *request, const char *text, char *buffer,
                               size_t size);

/* What the job's memory option is multiplied by on a node; 0 if that is unknown. */
int sx_job_request_memory_units(const struct sx_job_request *request);

/* The nodes that the job would take there, or 0 if it cannot run there. A constraint with brackets
 * or counts is met by any of its features. */
int sx_node_group_nodes_for(const struct sx_node_group *group,
                            const struct sx_job_request *request);

/* These are for a job that can run there: its wait in seconds, and its price for an hour. */
double sx_node_group_wait_s(const struct sx_node_group *group,
                            const struct sx_job_request *request);
double sx_node_group_hourly_price(const struct sx_node_group *group,
                                  const struct sx_job_request *request);

#endif
