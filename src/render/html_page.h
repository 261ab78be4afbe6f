#ifndef SEXTANT_RENDER_HTML_PAGE_H
#define SEXTANT_RENDER_HTML_PAGE_H

#include <stdio.h>

/* The two ends of a self-contained HTML page. */
void sx_html_page_begin(FILE *out, const char *title);
void sx_html_page_end(FILE *out);

#endif
