#include "tests/native/harness_cases.h"

#include "tests/native/random_ops.h"
#include "tests/native/random_repeats.h"

#include <stdio.h>

/* What follows the dot in a sink's path, then its other keys. */
typedef struct {
    const char *extension, *keys;
} SinkForm;

static const SinkForm IMAGE_SINKS[] = {
    {"pnm", ""},
    {"png", ""},
    {"pnm.gz", ", ascii: true"},
    {"pam", ""},
    {"pnm.gz", ""},
    {"pnm", ", ascii: true, layout: rows"},
    {"ppm", ""},
    {"pnm.gz", ", ascii: true, layout: rows"},
    {"pam.gz", ""},
    {"pnm", ", ascii: true"},
    {"ppm.gz", ", ascii: true"},
};
static const SinkForm ALPHA_SINKS[] = {{"png", ""}, {"pam", ""}, {"pam.gz", ""}, {"npy", ""}};
static const SinkForm SHAPE_SINKS[] = {
    {"png", ", field: instances"}, {"pgm", ", field: instances"}, {"json", ""}};
static const SinkForm OBJECT_SINKS[] = {{"objects.json", ", labels: objects"}, {"npy", ", field: objects"}};
static const SinkForm DUMP_SINKS[] = {
    {"txt", ", field: block"}, {"txt", ", field: thread"}, {"txt.gz", ", field: xy"}, {"csv", ""},
    {"png", ", field: block"}, {"ppm", ", field: thread"}, {"pam", ", field: xy"},
};

/* Sides round a tile's and a byte's edges. The last two take several chunks, so they can go in bands. */
static const Canvas CANVASES[] = {
    {67, 45, "rgb", 255},       {33, 17, "bit", 1},           {41, 35, "gray", 65535},
    {70, 37, "rgb", 255, true}, {37, 9, "gray", 65535, true}, {29, 34, "rgb", 1023, true},
    {9, 9, "gray", 255, true},  {129, 9, "gray", 255},        {31, 33, "rgb", 1023},
    {1, 1, "rgb", 255},         {64, 32, "rgb", 65535},       {1, 70, "gray", 7},
    {263, 1, "bit", 1},         {19, 21, "gray", 1},          {35, 66, "rgb", 100},
    {131, 70, "gray", 256},     {77, 37, "bit", 1},           {131, 700, "rgb", 255},
    {61, 800, "rgb", 4095},
};
enum { SMALL_CANVAS_COUNT = 4, MOST_TRIES = 5000 };

/* Ops and sinks that grow side by side. */
typedef struct {
    Buffer ops, sinks, text;
    bool is_version_2;
} Draft;

const char *place_launches(const char *marked, const char *block, Buffer *text) {
    buffer_clear(text);
    for (; *marked; marked++) {
        if (*marked != *LAUNCH_MARK)
            buffer_putc(text, *marked);
        else if (block)
            buffer_printf(text, ", launch: {block: %s}", block);
    }
    return buffer_text(text);
}

static const char *draft_text(Draft *draft, int item_count) {
    buffer_clear(&draft->text);
    buffer_printf(&draft->text, "version: %d\nseed: 11\ncount: %d\nops:\n%ssinks:\n%s",
                  1 + draft->is_version_2, item_count, buffer_text(&draft->ops), buffer_text(&draft->sinks));
    return buffer_text(&draft->text);
}

static void draft_free(Draft *draft) {
    buffer_free(&draft->ops);
    buffer_free(&draft->sinks);
    buffer_free(&draft->text);
}

/* Adds `count` of the forms, from `first` on and round again. A NULL input is the last op. */
static void add_sinks(Draft *draft, const char *input, const SinkForm *forms, size_t form_count, size_t first,
                      size_t count) {
    for (size_t i = first; i < first + count; i++) {
        const SinkForm *form = &forms[i % form_count];
        buffer_printf(&draft->sinks, "  - {path: \"%s-%s%zu-{index}.%s\"%s%s%s}\n", input ? input : "last",
                      forms == SHAPE_SINKS || forms == OBJECT_SINKS ? "shapes" : "form", i % form_count,
                      form->extension, input ? ", input: " : "", input ? input : "", form->keys);
    }
}

