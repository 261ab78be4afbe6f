#ifndef SEXTANT_COMMON_RANDOM_H
#define SEXTANT_COMMON_RANDOM_H

#include <math.h>
#include <stdint.h>

/* Seeded random numbers that are the same on every machine (SplitMix64). Not for secrets. */

static inline uint64_t sx_random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;

    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* The seed of a seed's numbered substream, so that threads need share no state. */
static inline uint64_t sx_random_stream(uint64_t seed, uint64_t number)
{
    uint64_t state = sx_random_next(&seed) ^ number;

    return sx_random_next(&state);
}

/* Strictly between 0 and 1. */
static inline double sx_random_unit(uint64_t *state)
{
    return ((double)(sx_random_next(state) >> 12) + 0.5) * 0x1p-52;
}

/* From 0 to bound - 1. */
static inline int sx_random_below(uint64_t *state, int bound)
{
    return (int)(((sx_random_next(state) >> 32) * (uint64_t)bound) >> 32);
}

static inline double sx_random_normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(sx_random_unit(state)));

    return radius * cos(2 * M_PI * sx_random_unit(state));
}

#endif
