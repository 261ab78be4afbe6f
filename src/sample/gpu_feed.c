#include "sample/gpu_feed.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The time that no sample stands for may be this long, or this share of the step's. */
#define MAX_UNSAMPLED_S 3.0
#define MAX_UNSAMPLED_SHARE 0.1

enum {
    MAX_READINGS = 64 /* in one poll */
};

const struct sx_field sx_gpu_reading_fields[] = {SX_GPU_USAGE_FIELDS(struct sx_gpu_reading, usage),
                                                 SX_FIELD(struct sx_gpu_reading, seconds),
                                                 SX_FIELD(struct sx_gpu_reading, busiest),
                                                 {0}};

/* With --detach, the child forks and exits before it loads anything of the driver's. slurmstepd's
 * own wait may reap it first. */
static bool spawn(char *const *command, int socket)
{
    posix_spawn_file_actions_t actions;
    pid_t child;

    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;

    bool started =
        !posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) &&
        !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) &&
        !posix_spawn(&child, command[0], &actions, NULL, command, environ);

    posix_spawn_file_actions_destroy(&actions);
    while (started && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
    return started;
}

void sx_gpu_feed_open(struct sx_gpu_feed *feed, const char *path, const struct sx_usage *step,
                      int64_t job, const char *given)
{
    char root[24], id[24], uid[24];
    const char *command[] = {path, "--detach", given, root, id, uid, NULL};
    int ends[2];

    *feed = (struct sx_gpu_feed){.socket = -1, .reading = {.usage = step->gpu, .busiest = NAN}};
    snprintf(root, sizeof(root), "%d", getpid());
    snprintf(id, sizeof(id), "%lld", (long long)job);
    snprintf(uid, sizeof(uid), "%lld", (long long)step->uid);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    if (spawn((char *const *)command, ends[1]))
        feed->socket = ends[0];
    else
        close(ends[0]);
    close(ends[1]);
}

double sx_gpu_feed_poll(struct sx_gpu_feed *feed)
{
    char line[1024];
    ssize_t length;

    for (int i = 0; i < MAX_READINGS && feed->socket >= 0 &&
                    (length = recv(feed->socket, line, sizeof(line) - 1, MSG_DONTWAIT)) > 0;
         i++) {
        line[length] = '\0';

        json_object *reading = json_tokener_parse(line);

        if (sx_json_get(reading, "gpus"))
            sx_fields_read(sx_gpu_reading_fields, &feed->reading, reading);
        json_object_put(reading);
    }
    return feed->reading.busiest;
}

void sx_gpu_feed_close(struct sx_gpu_feed *feed, struct sx_usage *step)
{
    const struct sx_gpu_reading *reading = &feed->reading;

    if (feed->socket < 0)
        return;
    sx_gpu_feed_poll(feed);
    /* A child that slurmstepd has forked may hold the descriptor too. */
    shutdown(feed->socket, SHUT_RDWR);
    close(feed->socket);
    feed->socket = -1;
    if (reading->usage.shared || step->seconds - reading->seconds <=
                                     fmax(MAX_UNSAMPLED_S, MAX_UNSAMPLED_SHARE * step->seconds))
        step->gpu = reading->usage;
}
