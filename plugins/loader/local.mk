# The loaders have no sanitizer, as `sacct --completion` loads one.
pkglib_LTLIBRARIES += \
	plugins/loader/job_submit_sextant.la \
	plugins/loader/jobcomp_sextant.la \
	plugins/loader/sched_backfill.la

noinst_LTLIBRARIES += librelease.la libloader.la
librelease_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
librelease_la_CFLAGS = $(PLUGIN_CFLAGS)
librelease_la_SOURCES = \
	plugins/loader/release.c \
	plugins/loader/release.h

libloader_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libloader_la_CFLAGS = $(PLUGIN_CFLAGS)
libloader_la_LIBADD = librelease.la -ldl
libloader_la_SOURCES = \
	plugins/loader/loader.c \
	plugins/loader/loader.h

LOADER_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|sextant_loader|sched_p_.*|job_submit|job_modify|jobcomp_p_.*)$$'

plugins_loader_sched_backfill_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_loader_sched_backfill_la_LDFLAGS = $(LOADER_LDFLAGS)
plugins_loader_sched_backfill_la_LIBADD = libloader.la
plugins_loader_sched_backfill_la_SOURCES = plugins/loader/sched.c

plugins_loader_job_submit_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_loader_job_submit_sextant_la_LDFLAGS = $(LOADER_LDFLAGS)
plugins_loader_job_submit_sextant_la_LIBADD = libloader.la
plugins_loader_job_submit_sextant_la_SOURCES = plugins/loader/job_submit.c

plugins_loader_jobcomp_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_loader_jobcomp_sextant_la_LDFLAGS = $(LOADER_LDFLAGS)
plugins_loader_jobcomp_sextant_la_LIBADD = libloader.la $(PLUGIN_LIBS)
plugins_loader_jobcomp_sextant_la_SOURCES = plugins/loader/jobcomp.c
