/* What a run on the CPU will take. Speeds differ too much between machines and pictures for a formula, so
 * some items, or a band of each, are really rendered, encoded and hashed. */
#pragma once

#include "pipeline/item/selection.h"
#include "pipeline/renderer/options.h"

typedef struct {
    double seconds;
    double delivery_seconds; /* the part that turns pieces into files, which no GPU takes over */
    double peak_nbytes;      /* of the whole process */
    double file_nbytes;
} Forecast;

/* Items with a fault are passed over. */
bool forecast_run(const Item *sample, const Selection *selection, const RendererOptions *options,
                  Forecast *forecast, Error *error);
