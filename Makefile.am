ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DSYSCONFDIR='"$(sysconfdir)"' -DPKGLIBDIR='"$(pkglibdir)"' \
	-I$(srcdir)/src \
	$(JSON_CFLAGS:-I%=-isystem %) $(ZLIB_CFLAGS) $(INIH_CFLAGS) $(LAPACKE_CFLAGS) $(MUNGE_CFLAGS) \
	$(HWLOC_CFLAGS)
# Without contraction, the vector and the scalar kernels round alike.
AM_CFLAGS = -std=gnu11 -pthread -ffp-contract=off -fno-trapping-math -Wall -Wextra -Wshadow \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)
PROGRAM_CFLAGS = -I. $(AM_CFLAGS) $(OPENMP_CFLAGS) $(SANITIZE)
PROGRAM_LIBS = libsextant.la $(JSON_LIBS) $(ZLIB_LIBS) $(INIH_LIBS) $(LAPACKE_LIBS) $(MUNGE_LIBS) \
	$(HWLOC_LIBS) -lcsv -lunistring -lm

# What the plugins share with the programs: no OpenMP, no LAPACK and no database.
BASE_SOURCE_FILES = \
	src/common/allowance.h \
	src/common/array.c \
	src/common/array.h \
	src/common/clock.h \
	src/common/conf.c \
	src/common/conf.h \
	src/common/error.c \
	src/common/error.h \
	src/common/file.c \
	src/common/file.h \
	src/common/hash.h \
	src/common/json.c \
	src/common/json.h \
	src/common/kind.c \
	src/common/kind.h \
	src/common/messages.c \
	src/common/messages.h \
	src/common/names.c \
	src/common/names.h \
	src/common/record.c \
	src/common/record.h \
	src/common/release.h \
	src/common/settings.c \
	src/common/settings.h \
	src/common/sizes.c \
	src/common/sizes.h \
	src/common/stream.c \
	src/common/stream.h \
	src/common/table.h \
	src/common/units.c \
	src/common/units.h \
	src/common/wire.c \
	src/common/wire.h

noinst_LTLIBRARIES = libsextant.la
libsextant_la_CFLAGS = $(PROGRAM_CFLAGS)
libsextant_la_SOURCES = \
	$(BASE_SOURCE_FILES) \
	src/common/auth.c \
	src/common/auth.h \
	src/common/cells.c \
	src/common/cells.h \
	src/common/random.h \
	src/common/spawn.c \
	src/common/spawn.h \
	src/common/text.c \
	src/common/text.h \
	src/plan/bound.c \
	src/plan/bound.h \
	src/plan/classic.c \
	src/plan/classic.h \
	src/plan/forecast.c \
	src/plan/forecast.h \
	src/plan/kernel.h \
	src/plan/list.c \
	src/plan/list.h \
	src/plan/mcs.c \
	src/plan/mcs.h \
	src/plan/noise.c \
	src/plan/noise.h \
	src/plan/order.c \
	src/plan/order.h \
	src/plan/plan.c \
	src/plan/plan.h \
	src/plan/polish.c \
	src/plan/polish.h \
	src/plan/problem.c \
	src/plan/problem.h \
	src/plan/race.c \
	src/plan/race.h \
	src/plan/rank.c \
	src/plan/rank.h \
	src/plan/replay.c \
	src/plan/replay.h \
	src/plan/replay_body.h \
	src/plan/schedule.c \
	src/plan/schedule.h \
	src/plan/search.c \
	src/plan/search.h \
	src/plan/simulate.c \
	src/plan/simulate.h \
	src/plan/timeline.c \
	src/plan/timeline.h \
	src/plan/timetable.c \
	src/plan/timetable.h \
	src/plan/variety.c \
	src/plan/variety.h \
	src/plan/world.c \
	src/plan/world.h \
	src/workflow/native.c \
	src/workflow/nodes.c \
	src/workflow/reader.c \
	src/workflow/reader.h \
	src/workflow/wfformat.c \
	src/workflow/workflow.c \
	src/workflow/workflow.h \
	src/report/bars.c \
	src/report/bars.h \
	src/report/changes.c \
	src/report/emit.c \
	src/report/emit.h \
	src/report/gantt.c \
	src/report/gantt.h \
	src/report/gantt_svg.c \
	src/report/gantt_text.c \
	src/report/page.c \
	src/report/page.h \
	src/report/summary.c \
	src/report/summary.h \
	src/report/table.c \
	src/report/table.h \
	src/report/waste.c \
	src/report/waste.h \
	src/acct/accounts.c \
	src/acct/accounts.h \
	src/acct/columns.c \
	src/acct/columns.h \
	src/acct/json.c \
	src/acct/layout.c \
	src/acct/layout.h \
	src/acct/overlap.c \
	src/acct/overlap.h \
	src/acct/read.c \
	src/acct/read.h \
	src/acct/record.c \
	src/acct/record.h \
	src/acct/sacct.c \
	src/acct/sacct.h \
	src/acct/steps.c \
	src/acct/steps.h \
	src/acct/submitline.c \
	src/acct/submitline.h \
	src/acct/table.c \
	src/acct/values.c \
	src/acct/values.h \
	src/score/advice.c \
	src/score/ahp.c \
	src/score/ahp.h \
	src/score/builtin.c \
	src/score/hierarchy.c \
	src/score/hierarchy.h \
	src/score/metrics.c \
	src/score/metrics.h \
	src/score/remedy.c \
	src/score/score.c \
	src/score/score.h \
	src/score/sizing.c \
	src/score/sizing.h \
	src/score/skew.c \
	src/score/skew.h

