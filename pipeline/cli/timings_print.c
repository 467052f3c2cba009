#include "pipeline/cli/timings_print.h"

#include <stdio.h>

static void put_shape(Buffer *text, uint32_t x, uint32_t y) {
    char shape[32] = "-";
    if (x)
        snprintf(shape, sizeof shape, "%u x %u", x, y);
    buffer_printf(text, "  %11s", shape);
}

static double pixels_a_second(const TimingRow *row) {
    return row->pixel_count / MAX(row->seconds, 1e-9);
}

void timings_put_table(const Timings *timings, Buffer *text) {
    const TimingRow *rows = BUFFER_ITEMS(&timings->rows, TimingRow);
    size_t count = BUFFER_COUNT(&timings->rows, TimingRow);
    int width = 2;
    bool has_occupancy = false;
    for (size_t i = 0; i < count; i++) {
        width = MAX(width, (int)strlen(rows[i].title));
        has_occupancy = has_occupancy || rows[i].occupancy > 0;
    }
    buffer_printf(text, "%-*s  %-4s  %11s  %11s  %13s  %10s  %10s%s\n", width, "op", "on", "block", "grid",
                  "pixels", "ms", "Mpixels/s", has_occupancy ? "  occupancy" : "");
    for (size_t i = 0; i < count; i++) {
        const TimingRow *row = &rows[i];
        buffer_printf(text, "%-*s  %-4s", width, row->title, row->backend);
        put_shape(text, row->launch.block_x, row->launch.block_y);
        put_shape(text, row->launch.grid_x, row->launch.grid_y);
        buffer_printf(text, "  %13.0f  %10.3f  %10.1f", row->pixel_count, 1e3 * row->seconds,
                      pixels_a_second(row) / 1e6);
        if (row->occupancy > 0)
            buffer_printf(text, "  %8.0f%%", 100 * row->occupancy);
        buffer_putc(text, '\n');
    }
}

void timings_put_json(const Timings *timings, Buffer *text) {
    buffer_putc(text, '[');
    for (size_t i = 0; i < BUFFER_COUNT(&timings->rows, TimingRow); i++) {
        const TimingRow *row = BUFFER_ITEMS(&timings->rows, TimingRow) + i;
        buffer_puts(text, i ? ", {\"op\": " : "{\"op\": ");
        buffer_put_json_string(text, row->title);
        buffer_printf(text, ", \"backend\": \"%s\"", row->backend);
        if (row->launch.block_x)
            buffer_printf(text, ", \"block\": [%u, %u]", row->launch.block_x, row->launch.block_y);
        if (row->launch.grid_x)
            buffer_printf(text, ", \"grid\": [%u, %u]", row->launch.grid_x, row->launch.grid_y);
        buffer_printf(text, ", \"pixels\": %.0f, \"seconds\": %.9f, \"pixels_per_second\": %.0f",
                      row->pixel_count, row->seconds, pixels_a_second(row));
        if (row->occupancy > 0)
            buffer_printf(text, ", \"occupancy\": %.4f", row->occupancy);
        buffer_putc(text, '}');
    }
    buffer_putc(text, ']');
}