#define ADD_SINKS(draft, input, forms, first, count)                                                         \
    add_sinks(draft, input, forms, COUNT_OF(forms), first, count)
#define ADD_ALL_SINKS(draft, input, forms) ADD_SINKS(draft, input, forms, 0, COUNT_OF(forms))

static void run_example(const OpSpec *spec, CaseRunner *run_case) {
    Draft draft = {0};
    for (const char *line = spec->example; *line;) {
        int length = (int)strcspn(line, "\n");
        bool takes_launch = !line[length] && spec->role != OP_PROBE;
        buffer_printf(&draft.ops, "  - %.*s%s}\n", length - 1, line, takes_launch ? LAUNCH_MARK : "");
        line += length + (line[length] != '\0');
    }
    if (spec->role == OP_PROBE)
        ADD_ALL_SINKS(&draft, NULL, DUMP_SINKS);
    else
        ADD_SINKS(&draft, NULL, IMAGE_SINKS, 0, 3);
    char name[64];
    snprintf(name, sizeof name, "%s-example", spec->name);
    run_case(name, draft_text(&draft, 1));
    draft_free(&draft);
}

/* Noise under shapes: every pixel counts, and an instance mask has something to show. */
static void add_input(Draft *draft, const char *id, int number, Canvas canvas) {
    buffer_printf(&draft->ops, "  - {id: %s_noise%d, op: noise", id, number);
    put_canvas(&draft->ops, canvas);
    buffer_printf(
        &draft->ops,
        "}\n  - {id: %s_in%d, op: rect, repeat: 2, label: input, center: [randrange(%d), randrange(%d)], "
        "extent: [%d, %d]}\n",
        id, number, canvas.width, canvas.height, canvas.width / 3 + 1, canvas.height / 3 + 1);
}

/* What a shape may paint with. A sink of its own keeps it needed if none does. */
static void add_picture(Draft *draft, const char *id, Canvas canvas) {
    buffer_printf(&draft->ops,
                  "  - {id: %s, op: ellipse, repeat: 9, center: [randrange(%d), randrange(%d)], radius: 9, "
                  "antialias: true, color: \"choice(gold, teal, white, '#ff000080')\"",
                  id, canvas.width, canvas.height);
    put_canvas(&draft->ops, canvas);
    buffer_puts(&draft->ops, "}\n");
    ADD_SINKS(draft, id, ALPHA_SINKS, 1, 1);
}

static void add_random_chain(Draft *draft, const OpSpec *spec, const char *id, size_t turn, Random *random) {
    static const char *const PROBE_BLOCKS[] = {"[32, 32]", "[7, 3]", "1024", "[1, 1024]", "1", "[300, 3]"};
    Canvas canvas = CANVASES[turn];
    bool paints = op_is(spec, OP_PAINTS);
    char picture[48];
    snprintf(picture, sizeof picture, "%s_picture", id);
    if (op_is(spec, OP_DRAWS_SHAPES))
        add_picture(draft, picture, CANVASES[random_word(random) % (COUNT_OF(CANVASES) - 2)]);
    int input_count = spec->role == OP_FILTER ? 1 + spec->extra_inputs : paints && random_word(random) % 3;
    for (int i = 0; i < input_count; i++)
        add_input(draft, id, i, canvas);
    buffer_printf(&draft->ops, "  - {id: %s, op: %s", id, spec->name);
    if (input_count > 1)
        buffer_printf(&draft->ops, ", inputs: [%s_in0, %s_in1]", id, id);
    if (paints && !input_count)
        put_canvas(&draft->ops, canvas);
    if (spec->role == OP_SOURCE)
        buffer_printf(&draft->ops, ", path: \"inputs/canvas%zu-%s.pam\"", turn, turn % 2 ? "0" : "{index}");
    else
        put_random_fields(&draft->ops, spec, canvas, (int)turn, picture, random);
    if (spec->role == OP_PROBE) {
        buffer_printf(&draft->ops, ", size: [%d, %d], launch: {block: %s%s}}\n", canvas.width,
                      MIN(canvas.height, 200), PROBE_BLOCKS[turn % COUNT_OF(PROBE_BLOCKS)],
                      turn % 4 == 1 ? ", grid: [2, 3], partial: true" : "");
        ADD_SINKS(draft, id, DUMP_SINKS, 3 * turn, 3);
        return;
    }
    buffer_puts(&draft->ops, spec->role == OP_SOURCE ? "}\n" : LAUNCH_MARK "}\n");
    /* A lone sink lets the CPU paint chunk by chunk; two make it keep the image. */
    if (canvas.alpha)
        ADD_SINKS(draft, id, ALPHA_SINKS, random_word(random) % COUNT_OF(ALPHA_SINKS), 1 + turn % 2);
    else
        ADD_SINKS(draft, id, IMAGE_SINKS, random_word(random) % COUNT_OF(IMAGE_SINKS), 1 + turn % 2);
    if (op_is(spec, OP_DRAWS_SHAPES) || op_is(spec, OP_MOVES_PIXELS)) {
        ADD_SINKS(draft, id, SHAPE_SINKS, turn, 1);
        ADD_SINKS(draft, id, OBJECT_SINKS, 0, 1 + turn % 2);
    }
}

