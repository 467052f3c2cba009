#include "pipeline/inspect/explain.h"

#include "ops/core/dispatch.h"
#include "pipeline/cpu/cpu_backend.h"
#include "pipeline/cpu/executors.h"
#include "pipeline/item/launch.h"
#include "pipeline/plan/batch.h"

#include <stdlib.h>

typedef struct {
    bool followed;
    int32_t x, y;
    Color value;
} Spot;

/* Renders one row of an op's image, as a run would. */
static bool render_pixel(const Item *item, uint32_t op, int32_t x, int32_t y, Color *value, Error *error) {
    Pool *pool = pool_create(1);
    Backend *backend =
        pool || fail_memory(error) ? cpu_backend_open(&(BackendOptions){.pool = pool}, error) : NULL;
    Plan plan = {0};
    BatchBuilder builder = {0};
    bool ok = backend &&
              plan_make(&plan, item, (PlanOptions){.fuse = true, .max_streams = 1, .only_op = op}, error) &&
              batch_builder_start(&builder, &plan, backend, NULL, error);
    Lane *lane = ok ? backend->open_lane(backend, &plan, error) : NULL;
    Batch batch;
    const Piece *pieces = NULL;
    ok =
        lane &&
        batch_build(&builder, lane, &(Slice){.item = item, .last_node_rows = {y, y + 1}}, 1, &batch, error) &&
        backend->run(lane, &batch, &pieces, error);
    if (ok)
        *value = surface_load(&builder.windows[plan.node_count - 1], x, y);
    if (lane)
        backend->close_lane(lane);
    batch_builder_free(&builder);
    plan_free(&plan);
    if (backend)
        backend->close(backend);
    pool_destroy(pool);
    return ok;
}

static int64_t find_step(const Scene *scene, uint32_t number, int32_t x, int32_t y) {
    const Mark *mark = scene_mark(scene, number);
    int64_t step = 0;
    for (int64_t step_x = 0, step_y = 0;
         locate_step(mark->kernel, scene_args(scene) + mark->args, step, &step_x, &step_y); step++)
        if (step_x == x && step_y == y)
            break;
    return step;
}

/* The inverse of run_literal_thread's arithmetic. */
static void find_thread(const Scene *scene, uint32_t number, Touch *touch) {
    const SceneOp *op = &scene->ops[touch->op];
    touch->launched = op->launch.block_x != 0;
    touch->reached = true;
    if (!touch->launched)
        return;
    Work work = mark_work(scene, number, op->format);
    Launch launch = launch_fit(op->launch, work);
    uint32_t x = (uint32_t)touch->x;
    uint32_t y = (uint32_t)touch->y;
    touch->place =
        (ThreadPlace){x / launch.block_x, y / launch.block_y, x % launch.block_x, y % launch.block_y};
    if (work.stepwise) {
        uint32_t step = (uint32_t)find_step(scene, number, touch->x, touch->y);
        uint32_t block = step / (launch.block_x * launch.block_y);
        uint32_t thread = step % (launch.block_x * launch.block_y);
        touch->place = (ThreadPlace){block % launch.grid_x, block / launch.grid_x, thread % launch.block_x,
                                     thread / launch.block_x};
    }
    touch->warp = (touch->place.thread_y * launch.block_x + touch->place.thread_x) / 32;
    touch->reached = touch->place.block_x < launch.grid_x && touch->place.block_y < launch.grid_y;
}

static Color painted_over(const Scene *scene, const Mark *mark, Format format, const Touch *touch,
                          Color under) {
    uint16_t pixel[4] = {0};
    pixel_store((uint8_t *)pixel, format.layout, under);
    cpu_paint_pixel(mark, scene_args(scene), (uint8_t *)pixel, format.layout, touch->x, touch->y);
    return pixel_load((uint8_t *)pixel, format.layout);
}

