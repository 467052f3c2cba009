/* Runs each step of a tape on a stretch of pixels. Narrow images go several rows to a stretch. In a stretch
 * of one row, a step that depends on y alone is worked out for one pixel. One that depends on x alone is
 * worked out for the first stretch of a column. */
#include "ops/formula.h"

#include "ops/core/planes.h"
#include "ops/formula_cpu_columns.h"
#include "ops/formula_cpu_samples.h"
#include "pipeline/base/isa.h"

#include <stdlib.h>

/* Stretches in a column. Taller columns would leave the cache before their neighbours are painted. */
enum { COLUMN_HEIGHT = 32 };

typedef struct {
    _Alignas(64) double values[PLANE_LENGTH];
} Register;

/* The `count` pixels from (x, y) on, in reading order. */
typedef struct {
    const Tape *tape;
    const Surface *inputs;
    int32_t x, y, width, count;
    double offset_x, offset_y;
    bool is_uniform[MAX_TAPE_REGISTERS]; /* so only the register's first value is set */
    bool is_column_top;
    uint8_t roles[MAX_TAPE_STEPS];
    Register *slots; /* `slot_count` for each offset_x */
    uint32_t slot_count;
    Planes planes;
    Register spread[3], sums[MAX_TAPE_RESULTS];
    Register registers[];
} Stretch;

/* The part of a stretch that lies in one row, and starts at its pixel `first`. */
typedef struct {
    int32_t first, x, y, count;
} RowPart;

KERNEL_FN RowPart first_part(const Stretch *stretch) {
    return (RowPart){0, stretch->x, stretch->y, MIN(stretch->count, stretch->width - stretch->x)};
}

KERNEL_FN RowPart next_part(const Stretch *stretch, RowPart part) {
    int32_t first = part.first + part.count;
    return (RowPart){first, 0, part.y + 1, MIN(stretch->count - first, stretch->width)};
}

#define EACH_PART for (RowPart part = first_part(stretch); part.count; part = next_part(stretch, part))

KERNEL_FN void fill(double *values, int32_t count, double value) {
    for (int32_t i = 0; i < count; i++)
        values[i] = value;
}

KERNEL_FN void read_position(const Stretch *stretch, TapeStep step, RowPart part, double *restrict results) {
    if (step.operation == TAPE_Y) {
        fill(results, part.count, part.y + stretch->offset_y);
        return;
    }
    double offset = stretch->offset_x;
    for (int32_t i = 0; i < part.count; i++)
        results[i] = (part.x + i) + offset;
}

KERNEL_FN void read_pixels(Stretch *stretch, int channel, bool *is_loaded, double *restrict results) {
    Layout layout = stretch->inputs->format.layout;
    if (!*is_loaded && stretch->x + stretch->count <= stretch->width) {
        planes_load(&stretch->planes, stretch->count, surface_pixel(stretch->inputs, stretch->x, stretch->y),
                    layout);
        *is_loaded = true;
    }
    const int32_t *plane =
        stretch->planes.channels[layout.alpha && channel + 1 == layout.channels ? 3 : channel];
    for (int32_t i = 0; *is_loaded && i < stretch->count; i++)
        results[i] = plane[i];
    if (*is_loaded)
        return;
    EACH_PART {
        const uint8_t *pixels = surface_pixel(stretch->inputs, part.x, part.y);
        for (ptrdiff_t i = 0; i < part.count; i++)
            results[part.first + i] = sample_load(pixels, layout, i * layout.channels + channel);
    }
}

KERNEL_FN void run_other_step(Stretch *stretch, TapeStep step, const double *a, const double *b,
                              bool *is_loaded, double *results) {
    int32_t count = stretch->count;
    uint32_t seed = stretch->tape->perlin_seed;
    const double *tables = tape_tables(stretch->tape);
    switch (step.operation) {
    case TAPE_X:
    case TAPE_Y:
        EACH_PART read_position(stretch, step, part, results + part.first);
        break;
    case TAPE_PIXEL:
        read_pixels(stretch, step.channel, is_loaded, results);
        break;
    case TAPE_SAMPLE:
        formula_read_samples(&stretch->inputs[step.input], step.channel, count, a, b, results);
        break;
    case TAPE_PERLIN:
        INDEPENDENT
        for (int32_t i = 0; i < count; i++)
            results[i] = perlin_noise(seed, a[i], b[i]);
        break;
    default:
        for (int32_t i = 0; i < count; i++)
            results[i] = tape_lookup(tables, step.table, a[i]);
    }
}

/* Where an operand's values lie; a uniform one has just one. */
typedef struct {
    const double *values;
    bool is_uniform;
} Operand;

