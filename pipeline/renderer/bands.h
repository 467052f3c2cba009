/* An item too large for a lane goes in bands of rows, which idle threads help with and which are received in
 * order. */
#pragma once

#include "pipeline/renderer/lanes.h"

/* Renders slice `place` of the request. `ready` is as a Slice's. */
bool render_in_bands(Renderer *renderer, Lane *lane, const Request *request, size_t place,
                     const Surface *ready, Error *error);

static inline bool request_goes_on(const Request *request, Error *error) {
    return !request->cancelled || !*request->cancelled || fail(error, ERROR_CANCELLED, "stopped");
}