/* A shape touches the pixel if it would show on black or on white, even where it changes nothing. */
static Color explain_layer(const Item *item, Touch touch, Buffer *touches) {
    const Scene *scene = &item->scene;
    const SceneOp *op = &scene->ops[touch.op];
    for (; touch.repetition < op->mark_count; touch.repetition++) {
        const Mark *mark = scene_mark(scene, op->first_mark + touch.repetition);
        Color white = color_gray(op->format.layout.maxval);
        if (op_is(item->job->ops[touch.op].spec, OP_DRAWS_SHAPES) &&
            same_color(painted_over(scene, mark, op->format, &touch, color_gray(0)), color_gray(0)) &&
            same_color(painted_over(scene, mark, op->format, &touch, white), white))
            continue;
        find_thread(scene, op->first_mark + touch.repetition, &touch);
        touch.after =
            touch.reached ? painted_over(scene, mark, op->format, &touch, touch.before) : touch.before;
        buffer_append(touches, &touch, sizeof touch);
        touch.before = touch.after;
    }
    return touch.before;
}

/* The input of an op as the job names it, past the passes that the loader added. */
static uint32_t named_input(const Job *job, const Op *op, uint32_t i) {
    uint32_t input = op->inputs[i];
    while (job->ops[input].hidden)
        input = job->ops[input].inputs[0];
    return input;
}

static Spot spot_in_input(const Item *item, uint32_t op, uint32_t input, Spot spot) {
    Format from = item->scene.ops[input].format;
    const SceneOp *drawn = &item->scene.ops[op];
    const OpSpec *spec = item->job->ops[op].spec;
    Point point = {spot.x, spot.y};
    if (spec->source_point && drawn->mark_count)
        point = spec->source_point(
            scene_args(&item->scene) + scene_mark(&item->scene, drawn->first_mark)->args, point);
    return (Spot){
        true, pixel_within(point.x + 0.5, from.width - 1), pixel_within(point.y + 0.5, from.height - 1), {0}};
}

static bool explain_op(const Item *item, uint32_t place, Spot *spots, Buffer *touches, Error *error) {
    const Op *op = &item->job->ops[place];
    const SceneOp *drawn = &item->scene.ops[place];
    Spot *spot = &spots[place];
    Touch touch = {.op = place,
                   .x = spot->x,
                   .y = spot->y,
                   .has_before = op_is(op->spec, OP_PAINTS) || op_direct_count(op),
                   .before_format = drawn->format};
    if (op_direct_count(op)) {
        uint32_t input = named_input(item->job, op, 0);
        Spot wanted = spot_in_input(item, place, input, *spot);
        touch.before = spots[input].value;
        touch.before_format = item->scene.ops[input].format;
        if ((wanted.x != spots[input].x || wanted.y != spots[input].y) &&
            !render_pixel(item, input, wanted.x, wanted.y, &touch.before, error))
            return false;
    }
    if (op_is(op->spec, OP_PAINTS)) {
        spot->value = explain_layer(item, touch, touches);
        return true;
    }
    if (!op_is(op->spec, OP_RECORDS) && !render_pixel(item, place, spot->x, spot->y, &spot->value, error))
        return false;
    touch.after = spot->value;
    find_thread(&item->scene, drawn->first_mark, &touch);
    buffer_append(touches, &touch, sizeof touch);
    return true;
}

bool explain_pixel(const Item *item, uint32_t op, int32_t x, int32_t y, Buffer *touches, Color *value,
                   Error *error) {
    const Job *job = item->job;
    Spot *spots = calloc((size_t)op + 1, sizeof *spots);
    if (!spots)
        return fail_memory(error);
    spots[op] = (Spot){true, x, y, {0}};
    for (uint32_t place = op + 1; place-- > 0;) {
        for (uint32_t i = 0; spots[place].followed && i < op_direct_count(&job->ops[place]); i++) {
            uint32_t input = named_input(job, &job->ops[place], i);
            if (!spots[input].followed)
                spots[input] = spot_in_input(item, place, input, spots[place]);
        }
    }
    bool ok = true;
    for (uint32_t place = 0; ok && place <= op; place++)
        ok = !spots[place].followed || explain_op(item, place, spots, touches, error);
    *value = spots[op].value;
    free(spots);
    return ok && (!touches->failed || fail_memory(error));
}
