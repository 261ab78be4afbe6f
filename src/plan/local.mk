# Schedules for a task graph.

LIBPLAN = src/plan/libplan.a $(LIBCOMMON)

noinst_LIBRARIES += src/plan/libplan.a
src_plan_libplan_a_SOURCES = \
	src/plan/forecast.c \
	src/plan/forecast.h \
	src/plan/heft.c \
	src/plan/heft.h \
	src/plan/kernel.h \
	src/plan/list_sched.c \
	src/plan/list_sched.h \
	src/plan/local_search.c \
	src/plan/local_search.h \
	src/plan/lower_bound.c \
	src/plan/lower_bound.h \
	src/plan/mcs.c \
	src/plan/mcs.h \
	src/plan/multistart.c \
	src/plan/multistart.h \
	src/plan/noise.c \
	src/plan/noise.h \
	src/plan/plan.c \
	src/plan/plan.h \
	src/plan/problem.c \
	src/plan/problem.h \
	src/plan/rank.c \
	src/plan/rank.h \
	src/plan/resource_profile.c \
	src/plan/resource_profile.h \
	src/plan/schedule.c \
	src/plan/schedule.h \
	src/plan/schedule_eval.c \
	src/plan/schedule_eval.h \
	src/plan/schedule_eval_body.h \
	src/plan/search.c \
	src/plan/search.h \
	src/plan/search_worker.c \
	src/plan/search_worker.h \
	src/plan/task_order.c \
	src/plan/task_order.h \
	src/plan/timed_schedule.c \
	src/plan/timed_schedule.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_plan
tests_unit_test_plan_LDFLAGS = $(call whole_archive,src/plan/libplan.a)
tests_unit_test_plan_LDADD = $(LIBPLAN) $(TEST_LIBS)
tests_unit_test_plan_SOURCES = \
	tests/unit/plan/heft.c \
	tests/unit/plan/test_plan.c
endif
