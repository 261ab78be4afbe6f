#ifndef SEXTANT_SEXTANTD_PIPELINE_LOOKUP_H
#define SEXTANT_SEXTANTD_PIPELINE_LOOKUP_H

#include "sextantd/rpc_pipeline.h"

#define sx_pipeline_lookup_open(lookup, rpc) sx_rpc_find_pipeline(rpc, lookup)
#define sx_pipeline_lookup_await_snapshot sx_rpc_await_snapshot

#endif
