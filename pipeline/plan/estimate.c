#include "pipeline/plan/estimate.h"

#include "pipeline/codec/deflate_links.h"

/* Nanoseconds on a server core, from bench/ profiles. */
#define PATTERN_NS_PER_PIXEL 0.6
#define DENSE_PATTERN_NS_PER_PIXEL 5.0
#define FILTER_NS_PER_PIXEL 3.0
#define FILTER_NS_PER_TAP 0.6
#define SHAPE_NS 25.0
#define SHAPE_NS_PER_ARGS_WORD 8.0
#define SHAPE_NS_PER_ROW 8.0
#define SMOOTH_SHAPE_NS_PER_ROW 40.0
/* Where shapes lie deeper than the first of these, only about the second is painted. */
#define DEEP_LAYERS 16.0
#define SHOWN_LAYERS 8.0
#define DEFLATE_NS_PER_BYTE 0.9
#define TEXT_NS_PER_SYMBOL 1.2
#define DEFLATED_TEXT_NS_PER_SYMBOL 12.0
/* How much of a drawn image's raster is left after compression. */
#define USUAL_COMPRESSED_SHARE 0.1

static double shapes_nanoseconds(const Scene *scene, const SceneOp *drawn, ItemCost *cost) {
    double layout = 0;
    double painting = 0;
    double layers = 0;
    for (uint32_t i = drawn->first_mark; i < drawn->first_mark + drawn->mark_count; i++) {
        const Mark *mark = scene_mark(scene, i);
        double rows = MAX(mark->bounds.bottom - mark->bounds.top, 0);
        layout += SHAPE_NS + SHAPE_NS_PER_ARGS_WORD * scene_note(scene, i)->args_words;
        cost->tapeable_nbytes +=
            drawn->taped_nbytes ? (double)sizeof(Mark) + 8.0 * scene_note(scene, i)->args_words : 0;
        painting += rows * (mark->flags & MARK_ANTIALIAS ? SMOOTH_SHAPE_NS_PER_ROW : SHAPE_NS_PER_ROW);
        if (mark->opacity == OPAQUE && !(mark->flags & MARK_STEPWISE))
            layers +=
                rows * (mark->bounds.right - mark->bounds.left) / drawn->format.width / drawn->format.height;
    }
    cost->taped_nbytes += (double)drawn->taped_nbytes;
    cost->layout_seconds += drawn->taped_nbytes ? 0 : 1e-9 * layout;
    return layout + painting * (layers > DEEP_LAYERS ? SHOWN_LAYERS / layers : 1);
}

static double op_nanoseconds(const Item *item, uint32_t place, ItemCost *cost) {
    const Op *op = &item->job->ops[place];
    const SceneOp *drawn = &item->scene.ops[place];
    double pixels = (double)drawn->format.width * drawn->format.height;
    if (!drawn->mark_count || (!op->varies && item->job->item_count > 1))
        return 0;
    if (op->spec->cost)
        return pixels *
               op->spec->cost(scene_args(&item->scene) + scene_mark(&item->scene, drawn->first_mark)->args);
    if (op_is(op->spec, OP_COMPUTES)) {
        Format input = op->input_count ? item->scene.ops[op->inputs[0]].format : drawn->format;
        return pixels * FILTER_NS_PER_PIXEL + FILTER_NS_PER_TAP * input.width * input.height;
    }
    if (!op_is(op->spec, OP_DRAWS_SHAPES))
        return pixels * (op_is(op->spec, OP_DENSE) ? DENSE_PATTERN_NS_PER_PIXEL : PATTERN_NS_PER_PIXEL);
    return shapes_nanoseconds(&item->scene, drawn, cost);
}

double sink_frame_nbytes(const Item *item, uint32_t sink) {
    FileFormat file = item->outputs[sink].file;
    const FormatSpec *spec = format_spec(file.kind);
    return spec->frame_nbytes ? (double)spec->frame_nbytes(file, item_sink_format(item, sink)) : 0;
}

