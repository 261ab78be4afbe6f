# Balancing reduce work.

libsextant_la_SOURCES += \
	src/balance/auto.c \
	src/balance/deal.c \
	src/balance/gauge.c \
	src/balance/gauge.h \
	src/balance/items.c \
	src/balance/items.h \
	src/balance/joblog.c \
	src/balance/joblog.h \
	src/balance/pack.c \
	src/balance/paper.c \
	src/balance/pile.c \
	src/balance/pile.h \
	src/balance/policy.h \
	src/balance/progress.c \
	src/balance/progress.h \
	src/balance/recipe.c \
	src/balance/recipe.h \
	src/balance/share.c \
	src/balance/share.h \
	src/balance/splitter.c \
	src/balance/splitter.h \
	src/balance/turn.c \
	src/balance/turn.h

bin_sextant_SOURCES += \
	src/sextant/balance.c \
	src/sextant/balance.h \
	src/sextant/balance_local.c \
	src/sextant/balance_progress.c \
	src/sextant/balance_remote.c \
	src/sextant/balance_slurm.c \
	src/sextant/balance_worker.c \
	src/sextant/partition.c

if WITH_SLURM
libdaemon_la_SOURCES += \
	src/sextantd/balance.c \
	src/sextantd/balance.h \
	src/sextantd/crew.h \
	src/sextantd/crew_speeds.c \
	src/sextantd/crew_store.c
endif
