/* An item too large for a lane goes in bands of rows, which idle threads help with and which are received in
 * order. */
#pragma once

#include "pipeline/renderer/lanes.h"

/* Renders slice `place` of the request, which would take `whole_nbytes` in one go. */
bool render_in_bands(Renderer *renderer, Lane *lane, const Request *request, size_t place,
                     size_t whole_nbytes, Error *error);

static inline bool request_goes_on(const Request *request, Error *error) {
    return !request->cancelled || !*request->cancelled || fail(error, ERROR_CANCELLED, "stopped");
}
