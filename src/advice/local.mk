# Ranking node types for a request. A plugin holds it, so it must not use LAPACK.

LIBADVICE = src/advice/libadvice.a $(LIBJOB)

noinst_LIBRARIES += src/advice/libadvice.a
src_advice_libadvice_a_SOURCES = \
	src/advice/counts.c \
	src/advice/counts.h \
	src/advice/evidence.c \
	src/advice/evidence.h \
	src/advice/gpu_advice.c \
	src/advice/gpu_advice.h \
	src/advice/gpu_profile.c \
	src/advice/gpu_profile.h \
	src/advice/kind_profile.c \
	src/advice/kind_profile.h \
	src/advice/like_request.c \
	src/advice/like_request.h \
	src/advice/limit.c \
	src/advice/limit.h \
	src/advice/message.c \
	src/advice/message.h \
	src/advice/node_group.c \
	src/advice/node_group.h \
	src/advice/objective.h \
	src/advice/profile_cache.c \
	src/advice/profile_cache.h \
	src/advice/ranking.c \
	src/advice/ranking.h \
	src/advice/ranking_json.c \
	src/advice/scaled_estimate.c \
	src/advice/scaled_estimate.h \
	src/advice/scaling.c \
	src/advice/scaling.h \
	src/advice/suggestion.c \
	src/advice/suggestion.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_advice
tests_unit_test_advice_LDFLAGS = $(call whole_archive,src/advice/libadvice.a)
tests_unit_test_advice_LDADD = $(LIBADVICE) $(TEST_LIBS)
tests_unit_test_advice_SOURCES = \
	tests/unit/advice/counts.c \
	tests/unit/advice/fixture.c \
	tests/unit/advice/fixture.h \
	tests/unit/advice/gpu_advice.c \
	tests/unit/advice/kind_profile.c \
	tests/unit/advice/node_group.c \
	tests/unit/advice/profile_cache.c \
	tests/unit/advice/ranking.c \
	tests/unit/advice/suggestion.c
endif
