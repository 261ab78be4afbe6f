# Measuring jobs and nodes, and classifying jobs.

# What the sampler shares with the programs.
USAGE_SOURCE_FILES = \
	src/usage/meter.c \
	src/usage/meter.h \
	src/usage/proc.c \
	src/usage/proc.h \
	src/usage/tree.c \
	src/usage/tree.h \
	src/usage/usage.c \
	src/usage/usage.h

libsextant_la_SOURCES += \
	$(USAGE_SOURCE_FILES) \
	src/classify/curves.c \
	src/classify/curves.h \
	src/classify/distance.c \
	src/classify/distance.h \
	src/classify/gallery.c \
	src/classify/gallery.h \
	src/classify/kmeans.c \
	src/classify/kmeans.h \
	src/classify/likeness.c \
	src/classify/likeness.h \
	src/probe/hardware.c \
	src/probe/probe.h \
	src/probe/rules.c \
	src/probe/rules.h \
	src/probe/speeds.c \
	src/probe/types.c \
	src/probe/types.h

bin_sextant_SOURCES += \
	src/sextant/classify.c \
	src/sextant/nodes.c \
	src/sextant/probe.c

if WITH_SLURM
libdaemon_la_SOURCES += \
	src/sextantd/nodes.c \
	src/sextantd/nodes.h \
	src/sextantd/nodes_probes.c \
	src/sextantd/nodes_report.c \
	src/sextantd/nodes_state.h \
	src/sextantd/usage.c \
	src/sextantd/usage.h

libplugin_la_SOURCES += \
	plugins/common/billing.c \
	plugins/common/billing.h

spank_sextant_la_LIBADD += librelease.la
spank_sextant_la_SOURCES = \
	$(USAGE_SOURCE_FILES) \
	plugins/spank/filter.c \
	plugins/spank/filter.h \
	plugins/spank/inputs.c \
	plugins/spank/inputs.h \
	plugins/spank/plugin.c \
	plugins/spank/sampler.c \
	plugins/spank/sampler.h \
	plugins/spank/step.c \
	plugins/spank/step.h \
	plugins/spank/thread.c \
	plugins/spank/thread.h \
	src/common/auth.c
endif
