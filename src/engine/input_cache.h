#ifndef SEXTANT_ENGINE_INPUT_CACHE_H
#define SEXTANT_ENGINE_INPUT_CACHE_H

/* The decoded sizes behind sx_engine_input_sizes(). */

struct sx_engine;

/* Drops those that the storage has, and that nothing has asked for since the last sweep. */
void sx_input_cache_sweep(struct sx_engine *engine);

void sx_input_cache_clear(struct sx_engine *engine);

#endif
