#include "sextantd/daemon.h"

const struct sx_part sx_advice_part = {0};
