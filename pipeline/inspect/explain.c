#include "pipeline/inspect/explain.h"

#include "ops/core/dispatch.h"
#include "pipeline/cpu/executors.h"
#include "pipeline/item/formula.h"
#include "pipeline/item/launch.h"
#include "pipeline/renderer/renderer.h"

#include <stdlib.h>

typedef struct {
    bool followed;
    int32_t x, y;
    Color value;
    Color before; /* where the op reads its input at another spot than the one followed there */
} Spot;

/* A pixel that only the renderer can tell, as it depends on more than the pixel under it. */
typedef struct {
    uint32_t op;
    int32_t x, y;
    Color *value;
} Probe;

/* Gives the surfaces pixels, and renders the ops' rows into them as a run would, all in one go. */
static bool render_rows(const Item *item, uint32_t *ops, Surface *rows, uint32_t count, Arena *arena,
                        Error *error) {
    for (uint32_t i = 0; i < count; i++) {
        rows[i].pixels = (uint8_t *)ARENA_NEW(arena, uint32_t, surface_nbytes(&rows[i]) / 4 + 1);
        if (!rows[i].pixels)
            return fail_memory(error);
    }
    Renderer *renderer = renderer_open(&(RendererSetup){{BACKEND_CPU}, item, 1, {ops, count}}, error);
    bool ok = renderer && renderer_draw(renderer, item, rows, error);
    renderer_close(renderer);
    return ok;
}

static bool render_probes(const Item *item, const Probe *probes, uint32_t count, Error *error) {
    Arena arena = {0};
    uint32_t *ops = ARENA_NEW(&arena, uint32_t, count);
    Surface *rows = ARENA_NEW(&arena, Surface, count);
    bool ok = (ops && rows) || fail_memory(error);
    for (uint32_t i = 0; ok && i < count; i++) {
        ops[i] = probes[i].op;
        rows[i] = surface_make(NULL, item->scene.ops[ops[i]].format, probes[i].y, probes[i].y + 1);
    }
    ok = ok && render_rows(item, ops, rows, count, &arena, error);
    for (uint32_t i = 0; ok && i < count; i++)
        *probes[i].value = surface_load(&rows[i], probes[i].x, probes[i].y);
    arena_free(&arena);
    return ok;
}