bin_PROGRAMS = bin/sextant
bin_sextant_CFLAGS = $(PROGRAM_CFLAGS)
bin_sextant_LDADD = $(PROGRAM_LIBS)
bin_sextant_SOURCES = \
	src/sextant/chart.c \
	src/sextant/chart.h \
	src/sextant/cli.c \
	src/sextant/cli.h \
	src/sextant/client.c \
	src/sextant/client.h \
	src/sextant/commands.h \
	src/sextant/doctor.c \
	src/sextant/doctor.h \
	src/sextant/doctor_accounting.c \
	src/sextant/doctor_nodes.c \
	src/sextant/doctor_plugins.c \
	src/sextant/doctor_slurm.c \
	src/sextant/eta.c \
	src/sextant/gantt.c \
	src/sextant/import.c \
	src/sextant/main.c \
	src/sextant/plan.c \
	src/sextant/report.c \
	src/sextant/score.c \
	src/sextant/scores.c \
	src/sextant/scores.h \
	src/sextant/skew.c \
	src/sextant/source.c \
	src/sextant/source.h \
	src/sextant/status.c

if WITH_SLURM
sbin_PROGRAMS = bin/sextantd
bin_sextantd_CFLAGS = $(PROGRAM_CFLAGS) $(SQLITE_CFLAGS)
bin_sextantd_SOURCES = src/sextantd/main.c
bin_sextantd_LDADD = libdaemon.la libstore.la $(PROGRAM_LIBS) $(SQLITE_LIBS)
libdaemon_la_CFLAGS = $(PROGRAM_CFLAGS)
libdaemon_la_SOURCES =

# contrib/fuzz builds this.
EXTRA_PROGRAMS = tests/fuzz/fuzz
tests_fuzz_fuzz_CFLAGS = $(PROGRAM_CFLAGS) -fsanitize=fuzzer
tests_fuzz_fuzz_LDADD = $(bin_sextantd_LDADD)

noinst_LTLIBRARIES += libdaemon.la libstore.la libbase.la libplugin.la librelease.la libgate.la
libstore_la_CFLAGS = $(PROGRAM_CFLAGS) $(SQLITE_CFLAGS)
libstore_la_SOURCES = \
	src/store/schema.c \
	src/store/schema.h \
	src/store/store.c \
	src/store/store.h

