#ifndef SEXTANT_ENGINE_PARTITION_SIZES_H
#define SEXTANT_ENGINE_PARTITION_SIZES_H

struct sx_engine;

/* Tells the model of waits the CPUs and GPUs of the latest snapshot's partitions, without nodes
 * that are down, and how many of them other jobs than the partition's have. Returns 0, or -1
 * (ENOMEM). */
int sx_partition_sizes_update(struct sx_engine *engine);

#endif
