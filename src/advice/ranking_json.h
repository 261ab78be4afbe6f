#ifndef SEXTANT_ADVICE_RANKING_JSON_H
#define SEXTANT_ADVICE_RANKING_JSON_H

#include "advice/ranking.h"

/* Adds a ranking to the object, as `sextant advise --json` shows it. It takes milliseconds. */
void sx_ranking_write_json(const struct sx_ranking *ranking, json_object *object);

#endif
