#include "sextantd/seats.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "common/hashtab.h"

enum {
    STACK_BYTES = 1 << 20,
    HOLDER_TEXT = 64
};

struct holder {
    UT_hash_handle hh;
    char name[HOLDER_TEXT];
    struct sx_seat *seats; /* the oldest first */
    int count;
};

struct sx_seat {
    struct sx_seat *prev, *next;     /* its holder's */
    struct sx_seat *earlier, *later; /* all */
    struct sx_seats *room;
    struct holder *holder; /* NULL if it needs no seat, or was put out */
    int fd;
};

struct sx_seats {
    pthread_mutex_t mutex;
    pthread_cond_t emptied;
    sx_seat_work *work;
    void *context;
    struct holder *holders;
    struct sx_seat *all;
    int count, taken, threads;
};

struct sx_seats *sx_seats_create(int count, sx_seat_work *work, void *context)
{
    struct sx_seats *seats = malloc(sizeof(*seats));

    if (seats)
        *seats = (struct sx_seats){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work,
                                   context, .count = count};
    return seats;
}

static void stand(struct sx_seat *seat)
{
    struct holder *holder = seat->holder;

    if (!holder)
        return;
    DL_DELETE(holder->seats, seat);
    seat->holder = NULL;
    seat->room->taken--;
    if (--holder->count == 0) {
        HASH_DEL(seat->room->holders, holder);
        free(holder);
    }
}

/* Its thread ends as soon as it uses the connection. */
static void put_out(struct sx_seat *seat)
{
    stand(seat);
    shutdown(seat->fd, SHUT_RDWR);
}

static void sit(struct sx_seat *seat, const char *name)
{
    struct sx_seats *seats = seat->room;
    struct holder *holder;

    HASH_FIND_STR(seats->holders, name, holder);
    if (!holder && (holder = calloc(1, sizeof(*holder)))) {
        snprintf(holder->name, sizeof(holder->name), "%s", name);
        HASH_ADD_STR(seats->holders, name, holder);
    }
    if (!holder || !SX_HASHTAB_ADDED(holder)) {
        free(holder);
        put_out(seat);
        return;
    }
    DL_APPEND(holder->seats, seat);
    seat->holder = holder;
    holder->count++;
    seats->taken++;
}

static void make_room(struct sx_seats *seats)
{
    struct holder *greediest = seats->holders;

    for (struct holder *holder = greediest; holder; holder = holder->hh.next)
        greediest = holder->count > greediest->count ? holder : greediest;
    if (greediest)
        put_out(greediest->seats);
}

static void leave(struct sx_seat *seat)
{
    struct sx_seats *seats = seat->room;

    stand(seat);
    DL_DELETE2(seats->all, seat, earlier, later);
    close(seat->fd);
    free(seat);
    if (--seats->threads == 0)
        pthread_cond_signal(&seats->emptied);
}

static void *run(void *context)
{
    struct sx_seat *seat = context;
    struct sx_seats *seats = seat->room;

    seats->work(seat, seat->fd, seats->context);
    pthread_mutex_lock(&seats->mutex);
    leave(seat);
    pthread_mutex_unlock(&seats->mutex);
    return NULL;
}

static bool start(struct sx_seat *seat)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    bool started = pthread_create(&thread, &attributes, run, seat) == 0;

    pthread_attr_destroy(&attributes);
    return started;
}

bool sx_seats_admit(struct sx_seats *seats, int fd, const char *holder)
{
    pthread_mutex_lock(&seats->mutex);
    if (holder && seats->taken >= seats->count)
        make_room(seats);

    /* Those who were put out may take a while to leave. */
    bool packed = holder && seats->threads >= seats->count + seats->count / 2;
    struct sx_seat *seat = packed ? NULL : calloc(1, sizeof(*seat));

    if (seat) {
        *seat = (struct sx_seat){.room = seats, .fd = fd};
        DL_APPEND2(seats->all, seat, earlier, later);
        seats->threads++;
        if (holder)
            sit(seat, holder);
    }
    pthread_mutex_unlock(&seats->mutex);
    if (!seat) {
        close(fd);
        return false;
    }
    /* The system may allow fewer threads than there are seats. */
    for (int tries = 0; tries < 10; tries++) {
        if (start(seat))
            return true;
        pthread_mutex_lock(&seats->mutex);
        make_room(seats);
        pthread_mutex_unlock(&seats->mutex);
        usleep(1000);
    }
    pthread_mutex_lock(&seats->mutex);
    leave(seat);
    pthread_mutex_unlock(&seats->mutex);
    return false;
}

void sx_seat_transfer(struct sx_seat *seat, const char *holder)
{
    pthread_mutex_lock(&seat->room->mutex);
    if (seat->holder) {
        stand(seat);
        sit(seat, holder);
    }
    pthread_mutex_unlock(&seat->room->mutex);
}

void sx_seats_destroy(struct sx_seats *seats)
{
    if (!seats)
        return;
    pthread_mutex_lock(&seats->mutex);
    for (struct sx_seat *seat = seats->all; seat; seat = seat->later)
        shutdown(seat->fd, SHUT_RDWR);
    while (seats->threads > 0)
        pthread_cond_wait(&seats->emptied, &seats->mutex);
    pthread_mutex_unlock(&seats->mutex);
    free(seats);
}
