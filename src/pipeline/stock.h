#ifndef SEXTANT_STOCK_H
#define SEXTANT_STOCK_H

#include "pipeline/outlook.h"

/* When the pipeline would end under stock Slurm, if every task took its mean time: tasks start in
 * the order of their ids and indexes, each on the node of least weight that has room. hosts are the
 * snapshot's. NaN means ENOMEM. */
double sx_stock_makespan(const struct sx_outlook *outlook, const struct sx_host *hosts);

#endif
