#include "test.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "proto/wire.h"

static int ends[2];
static struct sx_error err;

static int open_pair(void **state)
{
    (void)state;
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
}

static int close_pair(void **state)
{
    (void)state;
    close(ends[0]);
    close(ends[1]);
    return 0;
}

static double much_later(void)
{
    return sx_clock_steady() + 60;
}

TEST_WITH(a_message_is_its_length_high_byte_first_and_its_text, open_pair, close_pair)
{
    json_object *message = sx_wire_error(&(struct sx_error){"no"});
    char bytes[32];

    assert_int_equal(sx_wire_send(ends[0], message, much_later(), &err), 0);
    assert_int_equal(read(ends[1], bytes, sizeof(bytes)), 18);
    assert_memory_equal(bytes, "\0\0\0\16{\"error\":\"no\"}", 18);
    json_object_put(message);
}

TEST_WITH(a_frame_is_read_whole_wherever_it_is_split, open_pair, close_pair)
{
    static const char bytes[] = "\0\0\0\7{\"a\":1}";
    const size_t size = sizeof(bytes) - 1;

    for (size_t split = 0; split < size; split++) {
        struct sx_wire_frame frame = {0};

        assert_int_equal(write(ends[0], bytes, split), split);
        assert_int_equal(sx_wire_frame_read_header(&frame, ends[1], 7, &err), split < 4 ? -1 : 0);
        if (split >= 4)
            assert_int_equal(sx_wire_frame_read_text(&frame, ends[1], &err), -1);
        assert_int_equal(errno, EAGAIN);
        assert_int_equal(write(ends[0], bytes + split, size - split), size - split);
        assert_int_equal(sx_wire_frame_read_header(&frame, ends[1], 7, &err), 0);
        assert_int_equal(sx_wire_frame_read_text(&frame, ends[1], &err), 0);
        assert_string_equal(frame.text, "{\"a\":1}");
        sx_wire_frame_clear(&frame);
    }
}

TEST_WITH(frames_larger_than_the_socket_buffer_arrive_intact, open_pair, close_pair)
{
    static char text[1 << 20];
    uint64_t random = 1;
    int blocked = 0;

    for (int round = 0; round < 10; round++) {
        struct sx_wire_frame out = {0}, in = {0};
        int length = sx_random_below(&random, sizeof(text));

        for (int i = 0; i < length; i++)
            text[i] = (char)(1 + sx_random_below(&random, 255));
        text[length] = '\0';

        json_object *sent = sx_wire_request(text);

        assert_int_equal(sx_wire_frame_encode(&out, sent, &err), 0);
        do {
            blocked += sx_wire_frame_write(&out, ends[0], &err) < 0;
            assert_int_equal(sx_wire_frame_read_header(&in, ends[1], SIZE_MAX, &err), 0);
        } while (sx_wire_frame_read_text(&in, ends[1], &err) < 0 && errno == EAGAIN);

        json_object *received = sx_wire_parse(in.text, true, &err);

        assert_string_equal(sx_json_string(received, "type", "absent"), text);
        json_object_put(sent);
        json_object_put(received);
        sx_wire_frame_clear(&out);
        sx_wire_frame_clear(&in);
    }
    assert_true(blocked > 0);
}

TEST(a_receiver_tells_its_failures_apart)
{
    static const struct {
        const char *bytes;
        size_t size;
        bool closed;
        int cause;
    } cases[] = {
        {"", 0, false, ETIMEDOUT},          {"", 0, true, ECONNRESET},
        {"\0\0\0\2{", 5, false, ETIMEDOUT}, {"\0\0\0\2{", 5, true, ECONNRESET},
        {"\0\0\0\11", 4, false, EMSGSIZE},  {"\377\377\377\377", 4, false, EMSGSIZE},
        {"\0\0\0\0", 4, false, EBADMSG},    {"\0\0\0\2[]", 6, false, EBADMSG},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        assert_int_equal(open_pair(NULL), 0);
        assert_int_equal(write(ends[0], cases[i].bytes, cases[i].size), cases[i].size);
        if (cases[i].closed)
            shutdown(ends[0], SHUT_WR);
        assert_null(sx_wire_receive(ends[1], 8, sx_clock_steady() + 0.001, &err));
        assert_int_equal(errno, cases[i].cause);
        close_pair(NULL);
    }
}

TEST_WITH(sending_to_a_closed_peer_fails_with_no_signal, open_pair, close_pair)
{
    json_object *request = sx_wire_request("status");

    shutdown(ends[1], SHUT_RDWR);
    assert_int_equal(sx_wire_send(ends[0], request, much_later(), &err), -1);
    assert_int_equal(errno, EPIPE);
    json_object_put(request);
}

TEST_WITH(a_refused_call_leaves_the_stream_usable, open_pair, close_pair)
{
    json_object *refusal = sx_wire_error(&(struct sx_error){"not now"});
    json_object *request = sx_wire_request("status");

    assert_int_equal(sx_wire_send(ends[1], refusal, much_later(), &err), 0);
    assert_int_equal(sx_wire_send(ends[1], request, much_later(), &err), 0);
    assert_null(sx_wire_call(ends[0], request, much_later(), &err));
    assert_int_equal(errno, EREMOTE);
    assert_string_equal(err.text, "not now");

    json_object *answer = sx_wire_call(ends[0], request, much_later(), &err);

    assert_true(json_object_equal(answer, request));
    json_object_put(answer);
    json_object_put(request);
    json_object_put(refusal);
}

#define TIMES_32(text) TIMES_4(TIMES_4(text text))
#define TIMES_4(text) text text text text

TEST(untrusted_text_may_not_be_mostly_objects)
{
    static const struct {
        const char *text;
        bool allowed;
    } cases[] = {
        {"{\"a\":[" TIMES_32("{},") "1]}", false},
        {"{\"a\":[" TIMES_32("{\"sixteen\":\"bytes\"},") "1]}", true},
        {"{\"a\":\"/" TIMES_32("{}\\\"") "\"}", true},
        {"{\"a\":['\"'," TIMES_32("{},") "1]}", false},
        {"{/* \" */\"a\":1}", false},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        json_object *trusted = sx_wire_parse(cases[i].text, false, &err);
        json_object *untrusted = sx_wire_parse(cases[i].text, true, &err);

        assert_non_null(trusted);
        assert_int_equal(untrusted != NULL, cases[i].allowed);
        json_object_put(trusted);
        json_object_put(untrusted);
    }
}