static void add_sound_chain(Draft *draft, const OpSpec *spec, size_t turn, Random *random) {
    char id[32];
    snprintf(id, sizeof id, "chain%zu", turn);
    Buffer plain = {0};
    Inbox inbox = {0};
    bool sound = false;
    for (int tries = 0; !sound && tries < MOST_TRIES; tries++) {
        Draft chain = {0};
        add_random_chain(&chain, spec, id, turn, random);
        sound = job_is_sound(place_launches(draft_text(&chain, 2), NULL, &plain), &inbox);
        if (sound) {
            buffer_puts(&draft->ops, buffer_text(&chain.ops));
            buffer_puts(&draft->sinks, buffer_text(&chain.sinks));
        }
        draft_free(&chain);
    }
    if (!sound)
        fprintf(stderr, "%s%s\n", buffer_text(&plain), inbox.last.text);
    require(sound, "draw values that the op accepts");
    buffer_free(&plain);
}

static void run_random(const OpSpec *spec, bool small, CaseRunner *run_case) {
    Draft draft = {0};
    Random random = {.seed = text_key(spec->name)};
    for (size_t turn = 0; turn < (small ? SMALL_CANVAS_COUNT : COUNT_OF(CANVASES)); turn++)
        add_sound_chain(&draft, spec, turn, &random);
    char name[64];
    snprintf(name, sizeof name, "%s-random", spec->name);
    run_case(name, draft_text(&draft, 2));
    draft_free(&draft);
}

#define LEAVES(count, width, height)                                                                         \
    "op: ellipse, repeat: " #count ", center: [randrange(" #width "), randrange(" #height ")], "             \
    "radius: 2 + randrange(30), color: \"choice(white, gray, gold, navy, black)\", size: [" #width           \
    ", " #height "]"

