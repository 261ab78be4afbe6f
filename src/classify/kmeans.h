#ifndef SEXTANT_CLASSIFY_KMEANS_H
#define SEXTANT_CLASSIFY_KMEANS_H

#include "job/class.h"

/* Tells CPU-bound jobs from I/O-bound ones by K-means on two ratios to their busy CPU time. */

struct sx_kmeans_point {
    double idle, iowait;
};

struct sx_kmeans_clusters {
    struct sx_kmeans_point centre[SX_JOB_CLASS_IO + 1]; /* by class */
    struct sx_kmeans_point
        scale; /* the points' standard deviations, in which distances are measured */
};

/* Lloyd's algorithm with two centres, from the points of least and most I/O wait. There must be
 * points that differ in both ratios. */
struct sx_kmeans_clusters sx_kmeans(const struct sx_kmeans_point *points, int count);

/* The clusters of the eight jobs that the paper on AHP scoring publishes. They are fixed, so that a
 * job's class does not depend on which other jobs it is listed with. */
const struct sx_kmeans_clusters *sx_kmeans_reference(void);

/* The nearer centre. A ratio beyond the I/O centre's counts as that centre's: a job that idles a
 * great deal, and does not wait for I/O, is not I/O-bound. */
enum sx_job_class sx_kmeans_class(const struct sx_kmeans_clusters *clusters,
                                  struct sx_kmeans_point point);

/* The point of a job that was idle, and waited for I/O, for these shares of its time. */
struct sx_kmeans_point sx_kmeans_ratios(double idle, double io_wait);

#endif