# Not `-I.`: Slurm's headers must find their own config.h, and not Sextant's.
PLUGIN_CPPFLAGS = $(SLURM_CPPFLAGS) -iquote $(srcdir) $(AM_CPPFLAGS)
PLUGIN_CFLAGS = $(AM_CFLAGS) -ffunction-sections -fdata-sections
# Each exports only what Slurm looks up, and stays mapped, as the others hold its addresses.
PLUGIN_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete -Wl,-z,lazy -Wl,--gc-sections \
	-Wl,--as-needed -export-symbols-regex
PLUGIN_EXPORTS = plugin_name|plugin_type|plugin_version|init|fini
PLUGIN_LIBS = libbase.la $(JSON_LIBS) $(INIH_LIBS) $(ZLIB_LIBS) -ldl -lm

libbase_la_CFLAGS = $(PLUGIN_CFLAGS)
libbase_la_SOURCES = $(BASE_SOURCE_FILES)

libplugin_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libplugin_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
libplugin_la_SOURCES = \
	plugins/common/chain.c \
	plugins/common/chain.h \
	plugins/common/compat.h \
	plugins/common/describe.c \
	plugins/common/describe.h \
	plugins/common/hints.h \
	plugins/common/hooks.h \
	plugins/common/link.c \
	plugins/common/link.h \
	plugins/common/mark.c \
	plugins/common/mark.h \
	plugins/common/outbox.c \
	plugins/common/outbox.h

librelease_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
librelease_la_CFLAGS = $(PLUGIN_CFLAGS)
librelease_la_SOURCES = \
	plugins/gate/release.c \
	plugins/gate/release.h

libgate_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libgate_la_CFLAGS = $(PLUGIN_CFLAGS)
libgate_la_LIBADD = librelease.la -ldl
libgate_la_SOURCES = \
	plugins/gate/gate.c \
	plugins/gate/gate.h

# Slurm loads the gates, and they load the plugins for its release. They have no sanitizer, as
# `sacct --completion` loads one.
pkglib_LTLIBRARIES = \
	plugins/gate/job_submit_sextant.la \
	plugins/gate/jobcomp_sextant.la \
	plugins/gate/sched_backfill.la \
	spank_sextant.la
releasedir = $(pkglibdir)/slurm-$(SLURM_VERSION)
release_LTLIBRARIES = sched_backfill.la job_submit_sextant.la jobcomp_sextant.la

GATE_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|sextant_gate|sched_p_.*|job_submit|job_modify|jobcomp_p_.*)$$'

plugins_gate_sched_backfill_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_gate_sched_backfill_la_LDFLAGS = $(GATE_LDFLAGS)
plugins_gate_sched_backfill_la_LIBADD = libgate.la
plugins_gate_sched_backfill_la_SOURCES = plugins/gate/sched.c

plugins_gate_job_submit_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_gate_job_submit_sextant_la_LDFLAGS = $(GATE_LDFLAGS)
plugins_gate_job_submit_sextant_la_LIBADD = libgate.la
plugins_gate_job_submit_sextant_la_SOURCES = plugins/gate/job_submit.c

plugins_gate_jobcomp_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_gate_jobcomp_sextant_la_LDFLAGS = $(GATE_LDFLAGS)
plugins_gate_jobcomp_sextant_la_LIBADD = libgate.la $(PLUGIN_LIBS)
plugins_gate_jobcomp_sextant_la_SOURCES = plugins/gate/jobcomp.c

sched_backfill_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
sched_backfill_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
sched_backfill_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|sched_p_.*|sextant_hooks)$$'
sched_backfill_la_LIBADD = libplugin.la $(PLUGIN_LIBS)

