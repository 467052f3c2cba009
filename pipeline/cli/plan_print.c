#include "pipeline/cli/describe.h"
#include "pipeline/cli/messages.h"
#include "pipeline/cli/plan_view.h"

#include <inttypes.h>

static const char *const KIND_NAMES[] = {"fused", "filter", "literal", "encode"};

static const char *why_this_kind(const Plan *plan, const Node *node) {
    if (node->kind == NODE_LITERAL)
        return op_has_launch(&plan->job->ops[node->last_op]) ? "the op has a launch" : "--no-fuse";
    if (node->kind == NODE_FILTER)
        return "a filter reads whole images";
    return node->kind == NODE_FUSED ? "layers without a launch" : "a sink";
}

static void put_title(Buffer *out, const Plan *plan, const Node *node) {
    if (node->kind == NODE_ENCODE) {
        buffer_puts(out, node_title(plan, node));
        return;
    }
    for (uint32_t place = node->first_op; place != NO_OP; place = plan->next_op[place]) {
        const Op *op = &plan->job->ops[place];
        buffer_printf(out, "%s%s", place == node->first_op ? "" : " + ", op->title);
        if (op->id && !op->hidden)
            buffer_printf(out, " (%s)", op->spec->name);
    }
}

static void put_launch(Buffer *out, const LaunchFacts *facts) {
    Launch launch = facts->launch;
    buffer_printf(out, "grid %u x %u, block %u x %u: %.0f threads, %.0f idle", launch.grid_x, launch.grid_y,
                  launch.block_x, launch.block_y, facts->thread_count, facts->idle_count);
    if (facts->missed_count > 0)
        buffer_printf(out, "; pixels missed: %.0f", facts->missed_count);
}

static void put_node_text(Buffer *out, const PlanView *view, uint32_t place) {
    const Plan *plan = &view->plan;
    const Node *node = &plan->nodes[place];
    buffer_printf(out, "%4u  ", place);
    if (node->shared)
        buffer_puts(out, "once      ");
    else
        buffer_printf(out, "stream %-2u ", node->stream);
    buffer_printf(out, "%-8s ", KIND_NAMES[node->kind]);
    put_title(out, plan, node);
    for (uint32_t i = 0; i < node->input_count; i++)
        buffer_printf(out, "%s%u", i ? " and " : ", from ", node->inputs[i]);
    if (node->kind != NODE_ENCODE) {
        buffer_puts(out, ": ");
        describe_format(out, view->sample->scene.ops[node->last_op].format);
        buffer_printf(out, ", %s buffer %u", node->in_place ? "in place in" : "in", node->buffer);
    }
    for (uint32_t i = 0; i < node->wait_count; i++)
        buffer_printf(out, "%s%u", i ? " and " : ", after the event of ", node_wait(plan, node, i));
    buffer_putc(out, '\n');
    LaunchFacts facts;
    if (!launch_facts(view, node, &facts))
        return;
    buffer_printf(out, "%25s", "");
    put_launch(out, &facts);
    for (const char **note = facts.notes; *note; note++)
        buffer_printf(out, "\n%25snote: %s", "", *note);
    buffer_putc(out, '\n');
}

void plan_print_text(Buffer *out, const PlanView *view) {
    const Plan *plan = &view->plan;
    buffer_printf(out, "%s, %s, about %s\n", count_text(view->item_count, "item").text,
                  count_text(view->file_count, "file").text, size_text(view->file_nbytes).text);
    buffer_printf(out, "back end: %s (%s)\n", view->backend, view->reason);
    buffer_printf(out, "time on the CPU: about %s\n", duration_text(view->cpu_seconds).text);
    if (view->gpu_seconds > 0)
        buffer_printf(out, "time on the GPU: about %s\n", duration_text(view->gpu_seconds).text);
    buffer_printf(out, "peak memory: about %s\n\n", size_text(view->peak_nbytes).text);
    buffer_printf(out, "item %u: %s, %s, %s\n", view->sample->index,
                  count_text(plan->node_count, "node").text, count_text(plan->stream_count, "stream").text,
                  count_text(plan->buffer_count, "buffer").text);
    for (uint32_t place = 0; place < plan->node_count; place++)
        put_node_text(out, view, place);
    for (const Sink *sink = plan->job->sinks; sink < plan->job->sinks + plan->job->sink_count; sink++)
        if (!sink_has_chunks(sink))
            buffer_printf(out, "      host      labels   %s\n", sink->written_path);
}

/* Graphviz also reads HTML entities inside quotes. */
static void put_dot_text(Buffer *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_putc(out, '\\');
        buffer_putc(out, *text);
        if (*text == '&')
            buffer_puts(out, "amp;");
    }
}

static void put_node_dot(Buffer *out, const PlanView *view, uint32_t place) {
    const Node *node = &view->plan.nodes[place];
    Buffer title = {0};
    put_title(&title, &view->plan, node);
    buffer_printf(out, "    n%u [shape=%s, label=\"", place, node->kind == NODE_ENCODE ? "note" : "box");
    put_dot_text(out, buffer_text(&title));
    out->failed = out->failed || title.failed;
    buffer_free(&title);
    if (node->kind != NODE_ENCODE)
        buffer_printf(out, "\\n%s, buffer %u", KIND_NAMES[node->kind], node->buffer);
    LaunchFacts facts;
    if (launch_facts(view, node, &facts)) {
        buffer_puts(out, "\\n");
        put_launch(out, &facts);
    }
    buffer_puts(out, "\"];\n");
}