static void add_sink(const Item *item, uint32_t place, bool noisy, ItemCost *cost, double *gathered_nbytes) {
    const Sink *sink = &item->job->sinks[place];
    const Output *output = &item->outputs[place];
    const Raster *raster = &output->raster;
    bool text = raster->kind == RASTER_TEXT;
    double symbols = (double)raster->row_length * item_sink_format(item, place).height;
    double raw_nbytes = symbols * raster->symbol_nbytes;
    double plain_nbytes = raw_nbytes * (text ? 0.9 : 1);
    double frame_nbytes = sink_frame_nbytes(item, place);
    if (frame_nbytes > 0) {
        plain_nbytes = frame_nbytes;
        cost->frame_nbytes += raw_nbytes + 2 * plain_nbytes; /* the image, its frame, and that in the queue */
    }
    if (sink->role == SINK_LABELS)
        plain_nbytes = sink->mask ? OBJECT_LABEL_NBYTES * (item->scene.ops[sink->input].instances + 1)
                                  : (double)item->scene.labels.size + 64;
    cost->file_count += !sink->gathers && !sink->to_stdout;
    double file_nbytes =
        plain_nbytes * (file_is_compressed(output->file) && !noisy ? USUAL_COMPRESSED_SHARE : 1);
    if (!sink->to_stdout)
        cost->file_nbytes += file_nbytes + (item->job->archive_items ? 768 : 64);
    if (sink->role == SINK_IMAGE && !sink->gathers && !sink->to_stdout && !item->job->archive_items)
        cost->loose_nbytes += file_nbytes;
    double deflate_ns = text ? DEFLATED_TEXT_NS_PER_SYMBOL : DEFLATE_NS_PER_BYTE;
    cost->cpu_seconds += 1e-9 * symbols * (raster->deflates ? deflate_ns : text * TEXT_NS_PER_SYMBOL);
    double piece_nbytes = raw_nbytes * (sink->mask ? 2 : 1); /* room for a run at every pixel */
    cost->cpu_nbytes += piece_nbytes;
    *gathered_nbytes += piece_nbytes;
    cost->gpu_nbytes += piece_nbytes;
    if (raster->deflates)
        cost->gpu_nbytes += (raster_is_read_in_place(raster) ? 0 : raw_nbytes) + symbols * (text ? 10 : 1.4);
    if (raster->deflates && raster->encoder >= 2) {
        cost->may_search = true;
        cost->gpu_nbytes += sizeof(Anchor) * symbols / least_search_step(raster);
    }
    cost->uses_zlib = cost->uses_zlib || (file_is_compressed(output->file) && output->file.zlib_level);
}

ItemCost estimate_item(const Item *item) {
    const Job *job = item->job;
    ItemCost cost = {.table_nbytes = (double)scene_nbytes(&item->scene),
                     .input_nbytes = (double)item->scene.files.held_nbytes};
    double image_nbytes = 0;
    bool noisy = false;
    for (uint32_t place = 0; place < job->op_count; place++) {
        const Op *op = &job->ops[place];
        Format format = item->scene.ops[place].format;
        cost.cpu_seconds += 1e-9 * op_nanoseconds(item, place, &cost);
        cost.has_launch = cost.has_launch || (op->needed && op_has_launch(op));
        noisy = noisy || (op->needed && op_is(op->spec, OP_DENSE));
        if (!op_direct_count(op) || op_is(op->spec, OP_COMPUTES))
            image_nbytes += (double)format_row_nbytes(format) * format.height;
    }
    double gathered_nbytes = 0;
    cost.cpu_nbytes = image_nbytes + cost.table_nbytes;
    for (uint32_t sink = 0; sink < job->sink_count; sink++)
        add_sink(item, sink, noisy, &cost, &gathered_nbytes);
    cost.gpu_nbytes += MAX(image_nbytes, gathered_nbytes) + cost.table_nbytes;
    return cost;
}

bool worth_a_gpu(const ItemCost *cost, double item_count, int thread_count) {
    return cost->has_launch ||
           (cost->cpu_seconds - cost->layout_seconds) * item_count / thread_count > CUDA_START_SECONDS;
}
