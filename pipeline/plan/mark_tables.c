/* The marks of a batch's tasks: copied from the scene, or left for the back end to fill in. */
#include "pipeline/item/launch.h"
#include "pipeline/plan/packing.h"

static bool shows_in(const Mark *mark, Rows rows) {
    return mark->bounds.left < mark->bounds.right &&
           MAX(mark->bounds.top, rows.top) < MIN(mark->bounds.bottom, rows.bottom);
}

/* The planner's own choice for --no-fuse: just enough threads for the mark. */
static void aim_own_launch(Task *task, const Mark *mark, Work work) {
    if (work.stepwise) {
        task->launch = launch_fit((Launch){256, 1, 0, 0}, work);
        return;
    }
    task->origin_x = mark->bounds.left;
    task->origin_y = MAX(mark->bounds.top, task->target.rows.top);
    work.width = (uint64_t)(mark->bounds.right - task->origin_x);
    work.height = (uint64_t)(MIN(mark->bounds.bottom, task->target.rows.bottom) - task->origin_y);
    task->launch = launch_fit(
        work.height > (uint64_t)8 * MAX_GRID_ROWS ? (Launch){8, 32, 0, 0} : (Launch){32, 8, 0, 0}, work);
}

static Box find_busy_blocks(const Task *task, const Mark *mark, Work work) {
    Launch launch = task->launch;
    int64_t across = launch.block_x;
    int64_t down = launch.block_y;
    int64_t right = ceil_div(mark->bounds.right - task->origin_x, across);
    int64_t bottom = ceil_div(MIN(mark->bounds.bottom, task->target.rows.bottom) - task->origin_y, down);
    Box blocks = {(int32_t)((mark->bounds.left - task->origin_x) / across),
                  (int32_t)((MAX(mark->bounds.top, task->target.rows.top) - task->origin_y) / down), 0, 0};
    if (work.stepwise) {
        blocks.left = blocks.top = 0;
        right = ceil_div((int64_t)work.width, across * down);
        bottom = ceil_div(right, launch.grid_x);
    }
    blocks.right = (int32_t)MIN(right, (int64_t)launch.grid_x);
    blocks.bottom = (int32_t)MIN(bottom, (int64_t)launch.grid_y);
    return blocks;
}

static void add_launch(Packing *packing, uint32_t place, Task *task, uint32_t op, uint32_t number,
                       const Mark *mark) {
    const Scene *scene = &packing->slice->item->scene;
    Work work = mark_work(scene, number, task->target.format);
    task->mark_count = 1;
    task->origin_x = task->origin_y = 0;
    if (scene->ops[op].launch.block_x)
        task->launch = launch_fit(scene->ops[op].launch, work);
    else
        aim_own_launch(task, mark, work);
    task->busy_blocks = find_busy_blocks(task, mark, work);
    add_task(packing, place, task);
    task->begins = false;
}

/* A node's marks that are worth copying, as runs that lie together in the scene with their arguments. */
typedef struct {
    const Scene *scene;
    const uint32_t *next_op;
    Rows rows;
    bool takes_all;
    uint32_t op, first, end; /* the current run */
} MarkRuns;

static MarkRuns start_mark_runs(const Packing *packing, const Node *node, const Surface *target) {
    const Plan *plan = packing->builder->plan;
    const Scene *scene = &packing->slice->item->scene;
    /* Looking at each mark pays only in a band, or where each one costs a launch. */
    bool takes_all =
        op_is(plan->job->ops[node->first_op].spec, OP_COMPUTES) ||
        (node->kind == NODE_FUSED && target->rows.bottom - target->rows.top == target->format.height);
    return (MarkRuns){scene,
                      plan->next_op,
                      target->rows,
                      takes_all,
                      node->first_op,
                      0,
                      scene->ops[node->first_op].first_mark};
}

static bool next_mark_run(MarkRuns *runs) {
    while (runs->op != NO_OP) {
        const SceneOp *op = &runs->scene->ops[runs->op];
        uint32_t op_end = op->first_mark + op->mark_count;
        runs->first = MAX(runs->end, op->first_mark);
        while (!runs->takes_all && runs->first < op_end &&
               !shows_in(scene_mark(runs->scene, runs->first), runs->rows))
            runs->first++;
        runs->end = runs->takes_all ? op_end : MIN(runs->first + 1, op_end);
        if (runs->first < runs->end)
            return true;
        runs->op = runs->next_op[runs->op];
    }
    return false;
}

static uint32_t run_args_words(const MarkRuns *runs) {
    return mark_first_word(scene_mark(runs->scene, runs->end - 1)) +
           scene_note(runs->scene, runs->end - 1)->args_words -
           mark_first_word(scene_mark(runs->scene, runs->first));
}