KERNEL_FN void run_with_scalar(Arithmetic operation, int32_t count, Operand a, Operand b, double *results) {
    double scalar = *(a.is_uniform ? a : b).values;
    if (a.is_uniform) {
        INDEPENDENT
        for (int32_t i = 0; i < count; i++)
            results[i] = finite_or_zero(arithmetic(operation, scalar, b.values[i], 0, true));
    } else {
        INDEPENDENT
        for (int32_t i = 0; i < count; i++)
            results[i] = finite_or_zero(arithmetic(operation, a.values[i], scalar, 0, true));
    }
}

/* Spreading a scalar over a register would cost as much as the commonest operations do. */
KERNEL_FN bool run_cheap_step(int operation, int32_t count, Operand a, Operand b, double *results) {
    if (a.is_uniform == b.is_uniform)
        return false;
    if (operation == ARITHMETIC_ADD)
        run_with_scalar(ARITHMETIC_ADD, count, a, b, results);
    else if (operation == ARITHMETIC_SUBTRACT)
        run_with_scalar(ARITHMETIC_SUBTRACT, count, a, b, results);
    else if (operation == ARITHMETIC_MULTIPLY)
        run_with_scalar(ARITHMETIC_MULTIPLY, count, a, b, results);
    else if (operation == ARITHMETIC_DIVIDE)
        run_with_scalar(ARITHMETIC_DIVIDE, count, a, b, results);
    else
        return false;
    return true;
}

KERNEL_FN void run_step(Stretch *stretch, const TapeStep *step, bool *is_loaded) {
    double *results = stretch->registers[step->target].values;
    bool is_one_row = stretch->x + stretch->count <= stretch->width;
    bool is_uniform = step->operation < ARITHMETIC_COUNT || step->operation == TAPE_CONSTANT ||
                      (step->operation == TAPE_Y && is_one_row);
    Operand operands[3];
    for (int place = 0; place < 3; place++) {
        int number = operand_register(step, place);
        if (number == OPERAND_NONE || number == OPERAND_CONSTANT)
            operands[place] = (Operand){number == OPERAND_NONE ? results : &step->constant, true};
        else
            operands[place] = (Operand){stretch->registers[number].values, stretch->is_uniform[number]};
        is_uniform &= operands[place].is_uniform;
    }
    stretch->is_uniform[step->target] = is_uniform;
    if (is_uniform && step->operation >= ARITHMETIC_COUNT) {
        *results = step->operation == TAPE_Y ? stretch->y + stretch->offset_y : step->constant;
        return;
    }
    if (run_cheap_step(step->operation, stretch->count, operands[0], operands[1], results))
        return;
    for (int place = 0; place < 3 && step->operands[place] != OPERAND_NONE && !is_uniform; place++) {
        if (operands[place].is_uniform) {
            fill(stretch->spread[place].values, PLANE_LENGTH, *operands[place].values);
            operands[place].values = stretch->spread[place].values;
        }
    }
    if (step->operation < ARITHMETIC_COUNT)
        arithmetic_run(step->operation, is_uniform ? 1 : (size_t)stretch->count, results, operands[0].values,
                       operands[1].values, operands[2].values);
    else
        run_other_step(stretch, *step, operands[0].values, operands[1].values, is_loaded, results);
}

KERNEL_FN void run_steps(Stretch *stretch, Register *slots, bool are_saved, bool *is_loaded) {
    const Tape *tape = stretch->tape;
    for (uint32_t i = 0; i < tape->step_count; i++) {
        const TapeStep *step = &tape_steps(tape)[i];
        int role = stretch->roles[i];
        if (role == NOT_BY_COLUMN || !are_saved) {
            run_step(stretch, step, is_loaded);
            if (role < MAX_COLUMN_SLOTS)
                slots[role] = stretch->registers[step->target];
        } else if (role < MAX_COLUMN_SLOTS) {
            memcpy(stretch->registers[step->target].values, slots[role].values,
                   (size_t)stretch->count * sizeof(double));
            stretch->is_uniform[step->target] = false;
        }
    }
    for (int result = 0; result < tape->result_count; result++) {
        double *values = stretch->registers[tape->results[result]].values;
        if (stretch->is_uniform[tape->results[result]])
            fill(values, PLANE_LENGTH, *values);
    }
}

/* tape_round for one sample a pixel. In one loop, GCC would clamp by three conversions and two blends. */
KERNEL_FN void round_values(const double *values, int32_t count, double maxval, int32_t *restrict plane) {
    Register halves;
    for (int32_t i = 0; i < count; i++)
        halves.values[i] = MIN(values[i] + values[i], 2 * maxval);
    for (int32_t i = 0; i < count; i++)
        halves.values[i] = MAX(halves.values[i], 0.0);
    for (int32_t i = 0; i < count; i++)
        plane[i] = ((int32_t)halves.values[i] + 1) >> 1;
}

