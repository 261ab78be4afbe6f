# Playing a job log through the engine, and judging its answers.

LIBREPLAY = src/replay/libreplay.a $(LIBSIM) $(LIBACCT)

noinst_LIBRARIES += src/replay/libreplay.a
src_replay_libreplay_a_SOURCES = \
	src/replay/baselines.c \
	src/replay/baselines.h \
	src/replay/easy.c \
	src/replay/easy.h \
	src/replay/from_acct.c \
	src/replay/from_acct.h \
	src/replay/gain.c \
	src/replay/gain.h \
	src/replay/job_log.c \
	src/replay/job_log.h \
	src/replay/node_families.c \
	src/replay/node_families.h \
	src/replay/pipeline_sim.c \
	src/replay/pipeline_sim.h \
	src/replay/pipelines.c \
	src/replay/pipelines.h \
	src/replay/replay.c \
	src/replay/replay.h \
	src/replay/summary.c \
	src/replay/summary.h \
	src/replay/swf.c \
	src/replay/swf.h \
	src/replay/verdict.c \
	src/replay/verdict.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_replay
tests_unit_test_replay_LDFLAGS = $(call whole_archive,src/replay/libreplay.a)
tests_unit_test_replay_LDADD = $(LIBREPLAY) $(TEST_LIBS)
tests_unit_test_replay_SOURCES = \
	tests/unit/replay/causality.c \
	tests/unit/replay/gain.c \
	tests/unit/replay/logs.h \
	tests/unit/replay/scoring.c
endif