/* Images that try the encoders' limits. Each goes to every form of sink. */
static const struct {
    const char *name, *op;
    bool in_small;
} HOSTILE_IMAGES[] = {
    {"one-pixel", "op: fill, size: 1, color: teal", true},
    {"one-bit", "op: fill, size: 1, type: bit, color: 1", true},
    {"one-column", "op: gradient, size: [1, 3000], type: gray", true},
    {"tall-column", "op: gradient, size: [1, 140000], type: gray, maxval: 999"},
    {"small-noise", "op: noise, size: [61, 47], maxval: 65535", true},
    {"small-leaves", LEAVES(20, 97, 61), true},
    {"noise-over-three-windows", "op: noise, size: [601, 410]"},
    {"faint-noise", "op: noise, size: [700, 400], type: gray, kind: gaussian, amount: 1.5"},
    {"bit-noise", "op: noise, size: [1003, 301], type: bit"},
    {"flat", "op: fill, size: [512, 400], color: gold"},
    {"black", "op: fill, size: [999, 600], type: gray"},
    {"small-words",
     "op: text, size: [203, 61], repeat: 6, at: [i, 10 * i], text: \"{i}: as many rows as fit\"", true},
    {"words", "op: text, size: [700, 300], repeat: 30, at: [i, 10 * i], text: \"{i}: a chunk is as many "
              "whole rows as fit\""},
    {"small-rings", "op: zone-plate, size: [71, 43], maxval: 65535", true},
    {"rings", "op: zone-plate, size: [411, 250]"},
    {"fine-checker", "op: checker, size: [1301, 220], type: gray, cell: 3, colors: [0, 50, 9, 255, 77]"},
    {"slanted-16-bit",
     "op: gradient, size: [333, 200], maxval: 65535, colors: [navy, orange], to: [332, 199]"},
    {"radial", "op: gradient, size: [640, 170], kind: radial, colors: [navy, orange]"},
    {"leaves", LEAVES(200, 480, 400) ", antialias: true"},
    {"leaves-16-bit", LEAVES(100, 333, 290) ", maxval: 65535"},
    {"leaves-10-bit", LEAVES(100, 500, 290) ", type: gray, maxval: 1023"},
    {"rows-of-32-KiB", LEAVES(300, 32768, 9) ", type: gray"},
    {"rows-over-32-KiB", LEAVES(200, 11000, 10), true},
    {"rows-over-256-KiB", LEAVES(300, 45001, 3) ", maxval: 65535"},
    {"noise-rows-over-256-KiB", "op: noise, size: [270001, 2], type: gray"},
};

static void run_hostile_images(bool small, CaseRunner *run_case) {
    for (size_t i = 0; i < COUNT_OF(HOSTILE_IMAGES); i++) {
        if (small && !HOSTILE_IMAGES[i].in_small)
            continue;
        Draft draft = {0};
        buffer_printf(&draft.ops, "  - {%s}\n", HOSTILE_IMAGES[i].op);
        ADD_SINKS(&draft, NULL, IMAGE_SINKS, 0, small ? 5 : COUNT_OF(IMAGE_SINKS));
        run_case(HOSTILE_IMAGES[i].name, draft_text(&draft, 1));
        char name[64];
        snprintf(name, sizeof name, "%s-encoder-2", HOSTILE_IMAGES[i].name);
        draft.is_version_2 = true;
        run_case(name, draft_text(&draft, 1));
        draft_free(&draft);
    }
}

/* `sky` and `soft` are the same for all items; the rest fork from them, join, and differ in size. */
static const char BRANCHES[] =
    "params: {w: 40 + index % 5 * 13, h: 30 + index % 3 * 21}\n"
    "ops:\n"
    "  - {id: sky, op: gradient, size: [96, 80]}\n"
    "  - {id: soft, op: blur, sigma: 1.5@}\n"
    "  - {id: a, op: line, input: sky, repeat: 9, from: [randrange(96), 0], to: [randrange(96), 79]@}\n"
    "  - {id: b, op: ellipse, input: soft, repeat: 5, center: [randrange(96), 40], radius: 9, opacity: 0.5}\n"
    "  - {id: c, op: noise, input: sky}\n"
    "  - {id: ab, op: blend, inputs: [a, b], mode: difference}\n"
    "  - {id: bc, op: blend, inputs: [b, c], mode: screen@}\n"
    "  - {id: all, op: blend, inputs: [ab, bc], opacity: 0.3}\n"
    "  - {id: sized, op: resize, to: [w, h], filter: bilinear}\n"
    "  - {id: named, op: text, text: \"{index}\"@}\n"
    "  - {id: own, op: formula, let: {a: 'atan2(y - 9, x - uniform(0, 40))'}, samples: 1 + index % 2,\n"
    "     color: 'mix(pixel, sample(c, x + 9 * sin(a), y), exp(-x / 50)) + 30 * perlin(x / 7, y / 7)'@}\n"
    "  - {id: ink, op: convert, input: ab, type: bit}\n"
    "sinks:\n"
    "  - {input: named, path: \"{index}.png\"}\n"
    "  - {input: named, path: \"{index}.mask.png\", field: instances}\n"
    "  - {input: named, path: \"{index}.json\"}\n"
    "  - {input: all, path: labels.jsonl.gz}\n"
    "  - {input: soft, path: \"{index}.soft.ppm.gz\"}\n"
    "  - {input: bc, path: \"{index}.zlib.png\", compression: 1}\n"
    "  - {input: a, path: \"{index}.ppm\", ascii: true}\n"
    "  - {input: own, path: \"{index}.own.ppm\"}\n"
    "  - {input: ink, path: \"{index}.pbm\"}\n";

