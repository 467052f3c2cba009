#include "pipeline/cpu/plain_alphas.h"

#include "ops/core/planes.h"
#include "pipeline/base/arithmetic.h"
#include "pipeline/base/isa.h"

#include <string.h>

enum { MAX_MAP_NBYTES = 1 << 20, MAPPED_PER_TAP = 4 };

/* Positions rise or fall steadily along each axis of the image, so the corners' are the outermost. */
static bool find_firsts(const PicturePaint *paint, Box box, Box *firsts) {
    *firsts = (Box)EMPTY_BOX;
    for (int corner = 0; corner < 4; corner++) {
        Point at = picture_position(paint, corner & 1 ? box.right - 1 : box.left,
                                    corner & 2 ? box.bottom - 1 : box.top);
        if (!(fabs(at.x) < 2.0 * MAX_SIDE && fabs(at.y) < 2.0 * MAX_SIDE))
            return false;
        int32_t x = (int32_t)tent_at(at.x, paint->reach_x).first;
        int32_t y = (int32_t)tent_at(at.y, paint->reach_y).first;
        *firsts = box_union(*firsts, (Box){x, y, x + 1, y + 1});
    }
    return true;
}

KERNEL_FN uint8_t kind_of(uint8_t alpha) {
    return (uint8_t)((alpha != 0) * HAS_SHOWN_TAP | (alpha != 255) * HAS_SEE_THROUGH_TAP);
}

KERNEL_FN void read_kinds(const Surface *picture, ptrdiff_t nbytes, Box taps, uint8_t *restrict kinds) {
    ptrdiff_t width = picture->format.width;
    ptrdiff_t left = MAX(taps.left, 0);
    ptrdiff_t right = MIN(taps.right, width);
    for (int32_t y = taps.top; y < taps.bottom; y++, kinds += taps.right - taps.left) {
        const uint8_t *restrict row = surface_row(picture, CLAMP(y, 0, picture->format.height - 1));
        for (ptrdiff_t x = left; x < right; x++) {
            uint32_t pixel = 0;
            memcpy(&pixel, row + x * nbytes, (size_t)nbytes);
            kinds[x - taps.left] = kind_of((uint8_t)(pixel >> 8 * (nbytes - 1)));
        }
        for (ptrdiff_t x = taps.left; x < left; x++)
            kinds[x - taps.left] = kinds[left - taps.left];
        for (ptrdiff_t x = right; x < taps.right; x++)
            kinds[x - taps.left] = kinds[right - 1 - taps.left];
    }
}

/* Each takes in the kinds of the next `count` - 1 that lie `stride` apart. */
KERNEL_FN void widen_kinds(uint8_t *kinds, ptrdiff_t length, int32_t count, ptrdiff_t stride) {
    for (int32_t done = 1; done < count; done = MIN(2 * done, count)) {
        ptrdiff_t ahead = MIN(done, count - done) * stride;
        INDEPENDENT
        for (ptrdiff_t i = 0; i < length - ahead; i++)
            kinds[i] |= kinds[i + ahead];
    }
}

KERNEL_FN void fill_map_body(const PicturePaint *paint, const Surface *picture, Box taps, uint8_t *kinds) {
    ptrdiff_t pitch = taps.right - taps.left;
    if (picture->format.layout.pixel_nbytes == 4)
        read_kinds(picture, 4, taps, kinds);
    else
        read_kinds(picture, 2, taps, kinds);
    widen_kinds(kinds, pitch * (taps.bottom - taps.top), most_taps(paint->reach_x), 1);
    widen_kinds(kinds, pitch * (taps.bottom - taps.top), most_taps(paint->reach_y), pitch);
}

ISA_CLONES(fill_map, (const PicturePaint *paint, const Surface *picture, Box taps, uint8_t *kinds),
           (paint, picture, taps, kinds))

bool plain_alphas_map(PlainAlphas *map, const PicturePaint *paint, const Surface *picture, Box box,
                      Buffer *scratch) {
    const Format format = picture->format;
    Box all;
    *map = (PlainAlphas){0};
    if (!format.layout.alpha || format.layout.maxval != 255 || !paint->reach_x || paint->tiles ||
        !find_firsts(paint, box, &all))
        return true;
    int32_t across = most_taps(paint->reach_x);
    int32_t down = most_taps(paint->reach_y);
    Box firsts = {CLAMP(all.left, 1 - across, format.width - 1), CLAMP(all.top, 1 - down, format.height - 1),
                  CLAMP(all.right, 2 - across, format.width), CLAMP(all.bottom, 2 - down, format.height)};
    Box taps = {firsts.left, firsts.top, firsts.right + across - 1, firsts.bottom + down - 1};
    double nbytes = (double)(taps.right - taps.left) * (taps.bottom - taps.top);
    double tap_count = (double)(box.right - box.left) * (box.bottom - box.top) * across * down;
    if (nbytes > MIN(MAPPED_PER_TAP * tap_count, (double)MAX_MAP_NBYTES))
        return true;
    buffer_clear(scratch);
    uint8_t *kinds = buffer_extend(scratch, (size_t)nbytes);
    if (!kinds)
        return false;
    fill_map(paint, picture, taps, kinds);
    *map = (PlainAlphas){kinds, firsts, taps.right - taps.left};
    return true;
}

/* As tent_at does, for a position that find_firsts let through. */
KERNEL_FN int32_t first_tap(double position, int32_t reach) {
    return (((int32_t)floor(position * 256 + 0.5) - reach) >> 8) + 1;
}

KERNEL_FN void look_up_body(const PlainAlphas *map, const PicturePaint *paint, Box row,
                            uint8_t *restrict kinds) {
    const Box firsts = map->firsts;
    const uint8_t *all = map->kinds;
    int32_t places[PLANE_LENGTH];
    int32_t first = 0;
    for (; first < row.right - row.left; first += KIND_BLOCK) {
        LANE_LOOP for (int32_t i = first; i < first + KIND_BLOCK; i++) {
            Point at = picture_position(paint, MIN(row.left + i, row.right - 1), row.top);
            int32_t x = first_tap(at.x, paint->reach_x);
            int32_t y = first_tap(at.y, paint->reach_y);
            places[i] = (CLAMP(y, firsts.top, firsts.bottom - 1) - firsts.top) * map->pitch +
                        CLAMP(x, firsts.left, firsts.right - 1) - firsts.left;
        }
    }
    for (int32_t i = 0; i < first; i++)
        kinds[i] = all[places[i]];
}

ISA_CLONES(look_up, (const PlainAlphas *map, const PicturePaint *paint, Box row, uint8_t *kinds),
           (map, paint, row, kinds))

void plain_alphas_row(const PlainAlphas *map, const PicturePaint *paint, Box row, uint8_t *kinds) {
    look_up(map, paint, row, kinds);
}
