noinst_LTLIBRARIES += libplugin.la
libplugin_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libplugin_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
libplugin_la_SOURCES = \
	plugins/common/billing.c \
	plugins/common/billing.h \
	plugins/common/compat.h \
	plugins/common/daemon_conn.c \
	plugins/common/daemon_conn.h \
	plugins/common/hints.h \
	plugins/common/hooks.h \
	plugins/common/job_tag.c \
	plugins/common/job_tag.h \
	plugins/common/outbox.c \
	plugins/common/outbox.h \
	plugins/common/slurm_record.c \
	plugins/common/slurm_record.h \
	plugins/common/stock_plugin.c \
	plugins/common/stock_plugin.h
