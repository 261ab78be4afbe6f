#include "sextantd/daemon.h"

const struct sx_part sx_gains_part = {0};