/* What the op's marks may paint with. */
static bool find_pictures(const Item *item, const Op *op, Arena *arena, Pictures *pictures, Error *error) {
    const Scene *scene = &item->scene;
    Surface *inputs = ARENA_NEW(arena, Surface, MAX_OP_INPUTS + scene_picture_count(scene));
    if (!inputs)
        return fail_memory(error);
    *pictures = (Pictures){inputs, inputs + MAX_OP_INPUTS};
    for (size_t i = 0; i < scene_picture_count(scene); i++)
        inputs[MAX_OP_INPUTS + i] = scene_pictures(scene)[i].surface;
    uint32_t sides[MAX_SIDE_INPUTS];
    for (uint32_t i = 0; i < op->side_count; i++) {
        sides[i] = op->inputs[op_direct_count(op) + i];
        Format format = scene->ops[sides[i]].format;
        inputs[MAX_DIRECT_INPUTS + i] = surface_make(NULL, format, 0, format.height);
    }
    return !op->side_count ||
           render_rows(item, sides, inputs + MAX_DIRECT_INPUTS, op->side_count, arena, error);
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

static Color painted_over(const Scene *scene, const Mark *mark, Pictures pictures, const Touch *touch,
                          Color under) {
    Layout layout = scene->ops[touch->op].format.layout;
    uint16_t pixel[4] = {0};
    pixel_store((uint8_t *)pixel, layout, under);
    cpu_paint_pixel(mark, scene_args(scene), pictures, (uint8_t *)pixel, layout, touch->x, touch->y);
    return pixel_load((uint8_t *)pixel, layout);
}

/* A shape touches the pixel if it would show on black or on white, even where it changes nothing. */
static bool shows(const Scene *scene, const Mark *mark, Pictures pictures, const Touch *touch) {
    int32_t maxval = scene->ops[touch->op].format.layout.maxval;
    Color on_black = painted_over(scene, mark, pictures, touch, color_gray(0));
    Color on_white = painted_over(scene, mark, pictures, touch, color_gray(maxval));
    return on_black.r + on_black.g + on_black.b > 0 || on_white.r + on_white.g + on_white.b < 3 * maxval;
}

static bool explain_layer(const Item *item, Touch touch, Buffer *touches, Color *value, Error *error) {
    const Scene *scene = &item->scene;
    const SceneOp *drawn = &scene->ops[touch.op];
    const Op *op = &item->job->ops[touch.op];
    Arena arena = {0};
    Pictures pictures;
    bool ok = find_pictures(item, op, &arena, &pictures, error);
    for (uint32_t number = drawn->first_mark; ok && number < drawn->first_mark + drawn->mark_count;
         number++) {
        const Mark *mark = scene_mark(scene, number);
        if (op_is(op->spec, OP_DRAWS_SHAPES) && !shows(scene, mark, pictures, &touch))
            continue;
        touch.shape = scene_note(scene, number)->shape;
        touch.repetition = scene_repetition(scene, number);
        find_thread(scene, number, &touch);
        touch.after =
            touch.reached ? painted_over(scene, mark, pictures, &touch, touch.before) : touch.before;
        buffer_append(touches, &touch, sizeof touch);
        touch.before = touch.after;
    }
    *value = touch.before;
    arena_free(&arena);
    return ok;
}

bool explain_formula(Item *item, const Touch *touch, Buffer *out, Error *error) {
    const Op *op = &item->job->ops[touch->op];
    const SceneOp *drawn = &item->scene.ops[touch->op];
    Format inputs[MAX_OP_INPUTS] = {{0}};
    for (uint32_t i = 0; i < op->input_count; i++)
        inputs[op_input_slot(op, i)] = item->scene.ops[op->inputs[i]].format;
    Scope scope = item_scope(item);
    Pictures pictures;
    return find_pictures(item, op, scope.arena, &pictures, error) &&
           formula_put_lets(&(FormulaSetting){op, &scope, drawn->format, inputs, drawn->launch},
                            &(FormulaPixel){touch->x, touch->y, touch->place, touch->before, pictures.inputs},
                            "    ", out, error);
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

/* Whether the op reads its first input at the spot that is followed there. */
static bool reads_followed_spot(const Item *item, uint32_t place, const Spot *spots, Spot *read) {
    uint32_t input = named_input(item->job, &item->job->ops[place], 0);
    *read = spot_in_input(item, place, input, spots[place]);
    return read->x == spots[input].x && read->y == spots[input].y;
}

static uint32_t list_probes(const Item *item, uint32_t last, Spot *spots, Probe *probes) {
    uint32_t count = 0;
    for (uint32_t place = 0; place <= last; place++) {
        const Op *op = &item->job->ops[place];
        Spot *spot = &spots[place];
        Spot read;
        if (spot->followed && op_direct_count(op) && !reads_followed_spot(item, place, spots, &read))
            probes[count++] = (Probe){named_input(item->job, op, 0), read.x, read.y, &spot->before};
        if (spot->followed && !op_is(op->spec, OP_PAINTS) && !op_is(op->spec, OP_RECORDS))
            probes[count++] = (Probe){place, spot->x, spot->y, &spot->value};
    }
    return count;
}

static bool explain_op(const Item *item, uint32_t place, Spot *spots, Buffer *touches, Error *error) {
    const Op *op = &item->job->ops[place];
    const SceneOp *drawn = &item->scene.ops[place];
    Spot *spot = &spots[place];
    Touch touch = {.op = place,
                   .shape = op,
                   .x = spot->x,
                   .y = spot->y,
                   .has_before = op_is(op->spec, OP_PAINTS) || op_direct_count(op),
                   .before_format = drawn->format};
    if (op_direct_count(op)) {
        uint32_t input = named_input(item->job, op, 0);
        Spot read;
        touch.before = reads_followed_spot(item, place, spots, &read) ? spots[input].value : spot->before;
        touch.before_format = item->scene.ops[input].format;
    }
    if (op_is(op->spec, OP_PAINTS))
        return explain_layer(item, touch, touches, &spot->value, error);
    /* A filter whose `when` is false touches nothing. */
    if (op_is(op->spec, OP_COMPUTES) && !drawn->mark_count)
        return true;
    touch.after = spot->value;
    find_thread(&item->scene, drawn->first_mark, &touch);
    buffer_append(touches, &touch, sizeof touch);
    return true;
}

static void follow_upstream(const Item *item, uint32_t last, Spot *spots) {
    const Job *job = item->job;
    for (uint32_t place = last + 1; place-- > 0;) {
        for (uint32_t i = 0; spots[place].followed && i < op_direct_count(&job->ops[place]); i++) {
            uint32_t input = named_input(job, &job->ops[place], i);
            if (!spots[input].followed)
                spots[input] = spot_in_input(item, place, input, spots[place]);
        }
    }
}

bool explain_pixel(const Item *item, uint32_t op, int32_t x, int32_t y, Buffer *touches, Color *value,
                   Error *error) {
    Spot *spots = calloc((size_t)op + 1, sizeof *spots);
    Probe *probes = calloc((size_t)op + 1, 2 * sizeof *probes);
    bool ok = (spots && probes) || fail_memory(error);
    if (ok) {
        spots[op] = (Spot){true, x, y, {0}};
        follow_upstream(item, op, spots);
        uint32_t probe_count = list_probes(item, op, spots, probes);
        ok = !probe_count || render_probes(item, probes, probe_count, error);
    }
    for (uint32_t place = 0; ok && place <= op; place++)
        ok = !spots[place].followed || explain_op(item, place, spots, touches, error);
    if (ok)
        *value = spots[op].value;
    free(probes);
    free(spots);
    return ok && (!touches->failed || fail_memory(error));
}
