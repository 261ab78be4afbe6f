#ifndef SEXTANT_BERTH_H
#define SEXTANT_BERTH_H

#include <stdint.h>

#include "common/record.h"

/* Where a job could run, and what it asks for. */

enum {
    SX_MOST_BERTHS = 128
};

/* The nodes of one type that Slurm describes alike. Its counts leave out nodes that are down. */
struct sx_berth {
    int64_t type; /* a hash of the type's name */
    const char *label;
    const char *node, *described; /* one of them, and what sx_describe_type() says of it */
    const char *features, *partitions, *gres; /* lists with commas */
    int nodes, cpus, threads, gpus;
    double memory; /* of a node, or NaN where Slurm does not allot it */
    double price;  /* of a node for an hour, or NaN */

    int free_cpus; /* on the emptiest node */
    double free_memory;
    int free_gpus;
    int idle_nodes, spare_cpus; /* of all together */
    int reserved_nodes;         /* that a reservation may keep jobs off, or that are powered down */
    /* Seconds until the first job ends, until the first node is empty, and until the queue that
     * may use these nodes has been served. */
    double turn, drain, backlog;
};

/* A job's request. Text is empty, and a figure NaN, where it does not say. */
struct sx_wish {
    const char *partitions, *constraint;
    const char *gpu_model;
    int nodes, cpus; /* cpus is for the whole job; nodes is 0 if Slurm may choose */
    int gpus;        /* on each node */
    bool exclusive;
    double memory; /* on each node */
    double limit, deadline;
    double size; /* of its largest input */

    const char *indexes; /* as --array has them */
    bool dependent;
    bool opaque;     /* its script does not tell its work; see struct sx_kind */
    bool restricted; /* other options, or the user's rights, may keep it off some of the berths */
    bool partial;    /* only its size and its limits are known, so no option is named */
    int burst;       /* jobs of its kind that the user has just submitted, with this one; or 0 */
    int task_cpus;
    int memory_per;                /* an enum sx_memory_per */
    int signal_lead;               /* the seconds of --signal */
    double least_time;             /* --time-min */
    double most_time, most_memory; /* that Slurm would grant */
};

extern const struct sx_field sx_berth_fields[], sx_wish_fields[];

/* Steps through a list whose items any of the separators part. False at its end. */
struct sx_item {
    const char *text;
    int length;
};
bool sx_item_next(const char **list, const char *separators, struct sx_item *item);

/* Whether a list with commas holds the item. */
bool sx_item_is_in(struct sx_item item, const char *list);

/* Whether a constraint only joins features with &. */
bool sx_constraint_is_plain(const char *constraint);

/* Reads a request for generic resources, such as gpu:2 or gres/gpu:a100=2, into the wish. The
 * model's name is written to the buffer. False if it asks for anything but GPUs. */
bool sx_wish_take_gres(struct sx_wish *wish, const char *text, char *buffer, size_t size);

/* What the job's memory option is multiplied by on a node; 0 if that is unknown. */
int sx_wish_memory_units(const struct sx_wish *wish);

/* The nodes that the job would take there, or 0 if it cannot run there. A constraint with brackets
 * or counts is met by any of its features. */
int sx_berth_nodes_for(const struct sx_berth *berth, const struct sx_wish *wish);

/* These are for a job that can run there: its wait in seconds, and its price for an hour. */
double sx_berth_wait(const struct sx_berth *berth, const struct sx_wish *wish);
double sx_berth_rate(const struct sx_berth *berth, const struct sx_wish *wish);

#endif
