# Steering pipelines on a cluster.

libsextant_la_SOURCES += \
	src/pipeline/cluster.c \
	src/pipeline/cluster.h \
	src/pipeline/dispatch.c \
	src/pipeline/dispatch.h \
	src/pipeline/hosts.c \
	src/pipeline/hosts.h \
	src/pipeline/memory.c \
	src/pipeline/memory.h \
	src/pipeline/outlook.c \
	src/pipeline/outlook.h \
	src/pipeline/pipeline.c \
	src/pipeline/pipeline.h \
	src/pipeline/stock.c \
	src/pipeline/stock.h

bin_sextant_SOURCES += \
	src/sextant/pause.c

if WITH_SLURM
libdaemon_la_SOURCES += \
	src/sextantd/gains.c \
	src/sextantd/gains.h \
	src/sextantd/mode.c

sched_backfill_la_SOURCES = \
	plugins/sched/access.c \
	plugins/sched/access.h \
	plugins/sched/agent.c \
	plugins/sched/agent.h \
	plugins/sched/course.c \
	plugins/sched/course.h \
	plugins/sched/helm.c \
	plugins/sched/helm.h \
	plugins/sched/ledger.c \
	plugins/sched/ledger.h \
	plugins/sched/plugin.c \
	plugins/sched/roster.c \
	plugins/sched/roster.h \
	plugins/sched/survey.c \
	plugins/sched/survey.h \
	plugins/sched/yields.c \
	plugins/sched/yields.h
endif
