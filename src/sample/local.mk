# Measuring a job's use of its node.

LIBSAMPLE = src/sample/libsample.a $(LIBJOB)

noinst_LIBRARIES += src/sample/libsample.a
src_sample_libsample_a_SOURCES = \
	src/sample/accumulator.c \
	src/sample/accumulator.h \
	src/sample/downsampler.c \
	src/sample/downsampler.h \
	src/sample/proc.c \
	src/sample/proc.h \
	src/sample/proc_tree.c \
	src/sample/proc_tree.h
