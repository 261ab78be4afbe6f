#ifndef SEXTANT_SHELF_H
#define SEXTANT_SHELF_H

#include "common/conf.h"
#include "counsel/berth.h"
#include "counsel/dossier.h"

/* The advice that the daemon has worked out. A thread of its own keeps it stocked, so that no
 * submission waits for the daemon. */
struct sx_shelf {
    enum sx_submit_mode mode;
    enum sx_aim aim;
    bool always_print;
    int trials; /* for each kind */
    struct sx_berth *berths;
    int berth_count;
};

void sx_shelf_start(const char *owner);
void sx_shelf_stop(void);

/* Locks the shelf. NULL, and no lock, if the daemon is silent, paused or in shadow mode. */
struct sx_shelf *sx_shelf_open(void);
void sx_shelf_close(void);

/* These need the shelf open. The dossier lasts until it is closed. */
struct sx_dossier *sx_shelf_find(struct sx_dossier_key key);
void sx_shelf_report_trial(struct sx_dossier_key key);

/* Tells the daemon what a job asks for, whose id is first_id or a later one. The shelf must not be
 * open. */
void sx_shelf_report_request(struct sx_dossier_key key, uint32_t first_id,
                             const struct sx_wish *wish);

#endif
