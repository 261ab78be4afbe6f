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

/* Defines a test, which main.c runs. set_up and tear_down are cmocka's fixtures, or NULL. */
#define TEST(name) TEST_WITH(name, NULL, NULL)
#define TEST_WITH(name, set_up, tear_down)                                                         \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        test_add((struct CMUnitTest)cmocka_unit_test_setup_teardown(name, set_up, tear_down));     \
    }                                                                                              \
    static void name(void **state __attribute__((unused)))

void test_add(struct CMUnitTest test);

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
