# The event simulator of Slurm.

LIBSIM = src/sim/libsim.a $(LIBENGINE) $(LIBRULES)

noinst_LIBRARIES += src/sim/libsim.a
src_sim_libsim_a_SOURCES = \
	src/sim/comparison.c \
	src/sim/comparison.h \
	src/sim/controller.h \
	src/sim/plugin.c \
	src/sim/plugin.h \
	src/sim/plugin_calls.c \
	src/sim/problem_sim.c \
	src/sim/problem_sim.h \
	src/sim/queue.c \
	src/sim/queue.h \
	src/sim/running.c \
	src/sim/running.h \
	src/sim/savings.c \
	src/sim/savings.h \
	src/sim/savings_tracker.c \
	src/sim/savings_tracker.h \
	src/sim/scenario.c \
	src/sim/scenario.h \
	src/sim/schedulers.c \
	src/sim/schedulers.h \
	src/sim/select.c \
	src/sim/select.h \
	src/sim/sim.c \
	src/sim/sim.h \
	src/sim/snapshot.c \
	src/sim/snapshot.h \
	src/sim/workflow_sim.c \
	src/sim/workflow_sim.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_sim
tests_unit_test_sim_LDFLAGS = $(call whole_archive,src/sim/libsim.a)
tests_unit_test_sim_LDADD = $(LIBSIM) $(TEST_LIBS)
tests_unit_test_sim_SOURCES = \
	tests/unit/sim/busy_eta.c \
	tests/unit/sim/busy_eta.h \
	tests/unit/sim/eta.c \
	tests/unit/sim/invariants.c \
	tests/unit/sim/invariants.h \
	tests/unit/sim/problem_sim.c \
	tests/unit/sim/savings.c \
	tests/unit/sim/savings_tracker.c \
	tests/unit/sim/test_sextant.c \
	tests/unit/sim/test_stock.c
endif
