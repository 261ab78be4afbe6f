# Every decision, with no socket, SQL or clock.

LIBENGINE = src/engine/libengine.a $(LIBNODES) $(LIBCLASSIFY) $(LIBBAYESOPT) $(LIBPIPELINE) \
	$(LIBADVICE)

noinst_LIBRARIES += src/engine/libengine.a
src_engine_libengine_a_SOURCES = \
	src/engine/feedback.c \
	src/engine/feedback.h \
	src/engine/state.h \
	src/engine/worker_speeds.c \
	src/engine/worker_speeds.h
