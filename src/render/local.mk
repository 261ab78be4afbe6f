# Tables, JSON, charts and pages.

LIBRENDER = src/render/librender.a $(LIBCOMMON)

noinst_LIBRARIES += src/render/librender.a
src_render_librender_a_SOURCES = \
	src/render/bar_chart.c \
	src/render/bar_chart.h \
	src/render/document.c \
	src/render/document.h \
	src/render/gantt.c \
	src/render/gantt.h \
	src/render/gantt_svg.c \
	src/render/gantt_text.c \
	src/render/html_page.c \
	src/render/html_page.h \
	src/render/json_writer.c \
	src/render/json_writer.h \
	src/render/table.c \
	src/render/table.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_render
tests_unit_test_render_LDFLAGS = $(call whole_archive,src/render/librender.a)
tests_unit_test_render_LDADD = $(LIBRENDER) $(TEST_LIBS)
tests_unit_test_render_SOURCES = \
	tests/unit/render/output.c
endif
