# Balancing reduce work.

bin_sextant_SOURCES += \
	src/sextant/balance.c \
	src/sextant/partition.c

if WITH_SLURM
bin_sextantd_SOURCES += \
	src/sextantd/balance.c
endif
