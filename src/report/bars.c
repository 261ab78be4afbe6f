#include "report/bars.h"

#include <math.h>

#include "common/text.h"

void sx_bars_print_html(FILE *out, const char *title, const struct sx_stacked_bar *bars, int count,
                        bool legend)
{
    double most = 0;

    for (int i = 0; i < count; i++)
        most = fmax(most, bars[i].total);
    if (most == 0)
        return;
    fprintf(out, "<figure><figcaption>%s%s</figcaption><div class=\"bars\">\n", title,
            legend ? "<small><i class=\"bad\"></i>wasted <i class=\"good\"></i>used <i "
                     "class=\"unknown\"></i>not measured</small>"
                   : "");
    for (const struct sx_stacked_bar *bar = bars; bar < bars + count; bar++) {
        fputs("<span>", out);
        sx_text_print_markup(out, bar->label);
        fprintf(
            out,
            "</span><div><i class=\"bad\" style=\"width:%.2f%%\"></i><i class=\"good\" "
            "style=\"width:%.2f%%\"></i>"
            "<i class=\"unknown\" style=\"width:%.2f%%\"></i></div><span class=\"n\">%.*f</span>\n",
            100 * bar->bad / most, 100 * fmax(bar->total - bar->bad - bar->unknown, 0) / most,
            100 * bar->unknown / most, bar->total < 10 && bar->total != floor(bar->total),
            bar->total);
    }
    fputs("</div></figure>\n", out);
}
