# The core of the daemon, and its status.

bin_sextant_SOURCES += \
	src/sextant/prometheus.c \
	src/sextant/prometheus.h

if WITH_SLURM
libdaemon_la_SOURCES += \
	src/sextantd/ageing.c \
	src/sextantd/ageing.h \
	src/sextantd/bookkeeper.c \
	src/sextantd/bookkeeper.h \
	src/sextantd/catchup.c \
	src/sextantd/catchup.h \
	src/sextantd/chores.c \
	src/sextantd/chores.h \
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
	src/sextantd/quota.c \
	src/sextantd/quota.h \
	src/sextantd/reports.c \
	src/sextantd/routes.c \
	src/sextantd/routes.h \
	src/sextantd/seats.c \
	src/sextantd/seats.h \
	src/sextantd/server.c \
	src/sextantd/server.h \
	src/sextantd/session.c \
	src/sextantd/session.h \
	src/sextantd/stages.c \
	src/sextantd/stages.h \
	src/sextantd/state.c \
	src/sextantd/state.h \
	src/sextantd/status.c \
	src/sextantd/steer.c \
	src/sextantd/verdicts.c \
	src/sextantd/verdicts.h

libstore_la_SOURCES += \
	src/store/salvage.c \
	src/store/salvage.h
endif
