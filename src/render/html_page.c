#include "render/html_page.h"

#include "common/escape.h"

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2329;background:#fff;max-width:1100px;"
    "margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem;overflow-wrap:anywhere}\n"
    "h2{font-size:1.15rem;margin-top:2rem}\n"
    "p{max-width:46rem}.lead{font-size:1.1rem;border-left:4px solid #3572b0;padding-left:1rem}\n"
    "svg{max-width:100%;height:auto}\n"
    ".scroll{overflow-x:auto;margin-bottom:1rem}\n"
    "table{border-collapse:collapse;width:100%;font-size:14px}\n"
    "th,td{padding:.3rem .5rem;text-align:left;border-bottom:1px solid #e3e6ea;max-width:16rem;"
    "overflow:hidden;text-overflow:ellipsis}td{white-space:nowrap}\n"
    "th button{all:unset;cursor:pointer}th button:focus-visible{outline:2px solid #3572b0}\n"
    "[aria-sort=ascending]:after{content:' \\25b4'}[aria-sort=descending]:after{content:' "
    "\\25be'}\n"
    ".n{text-align:right;font-variant-numeric:tabular-nums}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,26rem),1fr));gap:1."
    "5rem 2.5rem}\n"
    "figure{margin:0}figcaption{font-weight:600;margin-bottom:.4rem}\n"
    "small{font-weight:400;margin-left:.5rem}small i{width:.7rem;height:.7rem;margin:0 .25rem 0 "
    ".5rem}\n"
    ".bars{display:grid;grid-template-columns:fit-content(10rem) 1fr auto;gap:2px "
    ".6rem;font-size:13px}\n"
    ".bars>*{overflow:hidden;white-space:nowrap;text-overflow:ellipsis}.bars div{display:flex}\n"
    "i{display:inline-block}.bad{background:#d9603b}.good{background:#3572b0}.unknown{background:#"
    "c4cad1}\n"
    "@media(max-width:30rem){table{font-size:12px}th,td{padding:.3rem .2rem}"
    "td:first-child{white-space:normal}}\n"
    "@media(prefers-color-scheme:dark){:root{color-scheme:dark}body{color:#dfe3e8;background:#"
    "16191d}"
    "th,td{border-color:#343a41}svg{background:#fff}.unknown{background:#59616b}}\n";

/* A click on a heading sorts its table. */
static const char script[] =
    "for (const th of document.querySelectorAll('th')) th.onclick = () => {\n"
    "  const body = th.closest('table').tBodies[0], numeric = th.className == 'n';\n"
    "  const down = th.ariaSort ? th.ariaSort == 'ascending' : numeric;\n"
    "  const order = (a, b) => numeric ? a.dataset.value - b.dataset.value\n"
    "    : a.textContent.localeCompare(b.textContent, undefined, {numeric: true});\n"
    "  for (const other of th.parentNode.cells) other.ariaSort = null;\n"
    "  th.ariaSort = down ? 'descending' : 'ascending';\n"
    "  body.append(...[...body.rows].sort((a, b) =>\n"
    "    (down ? -1 : 1) * order(a.cells[th.cellIndex], b.cells[th.cellIndex])));\n"
    "};\n";

void sx_html_page_begin(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    sx_escape_print_markup(out, title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", style);
    sx_escape_print_markup(out, title);
    fputs("</h1>\n", out);
}

void sx_html_page_end(FILE *out)
{
    fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", script);
}
