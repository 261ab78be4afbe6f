#ifndef SEXTANT_TEST_H
#define SEXTANT_TEST_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/array.h"
#include "common/error.h"
#include "common/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike cmocka's own, these tell the analyser that a failure does not return. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        double value_ = (value), expected_ = (expected);                                           \
        if (!(fabs(value_ - expected_) <= (tolerance)))                                            \
            fail_msg("%s is %.10g, and not %.10g", #value, value_, expected_);                     \
    } while (0)

#endif
