# The reader of tables.

LIBCSV = src/csv/libcsv.a $(LIBCOMMON) -lcsv

noinst_LIBRARIES += src/csv/libcsv.a
src_csv_libcsv_a_SOURCES = \
	src/csv/cells.c \
	src/csv/cells.h \
	src/csv/dialect.c \
	src/csv/dialect.h \
	src/csv/number.c \
	src/csv/number.h \
	src/csv/reader.c \
	src/csv/reader.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_csv
tests_unit_test_csv_LDFLAGS = $(call whole_archive,src/csv/libcsv.a)
tests_unit_test_csv_LDADD = $(LIBCSV) $(TEST_LIBS)
tests_unit_test_csv_SOURCES = \
	tests/unit/csv/number.c \
	tests/unit/csv/reader.c
endif
