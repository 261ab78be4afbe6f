# All SQL.

LIBSTORE = src/store/libstore.a $(LIBJOB) $(SQLITE_LIBS)

noinst_LIBRARIES += src/store/libstore.a
src_store_libstore_a_SOURCES = \
	src/store/salvage.c \
	src/store/salvage.h \
	src/store/schema.c \
	src/store/schema.h \
	src/store/store.c \
	src/store/store.h
