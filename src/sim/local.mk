# The event simulator of Slurm.

LIBSIM = src/sim/libsim.a $(LIBENGINE) $(LIBRULES)

noinst_LIBRARIES += src/sim/libsim.a
src_sim_libsim_a_SOURCES = \
	src/sim/savings.c \
	src/sim/savings.h \
	src/sim/stock.c \
	src/sim/stock.h \
	src/sim/workflow_sim.c \
	src/sim/workflow_sim.h \
	src/sim/world.c \
	src/sim/world.h
