/* What a pixel is made of, and how large an image is. */
#pragma once

#include "pipeline/base/portable.h"

enum { MAX_SIDE = 1048576, MAX_MAXVAL = 65535 };

/* What the channels mean. Those of IMAGE_DATA are numbers with no look, as an index dump's are. */
typedef enum { IMAGE_BIT, IMAGE_GRAY, IMAGE_RGB, IMAGE_DATA } ImageType;

typedef enum { SAMPLE_U8, SAMPLE_U16, SAMPLE_U32 } SampleType;

/* A pixel is `channels` samples side by side in host byte order, the colour first and alpha last. Alpha is
 * straight: the colour is not multiplied by it. So 10-bit RGB with alpha is four SAMPLE_U16 from 0 to 1023,
 * in 8 bytes. A bit takes a byte, and 1 is ink. */
typedef struct {
    uint16_t maxval;
    uint8_t type;     /* an ImageType */
    uint8_t sample;   /* a SampleType */
    uint8_t channels; /* with alpha */
    uint8_t pixel_nbytes;
    bool alpha;
} Layout;

typedef struct {
    int32_t width, height;
    Layout layout;
} Format;

KERNEL_FN Layout layout_make(int type, int maxval, bool alpha) {
    bool wide = type != IMAGE_BIT && maxval > 255;
    int channels = (type == IMAGE_RGB ? 3 : 1) + alpha;
    Layout layout = {(uint16_t)(type == IMAGE_BIT ? 1 : maxval), (uint8_t)type,
                     (uint8_t)(wide ? SAMPLE_U16 : SAMPLE_U8),   (uint8_t)channels,
                     (uint8_t)(wide ? 2 * channels : channels),  alpha};
    return layout;
}

KERNEL_FN Layout layout_of_data(int word_count) {
    Layout layout = {0, IMAGE_DATA, SAMPLE_U32, (uint8_t)word_count, (uint8_t)(4 * word_count), false};
    return layout;
}

KERNEL_FN bool same_layout(Layout a, Layout b) {
    return a.type == b.type && a.maxval == b.maxval && a.channels == b.channels;
}

/* Without alpha. */
KERNEL_FN Format format_make(int32_t width, int32_t height, int type, int maxval) {
    Format format = {width, height, layout_make(type, maxval, false)};
    return format;
}

KERNEL_FN bool same_format(Format a, Format b) {
    return a.width == b.width && a.height == b.height && same_layout(a.layout, b.layout);
}

KERNEL_FN size_t format_row_nbytes(Format format) {
    return (size_t)format.width * format.layout.pixel_nbytes;
}
