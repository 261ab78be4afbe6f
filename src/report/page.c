#include "report/page.h"

#include "common/text.h"

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2329;background:#fff;max-width:1100px;"
    "margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem;overflow-wrap:anywhere}\n"
    "svg{max-width:100%;height:auto}\n";

void sx_page_begin(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    sx_text_print_markup(out, title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", style);
    sx_text_print_markup(out, title);
    fputs("</h1>\n", out);
}

void sx_page_end(FILE *out)
{
    fputs("</body>\n</html>\n", out);
}
