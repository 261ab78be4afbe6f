#ifndef SEXTANT_JOB_EVIDENCE_LEVEL_H
#define SEXTANT_JOB_EVIDENCE_LEVEL_H

/* The nearest runs that a prediction rests on. */
enum sx_evidence_level {
    SX_EVIDENCE_NONE,    /* other users' */
    SX_EVIDENCE_USER,    /* its user's other jobs' */
    SX_EVIDENCE_SIMILAR, /* those of its kind or its name */
    SX_EVIDENCE_EXACT,   /* those of the very same work */
};

#endif
