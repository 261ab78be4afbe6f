# Advice at submission.

BASE_SOURCE_FILES += \
	src/common/variant.c \
	src/common/variant.h \
	src/counsel/asking.c \
	src/counsel/asking.h \
	src/counsel/berth.c \
	src/counsel/berth.h \
	src/counsel/dossier.c \
	src/counsel/dossier.h \
	src/counsel/evidence.c \
	src/counsel/evidence.h \
	src/counsel/indexes.c \
	src/counsel/indexes.h \
	src/counsel/limit.c \
	src/counsel/limit.h \
	src/counsel/ruling.c \
	src/counsel/ruling.h \
	src/counsel/words.c \
	src/counsel/words.h

bin_sextant_SOURCES += \
	src/sextant/counsel.c \
	src/sextant/counsel.h \
	src/sextant/counsel_environment.c \
	src/sextant/counsel_environment.h \
	src/sextant/counsel_partitions.c \
	src/sextant/counsel_partitions.h \
	src/sextant/counsel_script.c \
	src/sextant/counsel_script.h

if WITH_SLURM
libdaemon_la_SOURCES += \
	src/sextantd/advice.c \
	src/sextantd/advice.h \
	src/sextantd/advice_berths.c \
	src/sextantd/advice_berths.h \
	src/sextantd/advice_dossier.c \
	src/sextantd/advice_dossier.h \
	src/sextantd/advice_requests.c \
	src/sextantd/advice_requests.h \
	src/sextantd/advice_table.c

job_submit_sextant_la_SOURCES = \
	plugins/job_submit/advice.c \
	plugins/job_submit/advice.h \
	plugins/job_submit/plugin.c \
	plugins/job_submit/recent.c \
	plugins/job_submit/recent.h \
	plugins/job_submit/request.c \
	plugins/job_submit/request.h \
	plugins/job_submit/shelf.c \
	plugins/job_submit/shelf.h \
	plugins/job_submit/steer.c \
	plugins/job_submit/steer.h
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_advice
tests_unit_test_advice_CFLAGS = $(PROGRAM_CFLAGS)
tests_unit_test_advice_LDADD = $(PROGRAM_LIBS) $(CMOCKA_LIBS)
endif

EXTRA_DIST += NEWS
