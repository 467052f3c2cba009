#pragma once

#include "pipeline/base/text.h"
#include "pipeline/surface/surface.h"

/* A CSS name, #rgb, #rgba, #rrggbb or #rrggbbaa, at maxval 255. */
bool color_from_word(const char *word, Color *color);
void colors_offer_names(Suggestion *suggestion);