KERNEL_FN void round_result(const Tape *given, int result, int32_t count, const double *sums,
                            const double *last_sums, int32_t *restrict plane) {
    const Tape tape = *given;
    if (tape.samples == 1)
        round_values(sums, count, tape.layout.maxval, plane);
    else
        for (int32_t i = 0; i < count; i++)
            plane[i] = tape_round(&tape, result, sums[i], last_sums[i]);
}

KERNEL_FN void round_to_planes(Stretch *stretch) {
    const Tape *tape = stretch->tape;
    Planes *planes = &stretch->planes;
    int32_t count = stretch->count;
    int last = tape->result_count - 1;
    for (int result = 0; result <= last; result++) {
        const Register *sums =
            tape->samples == 1 ? &stretch->registers[tape->results[result]] : &stretch->sums[result];
        round_result(tape, result, count, sums->values, stretch->sums[last].values,
                     planes->channels[result == last && last % 2 ? 3 : result]);
    }
    if (last >= 2 && tape->layout.type != IMAGE_RGB)
        for (int32_t i = 0; i < count; i++)
            planes->r[i] = color_luma(color_make(planes->r[i], planes->g[i], planes->b[i]));
    if (last < 2 && tape->layout.type == IMAGE_RGB)
        for (int32_t i = 0; i < count; i++)
            planes->g[i] = planes->b[i] = planes->r[i];
    if (last % 2 == 0 && tape->layout.alpha)
        for (int32_t i = 0; i < count; i++)
            planes->a[i] = tape->layout.maxval;
}

KERNEL_FN void run_stretch_body(Stretch *stretch) {
    const Tape *tape = stretch->tape;
    bool is_loaded = false;
    if (tape->samples > 1)
        memset(stretch->sums, 0, tape->result_count * sizeof(Register));
    int side = MAX(tape->samples, 1);
    for (int point = 0; point < side * side; point++) {
        stretch->offset_x = tape_offset(tape, point % side);
        stretch->offset_y = tape_offset(tape, point / side);
        run_steps(stretch, stretch->slots + (size_t)(point % side) * stretch->slot_count,
                  !stretch->is_column_top || point >= side, &is_loaded);
        for (int result = 0; tape->samples > 1 && result < tape->result_count; result++)
            for (int32_t i = 0; i < stretch->count; i++)
                stretch->sums[result].values[i] += stretch->registers[tape->results[result]].values[i];
    }
    round_to_planes(stretch);
}

ISA_CLONES(run_stretch, (Stretch * stretch), (stretch))

static void store_stretch(const Stretch *stretch, const Surface *target) {
    Layout layout = target->format.layout;
    if (stretch->x + stretch->count <= stretch->width) {
        planes_store(&stretch->planes, stretch->count, surface_pixel(target, stretch->x, stretch->y), layout);
        return;
    }
    uint16_t pixels[PLANE_LENGTH * MAX_TAPE_RESULTS];
    planes_store(&stretch->planes, stretch->count, (uint8_t *)pixels, layout);
    EACH_PART memcpy(surface_pixel(target, part.x, part.y),
                     (uint8_t *)pixels + (size_t)part.first * layout.pixel_nbytes,
                     (size_t)part.count * layout.pixel_nbytes);
}

static void paint_column(Stretch *stretch, const Surface *target, Rows rows, int32_t row_step) {
    for (stretch->y = rows.top; stretch->y < rows.bottom; stretch->y += row_step) {
        stretch->is_column_top = stretch->y == rows.top;
        stretch->count =
            MIN(stretch->width - stretch->x, PLANE_LENGTH) * MIN(row_step, rows.bottom - stretch->y);
        run_stretch(stretch);
        store_stretch(stretch, target);
    }
}

bool formula_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    const Tape *tape = args;
    uint8_t roles[MAX_TAPE_STEPS];
    uint32_t slot_count = find_column_steps(tape, roles);
    size_t register_count = tape->register_count + (size_t)slot_count * MAX(tape->samples, 1);
    size_t nbytes = sizeof(Stretch) + register_count * sizeof(Register);
    Stretch *stretch = aligned_alloc(_Alignof(Stretch), nbytes);
    if (!stretch)
        return false;
    memset(stretch, 0, nbytes);
    int32_t width = target->format.width;
    int32_t row_step = MAX(PLANE_LENGTH / width, 1);
    stretch->tape = tape;
    stretch->inputs = inputs;
    stretch->width = width;
    memcpy(stretch->roles, roles, tape->step_count);
    stretch->slots = stretch->registers + tape->register_count;
    stretch->slot_count = slot_count;
    for (int32_t top = rows.top, bottom = 0; top < rows.bottom; top = bottom) {
        bottom = MIN(top + COLUMN_HEIGHT * row_step, rows.bottom);
        for (stretch->x = 0; stretch->x < width; stretch->x += PLANE_LENGTH)
            paint_column(stretch, target, (Rows){top, bottom}, row_step);
    }
    free(stretch);
    return true;
}
