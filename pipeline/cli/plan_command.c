#include "cuda/cuda_backend.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/cli/plan_view.h"

#include <stdio.h>

bool launch_facts(const PlanView *view, const Node *node, LaunchFacts *facts) {
    const Scene *scene = &view->sample->scene;
    const SceneOp *op = &scene->ops[node->last_op];
    if (node->kind != NODE_LITERAL || !op->launch.block_x || !op->mark_count)
        return false;
    Work work = mark_work(scene, op->first_mark, op->format);
    Launch launch = launch_fit(op->launch, work);
    double busy = launch_busy_count(launch, work);
    *facts = (LaunchFacts){launch, launch_thread_count(launch), launch_thread_count(launch) - busy,
                           (double)(work.width * work.height) - busy};
    const char **note = facts->notes;
    if (launch.block_x * launch.block_y % 32)
        *note++ = "the block is not a multiple of 32 threads, so its last warp is partly empty";
    if (2 * facts->idle_count > facts->thread_count)
        *note = "the grid is mostly idle";
    return true;
}

/* Returns whether the run would use the GPU. */
static bool choose_backend(PlanView *view, const RendererOptions *options, const ItemCost *cost,
                           int core_count) {
    char *reason = view->reason;
    size_t room = sizeof view->reason;
    char device[96];
    Error error;
    bool wanted = wants_gpu(options, cost, (double)view->item_count);
    bool found = wanted && cuda_find_device(options->device, device, sizeof device, &error);
    int length = 0;
    if (options->backend != BACKEND_AUTO)
        length = snprintf(reason, room, "--backend asks for it");
    else if (cost->has_launch)
        length = snprintf(reason, room, "the job has a launch");
    else
        length =
            snprintf(reason, room, "about %s of work on %s %s CUDA's start",
                     duration_text(cost->cpu_seconds * (double)view->item_count / core_count).text,
                     count_text((uint64_t)core_count, "thread").text, wanted ? "repays" : "does not repay");
    if (wanted)
        snprintf(reason + length, room - (size_t)length, found ? ", and there is an %.150s" : ", but %.150s",
                 found ? device : error.text);
    return found || options->backend == BACKEND_CUDA;
}

static uint64_t count_files(const LoadedJob *loaded, const ItemCost *cost) {
    const Job *job = &loaded->job;
    uint64_t per_item = (uint64_t)cost->file_count;
    uint64_t count = loaded->selection.unit_count * (job->archive_items ? per_item > 0 : per_item);
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++) {
        for (ItemRange items = {0, 0}; sink->gathers && items.end < job->item_count;) {
            items = sweep_items_sharing(job, sink->outer_axis_count, items.end);
            count += !sink->outer_axis_count || selection_count_in(&loaded->selection, items);
        }
    }
    return count;
}

/* Sizes in a sweep may differ, so the estimates are of items spread over the selection. */
static bool estimate(PlanView *view, const LoadedJob *loaded, bool gpu, Error *error) {
    enum { MAX_TRIED_ITEMS = 257, MAX_TRIED_MARKS = 2 * 1000 * 1000 };
    Item item = {0};
    bool ok = true;
    double total = 0;
    size_t tried = 0;
    size_t marks = BUFFER_COUNT(&loaded->sample.scene.marks, Mark) + loaded->job.op_count;
    uint64_t turn_count = MIN(view->item_count, CLAMP(MAX_TRIED_MARKS / marks, 1, MAX_TRIED_ITEMS));
    for (uint64_t turn = 0; ok && turn < turn_count; turn++) {
        uint64_t index =
            selection_item(&loaded->selection, (2 * turn + 1) * view->item_count / (2 * turn_count));
        if (!item_load(&item, &loaded->job, index, error) || !item_prepare(&item, NULL, error)) {
            ok = error->kind == ERROR_INPUT;
            continue;
        }
        ItemCost cost = estimate_item(&item);
        total += cost.file_nbytes;
        tried++;
        view->peak_nbytes =
            MAX(view->peak_nbytes,
                size_run(&loaded->options.renderer, &cost, view->item_count, gpu, SIZE_MAX).peak_nbytes);
    }
    view->file_nbytes = total / (double)MAX(tried, 1) * (double)view->item_count;
    view->peak_nbytes += (double)view->plan.shared_nbytes;
    item_free(&item);
    return ok;
}

static int print_plan(Command *command, const LoadedJob *loaded, int format) {
    static void (*const PRINTERS[])(Buffer *, const PlanView *) = {plan_print_text, plan_print_dot,
                                                                   plan_print_json};
    const RendererOptions *options = &loaded->options.renderer;
    ItemCost cost = estimate_item(&loaded->sample);
    PlanView view = {.sample = &loaded->sample,
                     .item_count = loaded->selection.item_count,
                     .file_count = count_files(loaded, &cost)};
    bool gpu = choose_backend(&view, options, &cost,
                              size_run(options, &cost, view.item_count, false, SIZE_MAX).core_count);
    Sizing sizing = size_run(options, &cost, view.item_count, gpu, SIZE_MAX);
    view.backend = gpu ? "cuda" : "cpu";
    Buffer text = {0};
    Error error;
    int status = EXIT_DONE;
    if (plan_make(&view.plan, view.sample, plan_options(options, &sizing, view.item_count), &error) &&
        estimate(&view, loaded, gpu, &error))
        PRINTERS[format](&text, &view);
    else
        status = command_fail(command, &error);
    plan_free(&view.plan);
    return command_print(command, &text, status);
}

int plan_command(Command *command) {
    int format = 0;
    if (!flag_choice(command, FLAG_FORMAT, command->verb->formats, &format))
        return EXIT_USAGE;
    LoadedJob loaded;
    int status = loaded_job_open(&loaded, command, command->operands[0]);
    if (!status)
        status = print_plan(command, &loaded, format);
    loaded_job_free(&loaded, command);
    return status;
}
