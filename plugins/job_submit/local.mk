release_LTLIBRARIES += job_submit_sextant.la
job_submit_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
job_submit_sextant_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
job_submit_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|job_submit|job_modify)$$'
job_submit_sextant_la_LIBADD = libplugin.la $(PLUGIN_LIBS)
job_submit_sextant_la_SOURCES = \
	plugins/job_submit/advice.c \
	plugins/job_submit/advice.h \
	plugins/job_submit/advice_cache.c \
	plugins/job_submit/advice_cache.h \
	plugins/job_submit/group.c \
	plugins/job_submit/group.h \
	plugins/job_submit/kinds.c \
	plugins/job_submit/kinds.h \
	plugins/job_submit/inputs.c \
	plugins/job_submit/inputs.h \
	plugins/job_submit/plugin.c \
	plugins/job_submit/prefer.c \
	plugins/job_submit/prefer.h \
	plugins/job_submit/recent.c \
	plugins/job_submit/recent.h \
	plugins/job_submit/submit_request.c \
	plugins/job_submit/submit_request.h
