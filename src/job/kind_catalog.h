#ifndef SEXTANT_JOB_KIND_CATALOG_H
#define SEXTANT_JOB_KIND_CATALOG_H

#include "common/fields.h"
#include "job/kind.h"

/* The forms in which each user's kinds have been submitted, by which a new job finds its kind.
 * The job_submit plugin keeps a catalog, and the daemon stores the entries. Not thread-safe. */

enum {
    SX_MAX_USER_FORMS = 1024 /* that a catalog keeps of one user: those last used */
};

/* An entry as it is sent and stored. It does not own its text. */
struct sx_form_record {
    int64_t uid, form, kind;
    const char *name;      /* of the kind, for people */
    const char *signature; /* encoded; empty for a form that only its own hash finds */
    double seen;
    bool forgotten; /* no entry, but word that the kind and all its forms are gone */
};

extern const struct sx_field sx_form_record_fields[];

/* Starts zeroed. */
struct sx_kind_catalog {
    struct sx_user_forms *users; /* the least recently used first */
    int count;
};

void sx_kind_catalog_clear(struct sx_kind_catalog *catalog);

/* Takes a stored entry. One that there is no memory for is left out. */
void sx_kind_catalog_add(struct sx_kind_catalog *catalog, const struct sx_form_record *record);

/* Sets kind->key to that of the user's jobs that this one is like, if there are any, and enters the
 * job's form. Returns whether that entry is to be stored: it is new, or was last a day ago. */
bool sx_kind_catalog_resolve(struct sx_kind_catalog *catalog, int64_t uid, struct sx_kind *kind,
                             double now);

/* Writes the entry for a job's form. */
void sx_form_write(const struct sx_kind *kind, int64_t uid, double now, json_object *object);

/* The reverse, which fills the keys that a catalog needs and the signature. */
void sx_form_read(struct sx_kind *kind, const json_object *object);

#endif
