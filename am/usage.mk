# Measuring jobs and nodes, and classifying jobs.

libsextant_la_SOURCES += \
	src/classify/kmeans.c \
	src/classify/kmeans.h \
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
bin_sextantd_SOURCES += \
	src/sextantd/nodes.c \
	src/sextantd/nodes.h \
	src/sextantd/nodes_probes.c \
	src/sextantd/nodes_report.c \
	src/sextantd/nodes_state.h \
	src/sextantd/usage.c

libplugin_la_SOURCES += \
	plugins/common/billing.c \
	plugins/common/billing.h

spank_sextant_la_SOURCES = \
	plugins/spank/inputs.c \
	plugins/spank/inputs.h \
	plugins/spank/plugin.c
endif
