#include <stdlib.h>
#define T(name, value) ({static double v_; static int s_; if (!s_) { s_ = 1; v_ = getenv("T_" name) ? atof(getenv("T_" name)) : (value);} v_;})
