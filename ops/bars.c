#include "ops/bars.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { KIND };
enum { SMPTE, EBU };

static const FieldSpec FIELDS[] = {
    [KIND] = {"kind", FIELD_CHOICE, "SMPTE's three rows with PLUGE, or EBU's eight 100/0/75/0 bars.",
              .fallback = "smpte", CHOICES("smpte", "ebu")},
    {0},
};

/* Widths are in 168ths of the image, heights in 12ths, and colours in percent of full range. */
enum { ACROSS = 168, DOWN = 12, PERCENT = 100 };

typedef struct {
    int32_t width, bottom;
    int32_t color[3];
} Bar;

static const Bar SMPTE_BARS[MAX_PATCHES] = {
    {24, 8, {75, 75, 75}}, {24, 8, {75, 75, 0}},  {24, 8, {0, 75, 75}},  {24, 8, {0, 75, 0}},
    {24, 8, {75, 0, 75}},  {24, 8, {75, 0, 0}},   {24, 8, {0, 0, 75}},   {24, 9, {0, 0, 75}},
    {24, 9, {0, 0, 0}},    {24, 9, {75, 0, 75}},  {24, 9, {0, 0, 0}},    {24, 9, {0, 75, 75}},
    {24, 9, {0, 0, 0}},    {24, 9, {75, 75, 75}}, {30, 12, {0, 13, 30}}, {30, 12, {100, 100, 100}},
    {30, 12, {20, 0, 42}}, {46, 12, {0, 0, 0}},   {8, 12, {4, 4, 4}},    {24, 12, {0, 0, 0}},
};

static const Bar EBU_BARS[MAX_PATCHES] = {
    {21, 12, {100, 100, 100}}, {21, 12, {75, 75, 0}}, {21, 12, {0, 75, 75}}, {21, 12, {0, 75, 0}},
    {21, 12, {75, 0, 75}},     {21, 12, {75, 0, 0}},  {21, 12, {0, 0, 75}},  {21, 12, {0, 0, 0}},
};

static int32_t border(int32_t side, int32_t parts, int32_t whole) {
    return (int32_t)ceil_div((int64_t)side * parts, whole);
}

static bool prepare(OpContext *context) {
    BarsArgs *bars = op_args(context, sizeof *bars);
    if (!bars)
        return false;
    Format format = context->format;
    int32_t left = 0;
    int32_t top = 0;
    for (const Bar *bar = context->fields[KIND].choice == EBU ? EBU_BARS : SMPTE_BARS; bar->width; bar++) {
        Box box = {border(format.width, left, ACROSS), border(format.height, top, DOWN),
                   border(format.width, left + bar->width, ACROSS), border(format.height, bar->bottom, DOWN)};
        bars->patches[bars->count++] =
            (Patch){box, color_convert(color_make(bar->color[0], bar->color[1], bar->color[2]), PERCENT,
                                       format.layout)};
        left = (left + bar->width) % ACROSS;
        top = left ? top : bar->bottom;
    }
    return true;
}

CPU_PAINTER(bars)

const OpSpec bars_op = {
    .name = "bars",
    .role = OP_PATTERN,
    .help = "Paints television colour bars in full-range RGB; levels below black show as black.",
    .example = "{op: bars, size: [336, 192], kind: smpte}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = bars_paint,
};
