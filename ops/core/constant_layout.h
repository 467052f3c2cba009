/* Lets the compiler see a pixel's shape in memory, so that it unrolls and vectorises loads and stores. */
#pragma once

#include "pipeline/surface/layout.h"

/* Bit counts as gray. */
KERNEL_FN Layout constant_layout(int channels, bool wide, uint16_t maxval) {
    Layout layout = layout_make(channels > 2 ? IMAGE_RGB : IMAGE_GRAY, wide ? 65535 : 255, channels % 2 == 0);
    layout.maxval = maxval;
    return layout;
}

#define CONSTANT_LAYOUT_CASES(count, layout, function, ...)                                                  \
    case count:                                                                                              \
        if ((layout).sample == SAMPLE_U8)                                                                    \
            function(__VA_ARGS__, constant_layout(count, false, (layout).maxval));                           \
        else                                                                                                 \
            function(__VA_ARGS__, constant_layout(count, true, (layout).maxval));                            \
        break;

/* Calls the inlined function with these arguments and then the layout, from one of eight copies. */
#define WITH_CONSTANT_LAYOUT(layout, function, ...)                                                          \
    switch ((layout).channels) {                                                                             \
    default:                                                                                                 \
        CONSTANT_LAYOUT_CASES(1, layout, function, __VA_ARGS__)                                              \
        CONSTANT_LAYOUT_CASES(2, layout, function, __VA_ARGS__)                                              \
        CONSTANT_LAYOUT_CASES(3, layout, function, __VA_ARGS__)                                              \
        CONSTANT_LAYOUT_CASES(4, layout, function, __VA_ARGS__)                                              \
    }