job_submit_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
job_submit_sextant_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
job_submit_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|job_submit|job_modify)$$'
job_submit_sextant_la_LIBADD = libplugin.la $(PLUGIN_LIBS)

jobcomp_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
jobcomp_sextant_la_CFLAGS = $(PLUGIN_CFLAGS) $(SANITIZE)
jobcomp_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|sextant_job_ended)$$'
jobcomp_sextant_la_LIBADD = libplugin.la $(PLUGIN_LIBS)
jobcomp_sextant_la_SOURCES = \
	plugins/jobcomp/plugin.c

# No sanitizer here: sbatch and slurmstepd load it, and they run without the sanitizer's library.
spank_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
spank_sextant_la_CFLAGS = $(PLUGIN_CFLAGS)
spank_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|spank_plugin_version|slurm_spank_.*)$$'
spank_sextant_la_LIBADD = $(PLUGIN_LIBS) $(MUNGE_LIBS)

install-exec-hook:
	rm -f "$(DESTDIR)$(pkglibdir)"/*.la
install-data-hook:
	rm -f "$(DESTDIR)$(releasedir)"/*.la
uninstall-hook:
	for plugin in $(notdir $(pkglib_LTLIBRARIES:.la=.so)); do \
		rm -f "$(DESTDIR)$(pkglibdir)/$$plugin" "$(DESTDIR)$(releasedir)/$$plugin"; done
endif

dist_pkgdata_DATA = etc/sextant.conf
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/sextant

if WITH_SLURM
unitdir = $(prefix)/lib/systemd/system
unit_DATA = etc/sextantd.service
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = etc/sysusers/sextant.conf
etc/sextantd.service: etc/sextantd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed 's,[@]sbindir@,$(sbindir),' $< >$@
endif
CLEANFILES = etc/sextantd.service

MANUAL_SOURCE_FILES = \
	doc/sextant-advise.1.scd \
	doc/sextant-balance.1.scd \
	doc/sextant-plan.1.scd \
	doc/sextant-score.1.scd \
	doc/sextant.1.scd \
	doc/sextant.conf.5.scd \
	doc/sextantd.8.scd

if HAVE_SCDOC
man_MANS = $(MANUAL_SOURCE_FILES:.scd=)
CLEANFILES += $(man_MANS)
doc/%: doc/%.scd
	$(AM_V_GEN)$(MKDIR_P) doc && $(SCDOC) <$< >$@
endif

if HAVE_CMOCKA
check_PROGRAMS = \
	tests/unit/test_advise \
	tests/unit/test_balance \
	tests/unit/test_common \
	tests/unit/test_pipeline \
	tests/unit/test_plan \
	tests/unit/test_predict \
	tests/unit/test_score
TESTS = $(check_PROGRAMS)
tests_unit_test_advise_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_advise_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_balance_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_balance_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_common_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_common_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_pipeline_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_pipeline_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_plan_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_plan_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_predict_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_predict_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
tests_unit_test_score_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_score_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
endif

EXTRA_DIST = \
	$(MANUAL_SOURCE_FILES) \
	.clang-format \
	.clang-tidy \
	CONTRIBUTING.md \
	README.md \
	configure.generated \
	contrib \
	debian \
	doc/advice.md \
	doc/architecture.md \
	doc/balancing.md \
	doc/benchmarks.md \
	doc/install.md \
	doc/learning.md \
	doc/planning.md \
	doc/scheduling.md \
	doc/scores.md \
	doc/trust.md \
	doc/users.md \
	doc/demo.svg \
	etc/sextantd.service.in \
	sextant.spec \
	examples \
	tests/unit/crew.h \
	tests/unit/test.h \
	tests/cases \
	tests/cli \
	tests/fuzz \
	tests/live \
	tests/common.bash

include am/advice.mk
include am/balance.mk
include am/daemon.mk
include am/learning.mk
include am/steering.mk
include am/usage.mk

distclean-local:
	rm -rf slurm-config slurm-source