static void run_branches(bool small, CaseRunner *run_case) {
    Buffer text = {0};
    buffer_printf(&text, "count: %d\n%s", small ? 9 : 70, BRANCHES);
    run_case("branches", buffer_text(&text));
    buffer_puts(&text, "archive: {path: \"{shard}.tar\", items: 8}\n");
    run_case("branches-archived", buffer_text(&text));
    buffer_free(&text);
}

/* Cut-outs on a picture that covers the image, or that only seems to, under a blur that some items skip. */
static const char PASTES[] =
    "version: 2\n"
    "count: 6\n"
    "ops:\n"
    "  - {id: ground, op: gradient, size: [200, 100], kind: radial, colors: [navy, orange]}\n"
    "  - {id: part, op: ellipse, size: [50, 40], alpha: true, center: [30, 20], radius: 24, color: gold}\n"
    "  - {op: paste, size: [192, 90], source: ground, center: [95.5 + 3 * (index % 3), 44.5]}\n"
    "  - {op: paste, source: part, repeat: 4, label: part, center: [randrange(192), randrange(90)],\n"
    "     scale: 'uniform(0.2, 1)', angle: 'uniform(0, 360)'}\n"
    "  - {op: blur, sigma: 1, when: index % 2 == 1}\n"
    "sinks:\n"
    "  - {path: \"{index}.png\"}\n"
    "  - {path: \"{index}.mask.png\", field: objects}\n"
    "  - {path: \"{index}.json\", labels: objects}\n";

static void write_inputs(void) {
    Draft draft = {0};
    Outcome outcome;
    for (size_t i = 0; i < COUNT_OF(CANVASES); i++) {
        buffer_printf(&draft.ops, "  - {id: canvas%zu, op: noise", i);
        put_canvas(&draft.ops, CANVASES[i]);
        buffer_puts(&draft.ops, "}\n");
        buffer_printf(&draft.sinks, "  - {input: canvas%zu, path: \"canvas%zu-{index}.pam\"}\n", i, i);
    }
    require(run_text(draft_text(&draft, 2),
                     (RunOptions){.out = "inputs", .renderer = {.backend = BACKEND_CPU}}, &outcome) &&
                run_text("{ops: [{op: bars, size: [70, 50]}], sinks: [{path: photo.png}]}",
                         (RunOptions){.out = ".", .renderer = {.backend = BACKEND_CPU}}, &outcome),
            "write its input images");
    draft_free(&draft);
}

/* With no labels or masks, so that a GPU lays the shapes out itself. */
static void run_repeats(bool small, CaseRunner *run_case) {
    write_repeat_pictures();
    for (uint64_t seed = 0; seed < (small ? 3 : 12); seed++) {
        Buffer job = random_repeats_job(seed, 5, true);
        char name[32];
        snprintf(name, sizeof name, "repeats-%d", (int)seed);
        run_case(name, buffer_text(&job));
        buffer_free(&job);
    }
}

void for_each_case(bool small, CaseRunner *run_case) {
    write_inputs();
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (!OP_SPECS[kind]->help)
            continue;
        if (!small)
            run_example(OP_SPECS[kind], run_case);
        run_random(OP_SPECS[kind], small, run_case);
    }
    run_hostile_images(small, run_case);
    run_branches(small, run_case);
    run_case("pastes", PASTES);
    run_repeats(small, run_case);
}
