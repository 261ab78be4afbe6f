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
