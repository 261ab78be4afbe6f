# The reader of tables.

LIBCSV = src/csv/libcsv.a $(LIBCOMMON) -lcsv

noinst_LIBRARIES += src/csv/libcsv.a
src_csv_libcsv_a_SOURCES = \
	src/csv/cells.c \
	src/csv/cells.h \
	src/csv/number.c \
	src/csv/number.h \
	src/csv/reader.c \
	src/csv/reader.h
