# Finding a job's inputs in its script, without running it.

LIBINPUTS = src/inputs/libinputs.a $(LIBJOB)

noinst_LIBRARIES += src/inputs/libinputs.a
src_inputs_libinputs_a_SOURCES = \
	src/inputs/arena.c \
	src/inputs/arena.h \
	src/inputs/arithmetic.c \
	src/inputs/awk.c \
	src/inputs/builtins.c \
	src/inputs/candidates.c \
	src/inputs/candidates.h \
	src/inputs/expand.c \
	src/inputs/file_system.h \
	src/inputs/files.c \
	src/inputs/files.h \
	src/inputs/finder.c \
	src/inputs/finder.h \
	src/inputs/interpreter.c \
	src/inputs/mentions.c \
	src/inputs/scan.c \
	src/inputs/scan.h \
	src/inputs/sheet.c \
	src/inputs/sheet.h \
	src/inputs/shell.h \
	src/inputs/stated.c \
	src/inputs/stated.h \
	src/inputs/syntax.c \
	src/inputs/syntax.h \
	src/inputs/text_tools.c \
	src/inputs/tools.c \
	src/inputs/variables.c

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_inputs
tests_unit_test_inputs_LDFLAGS = $(call whole_archive,src/inputs/libinputs.a)
tests_unit_test_inputs_LDADD = $(LIBINPUTS) $(TEST_LIBS)
tests_unit_test_inputs_SOURCES = \
	tests/unit/inputs/finder.c \
	tests/unit/inputs/fixture.c \
	tests/unit/inputs/fixture.h \
	tests/unit/inputs/stated.c
endif
