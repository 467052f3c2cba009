#include "cuda/cuda_backend.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/cli/plan_view.h"
#include "pipeline/inspect/gpu_forecast.h"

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
            snprintf(reason, room, "about %s of work on %s, whose drawing and encoding %s CUDA's start",
                     duration_text(view->cpu_seconds).text, count_text((uint64_t)core_count, "thread").text,
                     wanted ? "repays" : "does not repay");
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

enum { FORMAT_TEXT, FORMAT_DOT, FORMAT_JSON };

static int print_plan(Command *command, const LoadedJob *loaded, int format) {
    static void (*const PRINTERS[])(Buffer *, const PlanView *) = {
        [FORMAT_TEXT] = plan_print_text, [FORMAT_DOT] = plan_print_dot, [FORMAT_JSON] = plan_print_json};
    const RendererOptions *options = &loaded->options.renderer;
    ItemCost cost = estimate_item(&loaded->sample);
    PlanView view = {.sample = &loaded->sample,
                     .item_count = loaded->selection.item_count,
                     .file_count = count_files(loaded, &cost)};
    Forecast forecast;
    Error error;
    if (!forecast_run(view.sample, &loaded->selection, options, &forecast, &error))
        return command_fail(command, &error);
    view.cpu_seconds = forecast.seconds;
    view.file_nbytes = forecast.file_nbytes;
    double cuda_start = clock_seconds();
    bool gpu = choose_backend(&view, options, &cost,
                              size_run(options, &cost, view.item_count, false, SIZE_MAX).core_count);
    double finding_seconds = clock_seconds() - cuda_start;
    double seconds = 0;
    if (gpu && format != FORMAT_DOT &&
        forecast_gpu_seconds(view.sample, &loaded->selection, options, &forecast, &seconds, &error))
        view.gpu_seconds = finding_seconds + seconds;
    Sizing sizing = size_run(options, &cost, view.item_count, gpu, SIZE_MAX);
    view.backend = gpu ? "cuda" : "cpu";
    view.peak_nbytes = gpu ? MAX(sizing.peak_nbytes, forecast.peak_nbytes) : forecast.peak_nbytes;
    Buffer text = {0};
    int status = EXIT_DONE;
    if (plan_make(&view.plan, view.sample, plan_options(options, &sizing, view.item_count), &error)) {
        view.peak_nbytes += (double)view.plan.shared_nbytes;
        PRINTERS[format](&text, &view);
    } else {
        status = command_fail(command, &error);
    }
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
