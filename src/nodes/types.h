#include "job/node_type.h"
