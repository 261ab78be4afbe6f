#ifndef SEXTANT_JOB_CLASS_H
#define SEXTANT_JOB_CLASS_H

/* What limits a job's speed. */
enum sx_job_class {
    SX_JOB_CLASS_UNKNOWN,
    SX_JOB_CLASS_CPU,
    SX_JOB_CLASS_IO,
    SX_JOB_CLASS_MIXED,
    SX_JOB_CLASS_GPU,
    SX_JOB_CLASS_IDLE, /* it does next to nothing, so no node makes it quicker */
    SX_JOB_CLASS_COUNT
};

/* By class: its name in JSON and the database, and its label for people. NULL for the unknown. */
extern const char *const sx_job_class_names[SX_JOB_CLASS_COUNT];
extern const char *const sx_job_class_labels[SX_JOB_CLASS_COUNT];

/* Reads a name. Anything else, and NULL, is SX_JOB_CLASS_UNKNOWN. */
enum sx_job_class sx_job_class_parse(const char *name);

#endif
