# How long a job waits for nodes.

LIBWAITS = src/waits/libwaits.a $(LIBPREDICT)

noinst_LIBRARIES += src/waits/libwaits.a
src_waits_libwaits_a_SOURCES = \
	src/waits/experts.c \
	src/waits/experts.h \
	src/waits/learner.c \
	src/waits/learner.h \
	src/waits/mixture.c \
	src/waits/mixture.h \
	src/waits/model.c \
	src/waits/model.h \
	src/waits/queue.c \
	src/waits/queue.h \
	src/waits/timeline.c \
	src/waits/timeline.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_waits
tests_unit_test_waits_LDFLAGS = $(call whole_archive,src/waits/libwaits.a)
tests_unit_test_waits_LDADD = $(LIBWAITS) $(TEST_LIBS)
tests_unit_test_waits_SOURCES = \
	tests/unit/waits/model.c \
	tests/unit/waits/queue.c
endif
