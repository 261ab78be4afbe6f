# Node types and probes.

LIBNODES = src/nodes/libnodes.a $(LIBJOB) $(HWLOC_LIBS)

noinst_LIBRARIES += src/nodes/libnodes.a
src_nodes_libnodes_a_SOURCES = \
	src/nodes/label.c \
	src/nodes/label.h \
	src/nodes/probe.h \
	src/nodes/probe_hardware.c \
	src/nodes/probe_speeds.c \
	src/nodes/registry.c \
	src/nodes/registry.h \
	src/nodes/subtype.c \
	src/nodes/subtype.h \
	src/nodes/type_config.c \
	src/nodes/type_config.h \
	src/nodes/type_summary.c \
	src/nodes/type_summary.h
