#include "sextantd/daemon.h"

const struct sx_part sx_balance_part = {0};
