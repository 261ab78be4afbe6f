#ifndef SEXTANT_TEST_PREDICT_FIXTURE_H
#define SEXTANT_TEST_PREDICT_FIXTURE_H

#include "predict/model.h"
#include "test.h"

/* A model with three node types, and two nodes of each: node n is of type n % TYPES. */
enum {
    FAST,
    SLOW,
    MID,
    TYPES,
    NODES = 2 * TYPES,
    TASKS = 24
};

extern struct sx_model *model;
extern uint64_t random_state;
extern double now;
extern const struct sx_fallback fallback;
extern const double unlike_speeds[TYPES], like_speeds[TYPES]; /* slowdowns against FAST */

/* Each test begins with this. */
void reset_model(int seed);

/* A task of a kind that has one variant; and of a variant of kind 1. */
struct sx_features task_of(int kind, int array_id, int index, double size);
struct sx_features variant_of(int variant, int array_id, int index, double size);

/* With log-normal noise. On the SLOW type it takes three times the seconds. */
void observe(struct sx_features features, int type, double seconds, double noise, const char *node);

/* As the daemon observes it: the start is known only to the second. Moves `now` on. */
void observe_rounded(struct sx_features features, int node, double seconds);

double median(struct sx_features features, int type);

void assert_nodes_usual(void);

/* The tolerance is a share of each type's slowdown. Also checks that the nodes are usual. */
void assert_speeds(const double *slowdowns, double tolerance);

#endif
