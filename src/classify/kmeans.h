#ifndef SEXTANT_CLASSIFY_KMEANS_H
#define SEXTANT_CLASSIFY_KMEANS_H

#include "job/class.h"

/* Tells CPU-bound jobs from I/O-bound ones by K-means, with two centres and standardised axes. The
 * training set is the eight jobs that the paper on AHP scoring publishes. It is fixed, so that a
 * job's class does not depend on which other jobs it is listed with. */

/* A job's idle time and I/O wait, as ratios to its busy CPU time. Either may be NaN. */
struct sx_kmeans_point {
    double idle, iowait;
};

/* The point of a job that was idle, and waited for I/O, for these shares of its time. */
struct sx_kmeans_point sx_kmeans_ratios(double idle, double io_wait);

/* For sx_classify(): the nearer centre. A ratio beyond the I/O centre's counts as that centre's, as
 * a job that idles a great deal, and does not wait for I/O, is not I/O-bound. */
enum sx_job_class sx_kmeans_class(struct sx_kmeans_point point);

#endif
