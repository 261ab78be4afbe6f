#include "sextant/counsel.h"

int sx_counsel_predict(const struct sx_counsel_query *query)
{
    sx_cli_warn("%s: this is not built", query->subject);
    return 1;
}

int sx_counsel_advise(const struct sx_counsel_query *query)
{
    sx_cli_warn("%s: this is not built", query->subject);
    return 1;
}
