# The core of the daemon.

if WITH_SLURM
bin_sextantd_SOURCES += \
	src/sextantd/bookkeeper.c \
	src/sextantd/bookkeeper.h \
	src/sextantd/daemon.h \
	src/sextantd/eta.c \
	src/sextantd/gantt.c \
	src/sextantd/history.c \
	src/sextantd/history.h \
	src/sextantd/inputs.c \
	src/sextantd/inputs.h \
	src/sextantd/inquiry.c \
	src/sextantd/inquiry.h \
	src/sextantd/log.c \
	src/sextantd/main.c \
	src/sextantd/server.c \
	src/sextantd/server.h \
	src/sextantd/session.c \
	src/sextantd/session.h \
	src/sextantd/stages.c \
	src/sextantd/stages.h \
	src/sextantd/status.c \
	src/sextantd/steer.c \
	src/sextantd/verdicts.c \
	src/sextantd/verdicts.h

libstore_la_SOURCES += \
	src/store/v2/advice.h \
	src/store/v2/balance.h \
	src/store/v2/gains.h \
	src/store/v2/history.h \
	src/store/v2/usage.h
endif
