#include "pipeline/codec/dump_table.h"

/* Known before any cell is, so that a table can be written in bands. */
static uint32_t largest_number(DumpField field, int32_t side, uint32_t block, uint32_t grid) {
    uint32_t last = (uint32_t)MIN((uint64_t)side, (uint64_t)block * grid) - 1;
    if (field == DUMP_BLOCK)
        return last / block;
    return field == DUMP_THREAD ? MIN(last, block - 1) : last;
}

DumpTable dump_table_start(bool csv, DumpField field, Format dump, Launch launch) {
    DumpTable table = {
        .csv = csv, .field = field, .digits = 2, .width = dump.width, .block_width = launch.block_x};
    if (field == DUMP_WARP)
        return table;
    uint32_t across = largest_number(field, dump.width, launch.block_x, launch.grid_x);
    uint32_t down = largest_number(field, dump.height, launch.block_y, launch.grid_y);
    for (uint32_t rest = MAX(across, down) / 100; rest; rest /= 10)
        table.digits++;
    return table;
}

static void put_csv_row(const DumpTable *table, const DumpCell *cell, Buffer *out) {
    bool has_warp = table->field == DUMP_WARP;
    if (!table->x && !table->y)
        buffer_printf(out, "x,y,block_x,block_y,thread_x,thread_y%s\n", has_warp ? ",warp,lane" : "");
    if (!cell->reached) {
        buffer_printf(out, "%d,%d,,,,%s\n", table->x, table->y, has_warp ? ",," : "");
        return;
    }
    uint32_t thread = cell_thread_number(cell, table->block_width);
    uint32_t numbers[] = {cell->x,        cell->y,        cell->block_x,      cell->block_y,
                          cell->thread_x, cell->thread_y, thread / WARP_SIZE, thread % WARP_SIZE};
    size_t count = COUNT_OF(numbers) - (has_warp ? 0 : 2);
    for (size_t i = 0; i < count; i++) {
        buffer_put_whole(out, numbers[i], 0, ' ');
        buffer_putc(out, i + 1 < count ? ',' : '\n');
    }
}

static void put_text_cell(const DumpTable *table, const DumpCell *cell, Buffer *out) {
    uint32_t thread = cell_thread_number(cell, table->block_width);
    const uint32_t pairs[][2] = {[DUMP_BLOCK] = {cell->block_x, cell->block_y},
                                 [DUMP_THREAD] = {cell->thread_x, cell->thread_y},
                                 [DUMP_XY] = {cell->x, cell->y},
                                 [DUMP_WARP] = {thread / WARP_SIZE, thread % WARP_SIZE}};
    const char *marks = table->field == DUMP_XY ? "( )" : "[ ]";
    for (int i = 0; i < 2; i++) {
        buffer_putc(out, marks[i]);
        if (cell->reached)
            buffer_put_whole(out, pairs[table->field][i], table->digits, ' ');
        else
            buffer_printf(out, "%*s", table->digits, "-");
    }
    buffer_putc(out, marks[2]);
    if (table->x + 1 == table->width)
        buffer_putc(out, '\n');
}

void dump_table_put(DumpTable *table, const DumpCell *cells, size_t count, Buffer *out) {
    for (size_t i = 0; i < count; i++) {
        (table->csv ? put_csv_row : put_text_cell)(table, &cells[i], out);
        if (++table->x == table->width) {
            table->x = 0;
            table->y++;
        }
    }
}
