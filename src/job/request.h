#ifndef SEXTANT_JOB_REQUEST_H
#define SEXTANT_JOB_REQUEST_H

#include "common/fields.h"
#include "job/input_sizes.h"
#include "job/resources.h"

/* What a job is advised for. */
enum sx_aim {
    SX_AIM_SOONEST,
    SX_AIM_CHEAPEST,
};

/* What a job asks Slurm for. As in its resources, a number that is not given is NaN. Such a text
 * is empty. The record does not own its text. */
struct sx_job_request {
    struct sx_resources resources;
    const char *partitions, *constraint, *prefer, *gpu_model;
    const char *nodelist, *excluded; /* host lists; only a script's request has them */
    const char *indexes;             /* as --array has them */
    double task_cpus;
    double signal_lead_s;                /* how long before its limit --signal is sent */
    double min_time_s;                   /* --time-min */
    double max_time_s, max_memory_bytes; /* the highest limits that Slurm would grant */
    double deadline_s;                   /* --sextant-deadline */
    double input_bytes;                  /* of its largest input */
    double burst;      /* jobs of its kind that the user has just submitted, with this one */
    int64_t work_hash; /* see struct sx_kind */
    bool reads_counts; /* see sx_script_reads_counts() */
    int64_t form;      /* see struct sx_kind */
    bool dependent;
    bool opaque;     /* its script does not tell its work; see struct sx_kind */
    bool restricted; /* other options, or the user's rights, may keep it off some nodes */
    bool partial;    /* only its resources are known */
};

/* A request in which nothing is given. */
struct sx_job_request sx_job_request_empty(void);

/* To and from a message. The object may be NULL. What is read points into it, and has its counts in
 * range. */
void sx_job_request_write(const struct sx_job_request *request, json_object *object);
struct sx_job_request sx_job_request_read(const json_object *object);

/* Sets the nodes, which may be NaN, and the CPUs. Returns the tasks, cut to the maximum. */
int sx_job_request_set_layout(struct sx_job_request *request, double nodes, double tasks,
                              double task_cpus);

/* The size of the largest input among the job's tasks, or NaN. */
double sx_job_request_largest_input(const struct sx_job_request *request,
                                    const struct sx_input_sizes *sizes);

/* Reads generic resources, such as gpu:2 or gres/gpu:a100=2, into the request. The name of the GPU
 * model is written to the buffer. False if the text asks for anything but GPUs. */
bool sx_job_request_parse_gres(struct sx_job_request *request, const char *text, char *buffer,
                               size_t size);

/* Whether a script shows that it would use more CPUs than one, if it had them. */
bool sx_script_reads_counts(const char *script);

/* The characters that make a constraint more than a list of features that are all required. */
#define SX_CONSTRAINT_OPERATORS "|[]()*"
bool sx_constraint_is_plain(const char *constraint);

#endif