/* Copies the marks in paint order, each with its arguments. */
static void add_with_own_marks(Packing *packing, uint32_t place, Task *task) {
    const Node *node = &packing->builder->plan->nodes[place];
    const Scene *scene = &packing->slice->item->scene;
    uint32_t count = 0;
    size_t word_count = 0;
    for (MarkRuns runs = start_mark_runs(packing, node, &task->target); next_mark_run(&runs);) {
        count += runs.end - runs.first;
        word_count += run_args_words(&runs);
    }
    size_t marks_offset = take_table(packing, count * sizeof(Mark));
    size_t args_offset = take_table(packing, word_count * 8);
    task->tally = add_tally(packing, place, count);
    bool literal = node->kind == NODE_LITERAL && count;
    if (!packing->memory.staging) {
        packing->builder->filled[place] += literal ? count : 1;
        packing->task_count += literal ? count : 1;
        return;
    }
    Mark *marks = (Mark *)(void *)(packing->memory.staging + marks_offset);
    uint64_t *args = (uint64_t *)(void *)(packing->memory.staging + args_offset);
    task->marks = (const Mark *)(void *)(packing->memory.tables + marks_offset);
    task->args = (const uint64_t *)(void *)(packing->memory.tables + args_offset);
    uint32_t used_words = 0;
    for (MarkRuns runs = start_mark_runs(packing, node, &task->target); next_mark_run(&runs);) {
        uint32_t first_word = mark_first_word(scene_mark(scene, runs.first));
        memcpy(args + used_words, scene_args(scene) + first_word, (size_t)run_args_words(&runs) * 8);
        memcpy(marks, scene_mark(scene, runs.first), (runs.end - runs.first) * sizeof(Mark));
        for (uint32_t i = 0; used_words != first_word && i < runs.end - runs.first; i++)
            marks[i].args += used_words - first_word;
        for (uint32_t i = runs.first; literal && i < runs.end; i++, task->marks++)
            add_launch(packing, place, task, runs.op, i, marks + (i - runs.first));
        marks += runs.end - runs.first;
        used_words += run_args_words(&runs);
    }
    task->mark_count = count;
    if (!literal)
        add_task(packing, place, task);
}

/* Without its places. */
static MarkFill fill_for(const Scene *scene, uint32_t op) {
    const MarkTape *tape = scene_mark_tape(scene, op);
    const SceneOp *drawn = &scene->ops[op];
    if (tape)
        return (MarkFill){.count = mark_tape_count(tape), mark_tape_count(tape) * tape->args_words, tape};
    if (!drawn->mark_count)
        return (MarkFill){0};
    MarkRuns all = {scene, .first = drawn->first_mark, drawn->first_mark + drawn->mark_count};
    const Mark *marks = scene_mark(scene, all.first);
    return (MarkFill){.count = drawn->mark_count,
                      run_args_words(&all),
                      NULL,
                      marks,
                      scene_args(scene) + mark_first_word(marks),
                      mark_first_word(marks)};
}

static void add_fill(Packing *packing, MarkFill fill) {
    if (fill.tape) {
        fill.tape = put_table(packing, fill.tape, mark_tape_nbytes(fill.tape));
    } else {
        fill.given_marks = put_table(packing, fill.given_marks, fill.count * sizeof(Mark));
        fill.given_args = put_table(packing, fill.given_args, (size_t)fill.word_count * 8);
    }
    if (packing->fills)
        packing->fills[packing->fill_count] = fill;
    packing->fill_count++;
    packing->max_fill_marks = MAX(packing->max_fill_marks, fill.count);
}

static void add_with_fills(Packing *packing, uint32_t place, Task *task) {
    const Plan *plan = packing->builder->plan;
    const Scene *scene = &packing->slice->item->scene;
    size_t mark_count = 0;
    size_t word_count = 0;
    for (uint32_t op = plan->nodes[place].first_op; op != NO_OP; op = plan->next_op[op]) {
        MarkFill fill = fill_for(scene, op);
        mark_count += fill.count;
        word_count += fill.word_count;
    }
    Mark *marks = (void *)work_at(packing, take_work(&packing->scratch_used, mark_count * sizeof(Mark)));
    uint64_t *args = (void *)work_at(packing, take_work(&packing->scratch_used, word_count * 8));
    task->marks = marks;
    task->args = args;
    for (uint32_t op = plan->nodes[place].first_op, used_words = 0; op != NO_OP; op = plan->next_op[op]) {
        MarkFill fill = fill_for(scene, op);
        fill.marks = marks ? marks + task->mark_count : NULL;
        fill.args = args;
        fill.first_word = used_words;
        if (fill.count)
            add_fill(packing, fill);
        task->mark_count += fill.count;
        used_words += fill.word_count;
    }
    add_task(packing, place, task);
}

void add_tasks_with_marks(Packing *packing, uint32_t place, Task *task) {
    const Plan *plan = packing->builder->plan;
    uint32_t op = plan->nodes[place].first_op;
    while (op != NO_OP && !packing->slice->item->scene.ops[op].is_taped)
        op = plan->next_op[op];
    (op == NO_OP ? add_with_own_marks : add_with_fills)(packing, place, task);
}
