#include "sextantd/daemon.h"

const struct sx_part sx_usage_part = {0};
