# Measuring jobs and nodes, and classifying jobs.

libsextant_la_SOURCES += \
	src/classify/kmeans.c \
	src/classify/kmeans.h

bin_sextant_SOURCES += \
	src/sextant/classify.c \
	src/sextant/nodes.c \
	src/sextant/probe.c

if WITH_SLURM
bin_sextantd_SOURCES += \
	src/sextantd/nodes.c \
	src/sextantd/nodes.h \
	src/sextantd/usage.c

libplugin_la_SOURCES += \
	plugins/common/billing.c \
	plugins/common/billing.h

spank_sextant_la_SOURCES = \
	plugins/spank/inputs.c \
	plugins/spank/inputs.h \
	plugins/spank/plugin.c
endif
