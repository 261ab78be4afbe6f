# A job's class and its nearest neighbour.

LIBCLASSIFY = src/classify/libclassify.a $(LIBJOB)

noinst_LIBRARIES += src/classify/libclassify.a
src_classify_libclassify_a_SOURCES = \
	src/classify/classify.c \
	src/classify/classify.h \
	src/classify/curves.c \
	src/classify/curves.h \
	src/classify/distance.c \
	src/classify/distance.h \
	src/classify/kmeans.c \
	src/classify/kmeans.h \
	src/classify/nearest.c \
	src/classify/nearest.h \
	src/classify/step_totals.c \
	src/classify/step_totals.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_classify
tests_unit_test_classify_LDFLAGS = $(call whole_archive,src/classify/libclassify.a)
tests_unit_test_classify_LDADD = $(LIBCLASSIFY) $(TEST_LIBS)
tests_unit_test_classify_SOURCES = \
	tests/unit/classify/classify.c \
	tests/unit/classify/distance.c \
	tests/unit/classify/nearest.c \
	tests/unit/classify/step_totals.c
endif
