#include "test.h"

#include "score/ahp.h"
#include "score/ahp_model.h"

TEST(a_consistent_matrix_gives_back_its_weights_and_an_inconsistency_is_found)
{
    uint64_t random = 1;

    for (int round = 0; round < 200; round++) {
        struct sx_ahp ahp = {.count = 4 + sx_random_below(&random, 6)};
        double truth[SX_AHP_MAX_ORDER] = {0}, sum = 0;

        for (int i = 0; i < ahp.count; i++)
            sum += truth[i] = 1 + 2 * sx_random_unit(&random);
        for (int i = 0; i < ahp.count; i++)
            for (int j = 0; j < ahp.count; j++)
                ahp.judgement[i][j] = truth[i] / truth[j];
        require(sx_ahp_solve(&ahp) == 0);
        assert_near(ahp.consistency_ratio, 0, 1e-9);
        for (int i = 0; i < ahp.count; i++)
            assert_near(ahp.weight[i], truth[i] / sum, 1e-9);

        int row = sx_random_below(&random, ahp.count - 1), column = ahp.count - 1;

        ahp.judgement[row][column] *= 9;
        ahp.judgement[column][row] /= 9;
        require(sx_ahp_solve(&ahp) == 0);
        assert_true(ahp.worst_row == row && ahp.worst_column == column &&
                    ahp.consistency_ratio > 0.01);
        assert_near(ahp.implied, truth[row] / truth[column], 1e-9);
    }
}

TEST(faulty_models_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"[s]\na/b=9\nb/c=9\nc/a=9", "inconsistent"},
        {"[s]\na/b=2\nb/c=2", "lacks the judgement 'a / c'"},
        {"[s]\na/b=12", "line 2: 'a/b' must be from 1/9 to 9"},
        {"[s]\na=1\nb/c=2", "both judgements and weights"},
        {"[s]\na=1\nA=2", "twice"},
        {"[s]\na=1\n[a]\ns=1", "member of itself"},
        {"[s]\na=1\n[b]\nc=1", "no group has [b]"},
        {"[s]\na=1\n[s: gpu]\na=1", "cpu or io"},
        {"# nothing\n", "no weights"},
    };
    static struct sx_ahp_model model;

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_error err = {""};

        if (sx_ahp_model_parse(&model, cases[i][0], &err) == 0 || !strstr(err.text, cases[i][1]))
            fail_msg("case %d gave '%s'", i, err.text);
    }
}
