#include "render/bar_chart.h"

#include <math.h>

#include "common/escape.h"

void sx_bar_chart_print_html(FILE *out, const char *title, const struct sx_bar_chart_row *bars,
                             int count, bool legend)
{
    double max = 0;

    for (int i = 0; i < count; i++)
        max = fmax(max, bars[i].total);
    if (max == 0)
        return;
    fprintf(out, "<figure><figcaption>%s%s</figcaption><div class=\"bars\">\n", title,
            legend ? "<small><i class=\"bad\"></i>wasted <i class=\"good\"></i>used <i "
                     "class=\"unknown\"></i>not measured</small>"
                   : "");
    for (const struct sx_bar_chart_row *bar = bars; bar < bars + count; bar++) {
        fputs("<span>", out);
        sx_escape_print_markup(out, bar->label);
        fprintf(
            out,
            "</span><div><i class=\"bad\" style=\"width:%.2f%%\"></i><i class=\"good\" "
            "style=\"width:%.2f%%\"></i>"
            "<i class=\"unknown\" style=\"width:%.2f%%\"></i></div><span class=\"n\">%.*f</span>\n",
            100 * bar->bad / max, 100 * fmax(bar->total - bar->bad - bar->unknown, 0) / max,
            100 * bar->unknown / max, bar->total < 10 && bar->total != floor(bar->total),
            bar->total);
    }
    fputs("</div></figure>\n", out);
}