/* Solid where pixels flow; dashed where a node only waits, to reuse a buffer. */
static void put_edges_dot(Buffer *out, const Plan *plan, uint32_t place) {
    const Node *node = &plan->nodes[place];
    bool drawn[MAX_OP_INPUTS] = {0};
    for (uint32_t wait = 0; wait < node->wait_count; wait++) {
        uint32_t other = node_wait(plan, node, wait);
        uint32_t i = 0;
        while (i < node->input_count && node->inputs[i] != other)
            i++;
        if (i < node->input_count)
            drawn[i] = true;
        buffer_printf(out, "  n%u -> n%u [style=%s, label=\"event\"];\n", other, place,
                      i < node->input_count ? "solid" : "dashed");
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!drawn[i])
            buffer_printf(out, "  n%u -> n%u;\n", node->inputs[i], place);
}

void plan_print_dot(Buffer *out, const PlanView *view) {
    const Plan *plan = &view->plan;
    buffer_puts(out, "digraph plan {\n");
    for (uint32_t group = 0; group <= plan->stream_count; group++) {
        buffer_printf(out, "  subgraph cluster_%u {\n", group);
        if (group < plan->stream_count)
            buffer_printf(out, "    label=\"stream %u\";\n", group);
        else
            buffer_puts(out, "    label=\"once\";\n");
        for (uint32_t place = 0; place < plan->node_count; place++)
            if ((plan->nodes[place].shared ? plan->stream_count : plan->nodes[place].stream) == group)
                put_node_dot(out, view, place);
        buffer_puts(out, "  }\n");
    }
    for (uint32_t place = 0; place < plan->node_count; place++)
        put_edges_dot(out, plan, place);
    buffer_puts(out, "}\n");
}

static void put_launch_json(Buffer *out, const LaunchFacts *facts) {
    Launch launch = facts->launch;
    buffer_printf(
        out,
        ", \"launch\": {\"grid\": [%u, %u], \"block\": [%u, %u], \"threads\": %.0f, \"idle\": %.0f, "
        "\"missed\": %.0f, \"notes\": [",
        launch.grid_x, launch.grid_y, launch.block_x, launch.block_y, facts->thread_count, facts->idle_count,
        facts->missed_count);
    for (size_t i = 0; facts->notes[i]; i++)
        buffer_printf(out, "%s\"%s\"", i ? ", " : "", facts->notes[i]);
    buffer_puts(out, "]}");
}

static void put_node_json(Buffer *out, const PlanView *view, uint32_t place) {
    const Plan *plan = &view->plan;
    const Node *node = &plan->nodes[place];
    Format format = view->sample->scene.ops[node->last_op].format;
    buffer_printf(out, "{\"node\": %u, \"kind\": \"%s\", \"why\": \"%s\", ", place, KIND_NAMES[node->kind],
                  why_this_kind(plan, node));
    buffer_puts(out, node->kind == NODE_ENCODE ? "\"path\": " : "\"ops\": [");
    if (node->kind == NODE_ENCODE)
        buffer_put_json_string(out, node_title(plan, node));
    for (uint32_t op = node->first_op; node->kind != NODE_ENCODE && op != NO_OP; op = plan->next_op[op]) {
        buffer_put_json_string(out, plan->job->ops[op].title);
        buffer_puts(out, op == node->last_op ? "]" : ", ");
    }
    buffer_printf(
        out,
        ", \"size\": [%d, %d], \"once\": %s, \"stream\": %u, \"buffer\": %u, \"in_place\": %s, \"inputs\": [",
        format.width, format.height, node->shared ? "true" : "false", node->stream, node->buffer,
        node->in_place ? "true" : "false");
    for (uint32_t i = 0; i < node->input_count; i++)
        buffer_printf(out, "%s%u", i ? ", " : "", node->inputs[i]);
    buffer_puts(out, "], \"waits\": [");
    for (uint32_t i = 0; i < node->wait_count; i++)
        buffer_printf(out, "%s%u", i ? ", " : "", node_wait(plan, node, i));
    buffer_putc(out, ']');
    LaunchFacts facts;
    if (launch_facts(view, node, &facts))
        put_launch_json(out, &facts);
    buffer_putc(out, '}');
}

/* What the graph leaves out: labels, which the host writes, and ops that no sink needs. */
static void put_others_json(Buffer *out, const Job *job) {
    const char *joint = "";
    buffer_puts(out, ", \"labels\": [");
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++) {
        if (sink->role != SINK_LABELS)
            continue;
        buffer_puts(out, joint);
        buffer_put_json_string(out, sink->written_path);
        joint = ", ";
    }
    joint = "";
    buffer_puts(out, "], \"dropped\": [");
    for (const Op *op = job->ops; op < job->ops + job->op_count; op++) {
        if (op->needed || op->hidden)
            continue;
        buffer_puts(out, joint);
        buffer_put_json_string(out, op->title);
        joint = ", ";
    }
    buffer_putc(out, ']');
}

void plan_print_json(Buffer *out, const PlanView *view) {
    const Plan *plan = &view->plan;
    buffer_printf(out,
                  "{\"items\": %" PRIu64 ", \"files\": %" PRIu64
                  ", \"estimated_bytes\": %.0f, \"peak_memory\": %.0f, \"seconds\": %.3f, "
                  "\"backend\": \"%s\", \"reason\": ",
                  view->item_count, view->file_count, view->file_nbytes, view->peak_nbytes,
                  view->gpu_seconds > 0 ? view->gpu_seconds : view->cpu_seconds, view->backend);
    buffer_put_json_string(out, view->reason);
    put_others_json(out, plan->job);
    buffer_printf(out, ", \"streams\": %u, \"buffers\": %u, \"nodes\": [", plan->stream_count,
                  plan->buffer_count);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        buffer_puts(out, place ? ",\n  " : "\n  ");
        put_node_json(out, view, place);
    }
    buffer_puts(out, "\n]}\n");
}
