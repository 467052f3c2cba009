/* What a run on a GPU will take. All lanes really render for a moment, as only that fills the GPU. */
#pragma once

#include "pipeline/inspect/forecast.h"

/* From the back end's start to its end. `on_cpu` gives the host's share. Items with a fault are passed over.
 */
bool forecast_gpu_seconds(const Item *sample, const Selection *selection, const RendererOptions *options,
                          const Forecast *on_cpu, double *seconds, Error *error);
