#include "test.h"

enum {
    MAX_TESTS = 500
};

static struct CMUnitTest tests[MAX_TESTS];
static size_t count;

void test_add(struct CMUnitTest test)
{
    if (count == MAX_TESTS)
        abort();
    tests[count++] = test;
}

/* An argument runs only the tests whose names match it, with * as a wildcard. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, count, NULL, NULL) != 0;
}
