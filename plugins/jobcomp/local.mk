release_LTLIBRARIES += jobcomp_sextant.la
jobcomp_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
jobcomp_sextant_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
jobcomp_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|sextant_job_ended)$$'
jobcomp_sextant_la_LIBADD = libplugin.la $(PLUGIN_LIBS)
jobcomp_sextant_la_SOURCES = \
	plugins/jobcomp/plugin.c
