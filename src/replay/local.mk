# Playing a job log through the engine, and judging its answers.

LIBREPLAY = src/replay/libreplay.a $(LIBSIM) $(LIBACCT)

noinst_LIBRARIES += src/replay/libreplay.a
src_replay_libreplay_a_SOURCES = \
	src/replay/baselines.c \
	src/replay/baselines.h \
	src/replay/from_acct.c \
	src/replay/from_acct.h \
	src/replay/job_log.c \
	src/replay/job_log.h \
	src/replay/replay.c \
	src/replay/replay.h \
	src/replay/summary.c \
	src/replay/summary.h \
	src/replay/swf.c \
	src/replay/swf.h
