/* One mark of a mark tape. */
#pragma once

#include "op_kernels.h"
#include "ops/core/mark_tape.h"
#include "ops/core/picture_paint.h"

KERNEL_FN double taped_draw(const TapedDraw *draw, uint32_t repetition) {
    PhiloxWords words = philox(draw_counter(draw->key, repetition, draw->site), draw->key.seed);
    uint64_t bits = draw_first_bits(words);
    if (draw->count)
        return (double)draw_below_few(bits, draw->count);
    return draw->is_normal ? draw_deviations(bits, draw_second_bits(words)) : draw_fraction(bits);
}

/* Returns the mark's shape, whose results these are. */
KERNEL_FN const TapedShape *mark_tape_run(const MarkTape *marks, uint32_t number, double *results) {
    uint32_t repetition = marks->picks_one ? number : number / marks->shape_count;
    double registers[MAX_TAPED_REGISTERS] = {0};
    double last = 0;
    const Surface unread = {NULL};
    TapeContext context = {tape_tables(&marks->tape), 0, &unread, {0, 0, 0, 0}, 0, 0};
    for (uint32_t place = 0; place < marks->tape.step_count; place++) {
        TapeStep step = tape_load_step(tape_steps(&marks->tape) + place);
        double operands[3];
        UNROLL
        for (int i = 0; i < 3; i++)
            operands[i] = step.operands[i] < OPERAND_LAST    ? registers[step.operands[i]]
                          : step.operands[i] == OPERAND_LAST ? last
                                                             : step.constant;
        last = step.operation == TAPE_DRAW
                   ? taped_draw(&marks->draws[step.input], repetition)
                   : tape_step_value(step, &context, (int32_t)repetition, 0, operands);
        registers[step.target] = last;
    }
    const TapedShape *shape =
        &marks->shapes[marks->picks_one ? pick_evenly(registers[marks->pick], marks->shape_count)
                                        : number % marks->shape_count];
    UNROLL
    for (int i = 0; i < TAPED_RESULT_COUNT; i++)
        results[i] = registers[shape->results[i]];
    return shape;
}

KERNEL_FN void place_shape(const Point *fields, Format format, Mark *mark, void *args) {
    if (mark->kernel == KERNEL_OF_ellipse) {
        ellipse_place(fields, format, mark, args);
    } else if (mark->kernel == KERNEL_OF_line &&
               line_is_thin(fields[LINE_WIDTH].x, mark->flags & MARK_ANTIALIAS)) {
        line_place(fields, format, mark, args);
    } else {
        Point corners[FEW_EDGES] = {{0, 0}};
        int32_t count = mark->kernel == KERNEL_OF_line   ? line_corners(fields, corners)
                        : mark->kernel == KERNEL_OF_rect ? rect_corners(fields, corners)
                                                         : polygon_corners(fields, corners);
        place_corners(corners, count, format, mark, args);
    }
}

/* Its arguments go in `args`, from `first_word` on. */
KERNEL_FN Mark lay_out_mark(const MarkTape *marks, uint32_t number, uint64_t *args, uint32_t first_word) {
    double results[TAPED_RESULT_COUNT];
    const TapedShape *shape = mark_tape_run(marks, number, results);
    Mark mark = {{0, 0, 0, 0}, first_word,  to_alpha(results[TAPED_OPACITY]),
                 {0, 0, 0},    shape->kind, shape->flags};
    UNROLL
    for (int i = 0; i < 3; i++)
        mark.color[i] =
            (uint16_t)round_half_up(CLAMP(results[TAPED_RED + i], 0.0, (double)marks->format.layout.maxval));
    if (mark.flags & MARK_PICTURE) {
        PicturePaint tiles = {
            {{{1, 0, -round_half_up(results[TAPED_OFFSET_X])},
              {0, 1, -round_half_up(results[TAPED_OFFSET_Y])},
              {0, 0, 1}}},
            mark_tape_pictures(marks)[shape->first_picture + (uint32_t)results[TAPED_PICTURE]],
            true,
            true,
            0,
            0};
        *(PicturePaint *)(void *)(args + first_word) = tiles;
        mark.args += PICTURE_PAINT_WORDS;
    }
    Point fields[MAX_TAPED_FIELDS];
    UNROLL
    for (size_t i = 0; i < MAX_TAPED_FIELDS; i++) {
        fields[i].x = results[2 * i];
        fields[i].y = results[2 * i + 1];
    }
    place_shape(fields, marks->format, &mark, args + mark.args);
    return mark;
}
