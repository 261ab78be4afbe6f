#include "plugins/job_submit/kinds.h"

#include <pthread.h>

#include "common/clock.h"
#include "plugins/common/outbox.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct sx_kind_catalog catalog;

void sx_kinds_resolve(const char *owner, uint32_t uid, struct sx_kind *kind)
{
    double now = sx_clock_wall();

    pthread_mutex_lock(&mutex);

    bool is_news = sx_kind_catalog_resolve(&catalog, uid, kind, now);

    pthread_mutex_unlock(&mutex);
    if (!is_news)
        return;

    json_object *report = json_object_new_object();

    sx_json_set_string(report, "report", "form");
    sx_form_write(kind, uid, now, report);
    sx_outbox_post(owner, report);
}

void sx_kinds_add(const struct sx_form_record *record)
{
    pthread_mutex_lock(&mutex);
    sx_kind_catalog_add(&catalog, record);
    pthread_mutex_unlock(&mutex);
}

void sx_kinds_clear(void)
{
    pthread_mutex_lock(&mutex);
    sx_kind_catalog_clear(&catalog);
    pthread_mutex_unlock(&mutex);
}
