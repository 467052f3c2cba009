#include "pipeline/plan/timings.h"

#include <stdlib.h>

/* NULL when memory runs out. */
static char *make_title(const Plan *plan, const Node *node) {
    Buffer title = {0};
    for (uint32_t op = node->first_op; !node_is_output(node) && op != node->last_op; op = plan->next_op[op])
        buffer_printf(&title, "%s + ", plan->job->ops[op].title);
    buffer_printf(&title, "%s%s", node->kind == NODE_ENCODE ? "encode " : "", node_title(plan, node));
    buffer_putc(&title, '\0');
    if (title.failed)
        buffer_free(&title);
    return (char *)title.bytes;
}

/* A grid that follows from an image's size is no shape of its own. */
static TimingRow *find_row(Timings *timings, const TimingRow *like, bool by_grid) {
    TimingRow *rows = BUFFER_ITEMS(&timings->rows, TimingRow);
    for (size_t i = 0; i < BUFFER_COUNT(&timings->rows, TimingRow); i++) {
        Launch launch = rows[i].launch;
        bool same_grid = launch.grid_x == like->launch.grid_x && launch.grid_y == like->launch.grid_y;
        if (rows[i].place != like->place || strcmp(rows[i].backend, like->backend) != 0 ||
            launch.block_x != like->launch.block_x || launch.block_y != like->launch.block_y ||
            (by_grid && !same_grid))
            continue;
        if (!same_grid)
            rows[i].launch.grid_x = rows[i].launch.grid_y = 0;
        return &rows[i];
    }
    return NULL;
}

static TimingRow *add_row(Timings *timings, const TimingRow *like, const Plan *plan) {
    char *title = make_title(plan, &plan->nodes[like->place]);
    TimingRow *row = title ? buffer_extend(&timings->rows, sizeof *row) : NULL;
    if (!row) {
        free(title);
        timings->rows.failed = true;
        return NULL;
    }
    *row = *like;
    row->title = title;
    return row;
}

void timings_add(Timings *timings, const char *backend, const Batch *batch, Span span, double seconds,
                 double occupancy) {
    const Plan *plan = batch->plan;
    const Op *op = &plan->job->ops[plan->nodes[span.place].last_op];
    TimingRow like = {backend, span.place, span_launch(batch, span), span_note(batch, span).first_item,
                      .occupancy = occupancy};
    double pixel_count = span_pixel_count(batch, span);
    if (pixel_count == 0)
        return;
    pthread_mutex_lock(&timings->lock);
    TimingRow *row = find_row(timings, &like, op->common[COMMON_GRID].expr != NULL);
    row = row ? row : add_row(timings, &like, plan);
    if (row) {
        row->first_item = MIN(row->first_item, like.first_item);
        row->pixel_count += pixel_count;
        row->seconds += seconds;
    }
    pthread_mutex_unlock(&timings->lock);
}

static int compare_rows(const void *first, const void *second) {
    const TimingRow *a = first;
    const TimingRow *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->first_item > b->first_item) - (a->first_item < b->first_item);
}

void timings_sort(Timings *timings) {
    if (timings->rows.size)
        qsort(timings->rows.bytes, BUFFER_COUNT(&timings->rows, TimingRow), sizeof(TimingRow), compare_rows);
}

void timings_free(Timings *timings) {
    for (size_t i = 0; i < BUFFER_COUNT(&timings->rows, TimingRow); i++)
        free(BUFFER_ITEMS(&timings->rows, TimingRow)[i].title);
    buffer_free(&timings->rows);
}
