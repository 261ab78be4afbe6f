# What all plugins share.

# Not `-I.`: Slurm's headers must find their own config.h, and not Sextant's.
PLUGIN_CPPFLAGS = $(SLURM_CPPFLAGS) -iquote $(srcdir) $(BASE_CPPFLAGS)
PLUGIN_CFLAGS = $(BASE_CFLAGS) -ffunction-sections -fdata-sections
# Each exports only what Slurm looks up, and stays mapped, as the others hold its addresses.
PLUGIN_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete -Wl,-z,lazy -Wl,--gc-sections \
	-Wl,--as-needed -export-symbols-regex
PLUGIN_EXPORTS = plugin_name|plugin_type|plugin_version|init|fini
PLUGIN_LIBS = libbase.la $(JSON_LIBS) $(INIH_LIBS) $(ZLIB_LIBS) -ldl -lm

# The folders of src that plugins may call, built again with no OpenMP and no sanitizer. The linker
# drops what a plugin does not use.
noinst_LTLIBRARIES = libbase.la
libbase_la_CPPFLAGS = $(BASE_CPPFLAGS)
libbase_la_CFLAGS = $(PLUGIN_CFLAGS)
libbase_la_SOURCES = \
	$(src_advice_libadvice_a_SOURCES) \
	$(src_common_libcommon_a_SOURCES) \
	$(src_inputs_libinputs_a_SOURCES) \
	$(src_job_libjob_a_SOURCES) \
	$(src_proto_libproto_a_SOURCES) \
	$(src_sample_libsample_a_SOURCES)

# Slurm loads what is in pkglibdir, and the loaders there load what is in releasedir.
pkglib_LTLIBRARIES =
releasedir = $(pkglibdir)/slurm-$(SLURM_VERSION)
release_LTLIBRARIES =

include plugins/common/local.mk
include plugins/job_submit/local.mk
include plugins/jobcomp/local.mk
include plugins/loader/local.mk
include plugins/sched/local.mk
include plugins/spank/local.mk

install-exec-hook:
	rm -f "$(DESTDIR)$(pkglibdir)"/*.la
install-data-hook:
	rm -f "$(DESTDIR)$(releasedir)"/*.la
uninstall-hook:
	for plugin in $(notdir $(pkglib_LTLIBRARIES:.la=.so)); do \
		rm -f "$(DESTDIR)$(pkglibdir)/$$plugin" "$(DESTDIR)$(releasedir)/$$plugin"; done
