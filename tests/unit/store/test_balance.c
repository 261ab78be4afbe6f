#include "fixture.h"

#include <stdio.h>

#include "store/balance.h"

static struct sx_balance_row stored_session(struct sx_store *store, int round, double seen)
{
    struct sx_balance_row row = {.uid = 1000,
                                 .weight = 60,
                                 .seen = seen,
                                 .worker = {.job = 7,
                                            .key = 3,
                                            .command = 5,
                                            .round = round,
                                            .items = 9,
                                            .workers = 2,
                                            .node = ""}};

    assert_int_equal(sx_store_balance.insert(store, &row, 150, NULL), 1);
    assert_int_equal(sx_store_balance.find(store, &row, NULL), 1);
    return row;
}

static int append_list(void *stored, void *text)
{
    const struct sx_balance_row *row = stored;

    snprintf((char *)text + strlen(text), 20, "%d%s", row->state, row->list);
    return 0;
}

STORE_TEST(a_balance_session_is_found_by_its_round_or_as_the_latest)
{
    struct sx_balance_row first = stored_session(*state, 0, 100),
                          second = stored_session(*state, 1, 200);
    struct sx_balance_row latest = {.uid = -1, .worker = {.job = 7, .round = -1}}, other = latest;

    assert_int_not_equal(first.session, second.session);
    assert_int_equal(sx_store_balance.find(*state, &latest, NULL), 1);
    assert_int_equal(latest.session, second.session);
    assert_int_equal(latest.worker.items, 9);
    other.uid = 1001;
    assert_int_equal(sx_store_balance.find(*state, &other, NULL), 0);

    second.worker.round = 2;
    assert_int_equal(sx_store_balance.insert(*state, &second, 150, NULL), 0); /* over the weight */
    assert_int_equal(sx_store_balance_purge(*state, 150, NULL), 1);
    assert_int_equal(sx_store_balance.find(*state, &first, NULL), 0);
}

STORE_TEST(a_complete_balance_session_keeps_its_workers_and_drops_its_lists)
{
    struct sx_balance_row worker = stored_session(*state, 0, 100);
    struct sx_balance_row done = {.session = worker.session, .state = 3, .list = "[0,1]"};
    char text[100] = "";

    worker.state = 1;
    worker.list = "[2]";
    require(sx_store_balance.save_worker(*state, &worker, &done, 1, NULL) >= 0);
    sx_store_balance.read(*state, worker.session, append_list, append_list, text, NULL);
    assert_string_equal(text, "3[0,1]1[2]");
    assert_near(sx_store_balance.usual_s_per_size(*state, &worker), 0, 0);

    worker.complete = true;
    worker.usual_s_per_size = 0.5;
    require(sx_store_balance.save_worker(*state, &worker, NULL, 0, NULL) >= 0);
    *text = '\0';
    sx_store_balance.read(*state, worker.session, append_list, append_list, text, NULL);
    assert_string_equal(text, "1[2]");
    assert_near(sx_store_balance.usual_s_per_size(*state, &worker), 0.5, 0);
}
