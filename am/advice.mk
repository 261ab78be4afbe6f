# Advice at submission.

bin_sextant_SOURCES += \
	src/sextant/counsel.c \
	src/sextant/counsel.h

if WITH_SLURM
bin_sextantd_SOURCES += \
	src/sextantd/advice.c

job_submit_sextant_la_SOURCES = \
	plugins/job_submit/plugin.c
endif
