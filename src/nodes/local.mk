# Node types and probes.

LIBNODES = src/nodes/libnodes.a $(LIBJOB) $(HWLOC_LIBS)

noinst_LIBRARIES += src/nodes/libnodes.a
src_nodes_libnodes_a_SOURCES = \
	src/nodes/probe.h \
	src/nodes/probe_hardware.c \
	src/nodes/probe_speeds.c \
	src/nodes/type_config.c \
	src/nodes/type_config.h \
	src/nodes/types.c \
	src/nodes/types.h
