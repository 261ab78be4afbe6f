#include "test.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "proto/socket.h"

TEST(a_local_listener_replaces_only_a_dead_socket)
{
    char path[] = "/tmp/sextant-socket-XXXXXX";
    struct sx_error err;
    struct stat file;

    close(mkstemp(path));
    assert_int_equal(sx_socket_listen_local(path, &err), -1);
    assert_true(stat(path, &file) == 0 && S_ISREG(file.st_mode));
    unlink(path);

    int listener = sx_socket_listen_local(path, &err), client = sx_socket_connect_local(path, &err);

    assert_int_equal(sx_socket_peer_uid(client), geteuid());
    assert_true(stat(path, &file) == 0 && (file.st_mode & 0777) == 0666);
    assert_int_equal(sx_socket_listen_local(path, &err), -1);
    assert_non_null(strstr(err.text, "another sextantd"));
    close(client);
    close(listener);
    assert_int_equal(sx_socket_connect_local(path, &err), -1);
    assert_true((listener = sx_socket_listen_local(path, &err)) >= 0);
    close(listener);
    unlink(path);
}

TEST(a_tcp_peer_has_an_address_and_no_user)
{
    double deadline = sx_clock_steady() + 60;
    struct sockaddr_in bound = {0};
    struct sx_error err;
    char address[64];
    int listener, second;

    assert_int_equal(sx_socket_listen("127.0.0.1", 0, &listener, 1, &err), 1);
    getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)});
    assert_int_equal(sx_socket_listen("127.0.0.1", ntohs(bound.sin_port), &second, 1, &err), -1);
    assert_int_equal(errno, EADDRINUSE);

    int client = sx_socket_connect("127.0.0.1", ntohs(bound.sin_port), deadline, &err);

    assert_int_equal(sx_socket_wait(listener, POLLIN, deadline, &err), 0);
    assert_int_equal(sx_socket_peer_uid(client), (uid_t)-1);
    sx_socket_peer_address(client, address, sizeof(address));
    assert_string_equal(address, "127.0.0.1");
    close(client);
    close(listener);
}
