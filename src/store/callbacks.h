#ifndef SEXTANT_STORE_CALLBACKS_H
#define SEXTANT_STORE_CALLBACKS_H

#include "job/storage.h"

/* The store, as an engine's storage. */
extern const struct sx_storage sx_store_callbacks;

#endif
