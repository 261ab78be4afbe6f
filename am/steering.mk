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
	src/pipeline/queue.c \
	src/pipeline/queue.h \
	src/pipeline/savings.c \
	src/pipeline/savings.h \
	src/pipeline/steerable.c \
	src/pipeline/steerable.h \
	src/pipeline/stock.c \
	src/pipeline/stock.h \
	src/pipeline/waiting.c \
	src/pipeline/waiting.h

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
	plugins/sched/backfill.c \
	plugins/sched/backfill.h \
	plugins/sched/course.c \
	plugins/sched/course.h \
	plugins/sched/headroom.c \
	plugins/sched/headroom.h \
	plugins/sched/helm.c \
	plugins/sched/helm.h \
	plugins/sched/launch.c \
	plugins/sched/launch.h \
	plugins/sched/ledger.c \
	plugins/sched/ledger.h \
	plugins/sched/newcomers.c \
	plugins/sched/newcomers.h \
	plugins/sched/plugin.c \
	plugins/sched/roster.c \
	plugins/sched/roster.h \
	plugins/sched/starts.c \
	plugins/sched/starts.h \
	plugins/sched/survey.c \
	plugins/sched/survey.h \
	plugins/sched/yields.c \
	plugins/sched/yields.h
endif
