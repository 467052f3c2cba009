#include "pipeline/cli/describe.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/inspect/explain.h"

#include <inttypes.h>

static void put_touch(Buffer *out, const Item *item, const Touch *touch, int32_t x, int32_t y) {
    const Op *op = &item->job->ops[touch->op];
    Format format = item->scene.ops[touch->op].format;
    const Op *shape = touch->shape;
    buffer_printf(out, "  %s", shape->title);
    if (shape != op)
        buffer_printf(out, " in %s", op->title);
    buffer_printf(out, " (%s%sline %u)", shape->id ? shape->spec->name : "", shape->id ? ", " : "",
                  shape->at.line);
    if (op->common[COMMON_REPEAT].expr || shape->common[COMMON_REPEAT].expr || touch->repetition)
        buffer_printf(out, " i = %u", touch->repetition);
    if (touch->x != x || touch->y != y)
        buffer_printf(out, " at %d,%d", touch->x, touch->y);
    buffer_puts(out, ": ");
    if (touch->has_before) {
        describe_color(out, touch->before, touch->before_format);
        buffer_puts(out, " -> ");
    }
    if (format.layout.type != IMAGE_DATA)
        describe_color(out, touch->after, format);
    const ThreadPlace *place = &touch->place;
    const char *joint = format.layout.type == IMAGE_DATA ? "" : ", ";
    if (touch->launched && touch->reached)
        buffer_printf(out, "%sby block (%u, %u), thread (%u, %u), warp %u", joint, place->block_x,
                      place->block_y, place->thread_x, place->thread_y, touch->warp);
    else if (touch->launched)
        buffer_printf(out, "%smissed: no thread reaches it, as the grid has no block (%u, %u)", joint,
                      place->block_x, place->block_y);
    buffer_putc(out, '\n');
}

static bool explain_image(Buffer *out, Item *item, uint32_t op, int32_t x, int32_t y, Error *error) {
    Format format = item->scene.ops[op].format;
    Buffer touches = {0};
    Color value;
    bool ok = explain_pixel(item, op, x, y, &touches, &value, error);
    if (ok) {
        buffer_printf(out, "%s (", item->job->ops[op].title);
        describe_format(out, format);
        buffer_printf(out, "), item %u, pixel %d,%d", item->index, x, y);
        if (format.layout.type != IMAGE_DATA) {
            buffer_puts(out, " = ");
            describe_color(out, value, format);
        }
        buffer_puts(out, touches.size ? "\n" : "\n  no op touched it\n");
    }
    for (size_t i = 0; ok && i < BUFFER_COUNT(&touches, Touch); i++) {
        const Touch *touch = BUFFER_ITEMS(&touches, Touch) + i;
        put_touch(out, item, touch, x, y);
        ok = !touch->shape->formula || !touch->reached || explain_formula(item, touch, out, error);
    }
    buffer_free(&touches);
    return ok;
}

static bool reaches_sink(const Job *job, uint32_t place) {
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++) {
        uint32_t op = sink->input;
        while (job->ops[op].hidden)
            op = job->ops[op].mirrors != NO_OP ? job->ops[op].mirrors : job->ops[op].inputs[0];
        if (op == place)
            return true;
    }
    return false;
}

/* An op without an id goes by the title that plan and explain print, as "blur #3". */
static bool is_named(const Op *op, const char *id) {
    return !op->hidden && strcmp(op->id ? op->id : op->title, id) == 0;
}

static bool check_id(const Job *job, const char *id, Error *error) {
    Suggestion suggestion = {.typed = id};
    for (const Op *op = job->ops; op < job->ops + job->op_count; op++) {
        if (is_named(op, id))
            return op->needed ||
                   fail(error, ERROR_INPUT, "no sink needs the op '%s', so it is never drawn", id);
        if (!op->hidden)
            suggestion_offer(&suggestion, op->id ? op->id : op->title);
    }
    error_set(error, ERROR_INPUT, NOWHERE, "no op has the id '%s'", id);
    suggestion_append(&suggestion, error);
    return false;
}

static bool explain_item(Buffer *out, Item *item, const char *id, uint64_t x, uint64_t y, Error *error) {
    const Job *job = item->job;
    Format largest = {0};
    for (uint32_t op = 0; op < job->op_count; op++) {
        Format format = item->scene.ops[op].format;
        if (!(id ? is_named(&job->ops[op], id) : reaches_sink(job, op)))
            continue;
        largest = format.width > largest.width ? format : largest;
        if (x < (uint64_t)format.width && y < (uint64_t)format.height &&
            !explain_image(out, item, op, (int32_t)x, (int32_t)y, error))
            return false;
    }
    return out->size || out->failed ||
           fail(error, ERROR_INPUT,
                "the pixel %" PRIu64 ",%" PRIu64 " is outside the image, which is %d x %d", x, y,
                largest.width, largest.height);
}

int explain_command(Command *command) {
    uint64_t x = 0;
    uint64_t y = 0;
    uint64_t index = 0;
    const char *at = parse_whole(command->operands[1], &x);
    at = at && *at == ',' ? parse_whole(at + 1 + strspn(at + 1, " "), &y) : NULL;
    if (!at || *at)
        return usage_error(command, "the pixel is written X,Y, as 120,45, counted from 0; not '%s'",
                           command->operands[1]);
    if (!flag_whole(command, FLAG_ITEM, 0, MAX_ITEMS, &index))
        return EXIT_USAGE;
    command->flags[FLAG_ONLY] = command->flags[FLAG_ITEM];
    LoadedJob loaded;
    Buffer text = {0};
    Error error;
    const char *id = command->flags[FLAG_OP];
    int status = loaded_job_open(&loaded, command, command->operands[0]);
    if (!status && !((!id || check_id(&loaded.job, id, &error)) &&
                     item_load(&loaded.sample, &loaded.job, index, &error) &&
                     item_prepare(&loaded.sample, NULL, &error) &&
                     explain_item(&text, &loaded.sample, id, x, y, &error)))
        status = command_fail(command, &error);
    loaded_job_free(&loaded, command);
    return command_print(command, &text, status);
}
