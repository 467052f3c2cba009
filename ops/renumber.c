/* The last step of a mask: from the numbers of objects and scenery to those that its file holds. */
#include "ops/renumber.h"

#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {{0}};

/* Masks are mostly flat, so this takes four equal samples at a time. */
static bool filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    const uint64_t four_times = UINT64_C(0x0001000100010001);
    int32_t width = target->format.width;
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        const uint16_t *from = (const uint16_t *)(const void *)surface_row(inputs, y);
        uint16_t *to = (uint16_t *)(void *)surface_row(target, y);
        for (int32_t x = 0; x < width;) {
            uint64_t before = from[x] * four_times;
            uint64_t after = (to[x] = renumbered(args, from[x])) * four_times;
            for (x++; x + 4 <= width && memcmp(from + x, &before, sizeof before) == 0; x += 4)
                memcpy(to + x, &after, sizeof after);
        }
    }
    return true;
}

const OpSpec renumber_op = {.name = "renumber", .role = OP_FILTER, .fields = FIELDS, .filter = filter};
