#ifndef SEXTANT_SEXTANTD_SEATS_H
#define SEXTANT_SEXTANTD_SEATS_H

#include <stdbool.h>

/* The open connections, each with a thread and a holder: a user, or the address of a peer that is
 * not yet authenticated. When no seat is free, the holder who has the most loses its oldest, so
 * nobody can crowd out the rest. Thread-safe. */
struct sx_seats;
struct sx_seat;

typedef void sx_seat_work(struct sx_seat *seat, int fd, void *context);

/* The caller owns the result. NULL means ENOMEM. */
struct sx_seats *sx_seats_create(int count, sx_seat_work *work, void *context);

/* Shuts every connection down, and waits for the threads. Accepts NULL. */
void sx_seats_destroy(struct sx_seats *seats);

/* Takes over the descriptor, and starts its thread. A connection with a NULL holder needs no seat,
 * and is never put out. False if it had to be closed. */
bool sx_seats_admit(struct sx_seats *seats, int fd, const char *holder);

/* Gives a seat another holder. */
void sx_seat_transfer(struct sx_seat *seat, const char *holder);

#endif
