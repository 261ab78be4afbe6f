#ifndef SEXTANT_RENDER_DOCUMENT_H
#define SEXTANT_RENDER_DOCUMENT_H

#include "render/table.h"

/* Writes one report of headings, paragraphs and tables either as text or as the body of a page. */
struct sx_document {
    FILE *out;
    bool html;
    int columns; /* at which text is wrapped */
};

/* The paragraph that comes first, and stands out. */
void sx_document_lead(const struct sx_document *document, const char *text);

void sx_document_heading(const struct sx_document *document, const char *text);
void sx_document_paragraph(const struct sx_document *document, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void sx_document_table(const struct sx_document *document, const struct sx_table *table);

#endif
