#ifndef SEXTANT_PLAN_NOISE_H
#define SEXTANT_PLAN_NOISE_H

#include <stdint.h>

#include "plan/kernel.h"
#include "plan/problem.h"

/* Draws the factors by which run times differ from their means. Read-only once created. */
struct sx_noise;

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_noise *sx_noise_create(const struct sx_problem *problem, enum sx_kernel kernel);
void sx_noise_destroy(struct sx_noise *noise);

/* Whether every factor is 1. */
bool sx_noise_is_zero(const struct sx_noise *noise);

/* Fills factor[task][width] with independent draws. */
void sx_noise_draw(const struct sx_noise *noise, uint64_t seed, int width, float *factor);

/* Multiplies factor[task][width] by the errors that whole stages share. */
void sx_noise_add_stage_error(const struct sx_noise *noise, uint64_t seed, int width,
                              float *factor);

/* The time that a task still needs, having run for elapsed seconds. mean and *cv describe its
 * whole run; *cv is replaced by that of the remainder. */
double sx_noise_remaining(enum sx_noise_model model, double mean, double elapsed, double *cv);

#endif
