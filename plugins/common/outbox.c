#include "plugins/common/outbox.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/clock.h"
#include "proto/wire.h"
#include "plugins/common/compat.h"
#include "plugins/common/daemon_conn.h"

enum {
    MOST_BYTES = 32 << 20,
    BATCH_BYTES = 100000
};
#define ANSWER_SECONDS 2.0
#define RETRY_SECONDS 1.0

struct letter {
    struct letter *prev, *next;
    size_t size;
    char text[];
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    const char *owner;
    bool running, stopping, overflowing;
    struct letter *letters;
    size_t bytes;
} box = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void discard(int count)
{
    for (; box.letters && count != 0; count--) {
        struct letter *first = box.letters;

        box.bytes -= first->size;
        DL_DELETE(box.letters, first);
        free(first);
    }
}

/* Called with the mutex held. It lets go while it works, as others only append. */
static bool deliver(struct sx_daemon_conn *link)
{
    const struct letter *letter = box.letters;
    int count = 0;

    for (size_t bytes = 0; letter && bytes < BATCH_BYTES; letter = letter->next, count++)
        bytes += letter->size;
    letter = box.letters;
    pthread_mutex_unlock(&box.mutex);

    json_object *request = sx_wire_request("reports"),
                *reports = sx_json_set_array(request, "reports");

    for (int i = 0; reports && i < count; i++) {
        letter = i > 0 ? letter->next : letter;
        json_object_array_add(reports, json_tokener_parse(letter->text));
    }

    json_object *answer = sx_daemon_conn_call(link, request, ANSWER_SECONDS);
    bool stored = sx_json_number(answer, "stored", -1) == count;

    json_object_put(answer);
    pthread_mutex_lock(&box.mutex);
    if (stored)
        discard(count);
    return stored;
}

static void *run(void *unused)
{
    struct sx_daemon_conn link;

    sx_daemon_conn_init(&link, box.owner);
    pthread_mutex_lock(&box.mutex);
    for (double retry = 0; !box.stopping;) {
        if (!box.letters)
            pthread_cond_wait(&box.changed, &box.mutex);
        else if (sx_clock_steady() < retry)
            sx_link_wait(&box.changed, &box.mutex, retry);
        else if (!deliver(&link))
            retry = sx_clock_steady() + RETRY_SECONDS;
    }
    for (double until = sx_clock_steady() + RETRY_SECONDS;
         box.letters && !link.failing && sx_clock_steady() < until;)
        deliver(&link);
    pthread_mutex_unlock(&box.mutex);
    sx_daemon_conn_close(&link);
    return unused;
}

void sx_outbox_post(const char *owner, json_object *report)
{
    const char *text = sx_json_text(report);
    size_t size = text ? strlen(text) + 1 : 0;
    struct letter *letter = text ? malloc(sizeof(*letter) + size) : NULL;

    if (letter) {
        letter->size = size;
        memcpy(letter->text, text, size);
    }
    json_object_put(report);
    pthread_mutex_lock(&box.mutex);
    box.owner = box.running ? box.owner : owner;
    box.running = box.running || sx_link_spawn(&box.thread, run, "sextant-outbox");

    bool full = !letter || box.bytes + size > MOST_BYTES;

    if (full && !box.overflowing)
        error("%s: too many reports wait for sextantd; dropping new ones", owner);
    box.overflowing = full;
    if (full) {
        free(letter);
    } else {
        DL_APPEND(box.letters, letter);
        box.bytes += size;
        pthread_cond_signal(&box.changed);
    }
    pthread_mutex_unlock(&box.mutex);
}

void sx_outbox_close(void)
{
    pthread_mutex_lock(&box.mutex);

    bool running = box.running;

    box.stopping = true;
    pthread_cond_signal(&box.changed);
    pthread_mutex_unlock(&box.mutex);
    if (running)
        pthread_join(box.thread, NULL);
    /* The plugin stays mapped, so letters that are left go out if Slurm starts it again. */
    pthread_mutex_lock(&box.mutex);
    box.running = box.stopping = false;
    pthread_mutex_unlock(&box.mutex);
}
