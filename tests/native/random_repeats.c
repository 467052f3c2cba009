#include "tests/native/random_repeats.h"

enum { LINE, RECT, POLYGON, ELLIPSE, GROUP, ONE_OF };

/* In a form, # is any number, and @ any point. */
static const char *const LEAVES[] = {"i",
                                     "uniform(0, 60)",
                                     "uniform(-3, 3)",
                                     "randrange(50)",
                                     "randrange(-4, 9)",
                                     "normal(20, 6)",
                                     "side",
                                     "index",
                                     "0",
                                     "2",
                                     "-1.5",
                                     "choice(steps)",
                                     "r",
                                     "spot[1]",
                                     "uniform(1, 2)"};
static const char *const SOUND_FORMS[] = {"(# + #)",
                                          "(# - #)",
                                          "(# * #)",
                                          "(-#)",
                                          "abs(#)",
                                          "min(#, #, #)",
                                          "max(#, #)",
                                          "floor(#)",
                                          "ceil(#)",
                                          "round(#)",
                                          "(# / uniform(1, 3))",
                                          "sqrt(abs(#))",
                                          "(9 * sin(#))",
                                          "(9 * cos(#))",
                                          "(# % 7)",
                                          "(i // 3)",
                                          "clamp(#, 1, 40)",
                                          "mix(#, #, uniform(0, 1))",
                                          "(# if # < # else #)",
                                          "(# == #)",
                                          "(# >= #)",
                                          "choice(#, #, #)",
                                          "uniform(#, #)",
                                          "normal(#, #)",
                                          "(uniform(1, 9) ** -0.7)",
                                          "(uniform(-3, 3) ** 3)",
                                          "log(1 + abs(#))",
                                          "exp(uniform(0, 3))",
                                          "(@)[0]"};
static const char *const RISKY_FORMS[] = {"(# / #)",
                                          "sqrt(#)",
                                          "(# ** #)",
                                          "(# ** -2)",
                                          "(# ** 0.5)",
                                          "(# % #)",
                                          "(# // #)",
                                          "log(#)",
                                          "exp(9 * #)",
                                          "tan(#)",
                                          "randrange(#)",
                                          "steps[#]",
                                          "(@)[2]",
                                          "(1 / (i - 77))",
                                          "(# if i < 90 else 1 / (side - side))",
                                          "(# if i < 90 else [#, #])",
                                          "choice(#, 'red')",
                                          "(# & 3)",
                                          "(# and #)",
                                          "sum([k * # for k in range(2)])",
                                          "hypot(#, #)",
                                          "min(@)",
                                          "atan2(#, #)",
                                          "(1e300 * #)",
                                          "(@ + [#, #, #])[0]",
                                          "(@ == @)"};
static const char *const POINT_FORMS[] = {
    "[#, #]",   "spot", "(@ + @)", "(@ * #)", "choice(corners)", "choice(@, @)", "(@ if # > # else @)",
    "max(@, #)"};
static const char *const SOUND_COLORS[] = {"gold",
                                           "choice(red, teal, 'white')",
                                           "randrange(256)",
                                           "9 * #",
                                           "[#, 3 * #, 200 - #]",
                                           "choice(palette)",
                                           "[randrange(256), randrange(256), randrange(256)]",
                                           "choice(palette) * uniform(0, 2)"};
static const char *const RISKY_COLORS[] = {
    "r", "[r, 2, i]",           "choice(red, transparent)", "cloth",         "[#, #, #, #]",
    "@", "choice([1, 2.5, 3])", "[9, 9, 9, 100]",           "choice(7, 300)"};

typedef struct {
    Buffer *out;
    Random *random;
    bool sound;
} Writing;

static void put_form(const Writing *writing, const char *form, int depth) {
    Random *random = writing->random;
    for (; *form; form++) {
        bool is_risky = !writing->sound && random_word(random) % 12 == 0;
        if (*form == '@')
            put_form(writing, depth > 0 ? RANDOM_PICK(random, POINT_FORMS) : "[#, #]", depth - 1);
        else if (*form != '#')
            buffer_putc(writing->out, *form);
        else if (depth <= 0 || random_word(random) % 3 == 0)
            buffer_puts(writing->out, RANDOM_PICK(random, LEAVES));
        else
            put_form(writing, is_risky ? RANDOM_PICK(random, RISKY_FORMS) : RANDOM_PICK(random, SOUND_FORMS),
                     depth - 1);
    }
}

static void put_field(const Writing *writing, const char *name, const char *form) {
    buffer_printf(writing->out, ", %s: \"", name);
    put_form(writing, form, random_between(writing->random, 0, 2));
    buffer_putc(writing->out, '"');
}

void write_repeat_pictures(void) {
    write_file("cloth-0.pgm", "P2 2 2 255 0 90 180 255\n");
    write_file("cloth-1.pgm", "P2 3 1 9 1 5 9\n");
    write_file("cloth-2.ppm", "P3 1 2 255 255 0 0 0 9 200\n");
}

/* The job's head, which has the params that the ops read and an op that starts the image. */
static void put_repeat_canvas(Buffer *job, Random *random) {
    static const char *const LAYOUTS[] = {"type: rgb", "type: rgb", "type: gray", "maxval: 65535",
                                          "alpha: true"};
    buffer_printf(job,
                  "version: %d\nseed: %u\nmatrix: {side: [30, 41]}\ncount: 2\n"
                  "params: {steps: [1, 5, 12.5], corners: [[3, 4], [50, 20]], palette: [[1, 2, 3], [250, 90, "
                  "0], [0, 9, 200]]}\n"
                  "ops:\n  - {op: fill, size: [71, 45], color: gray, %s}\n",
                  random_between(random, 1, 2), random_word(random), RANDOM_PICK(random, LAYOUTS));
}

static void put_geometry(const Writing *writing, int kind, bool takes_risks) {
    static const char *const SIZES[] = {"clamp(#, 0, 9)", "abs(#) % 5", "3",
                                        "[clamp(#, 0, 9), randrange(4)]"};
    static const char *const WIDTHS[] = {"1", "1", "choice(1, 2.5)", "abs(#) % 4"};
    Random *random = writing->random;
    put_field(writing, kind == LINE ? "from" : "center", takes_risks ? "@" : "clamp(@, -99, 99)");
    if (kind == LINE) {
        put_field(writing, "to", "spot + clamp(@, -30, 30)");
        put_field(writing, "width", takes_risks ? "#" : RANDOM_PICK(random, WIDTHS));
        return;
    }
    put_field(writing, kind == RECT ? "extent" : "radius",
              takes_risks ? "#" : SIZES[random_between(random, 0, kind == POLYGON ? 2 : 3)]);
    if (kind == POLYGON)
        put_field(writing, "sides", takes_risks ? "round(#)" : "randrange(3, 13)");
    if (random_word(random) % 2)
        put_field(writing, "angle", "# % 360");
    if (random_word(random) % 12 == 0)
        put_field(writing, "width", "2");
}

static void put_style(const Writing *writing, bool takes_risks) {
    static const char *const PATHS[] = {"{cloth}", "{cloth}", "cloth-1.pgm", "cloth-{i}.pgm", "{patch}"};
    Random *random = writing->random;
    int paint = random_between(random, 0, 5);
    if (paint < 3)
        put_field(writing, "color",
                  takes_risks ? RANDOM_PICK(random, RISKY_COLORS) : RANDOM_PICK(random, SOUND_COLORS));
    if (paint == 3)
        put_field(writing, "image", PATHS[random_between(random, 0, takes_risks ? 4 : 2)]);
    if (paint == 3 && random_word(random) % 3)
        put_field(writing, "offset", "clamp(@, -999, 999)");
    if (random_word(random) % 3 == 0)
        put_field(writing, "opacity", takes_risks ? "# / 60" : "uniform(0.2, 1)");
    if (random_word(random) % 4 == 0)
        buffer_puts(writing->out, random_word(random) % 4 ? ", antialias: true" : ", antialias: false");
}

static void put_random_repeat(Buffer *job, Random *random, bool sound) {
    static const char *const OPS[] = {"line", "rect", "polygon", "ellipse", "group", "one-of"};
    const Writing writing = {job, random, sound};
    int kind = random_between(random, LINE, ONE_OF);
    bool takes_risks = !sound && random_word(random) % 4 == 0;
    buffer_printf(
        job,
        "  - {op: %s, repeat: %d%s, let: {r: \"uniform(0, 12)\", spot: [\"uniform(-5, 75)\", r * 4], "
        "cloth: \"choice(files('cloth-*'))\", patch: \"choice('cloth-0.pgm', 'missing.pgm')\"",
        OPS[kind], random_between(random, 100, 300), random_word(random) % 6 ? "" : ", per: [side]");
    put_field(&writing, "unused", "#");
    buffer_putc(job, '}');
    put_style(&writing, takes_risks);
    if (kind < GROUP)
        put_geometry(&writing, kind, takes_risks);
    for (int i = 0, count = kind < GROUP ? 0 : random_between(random, 1, 3); i < count; i++) {
        int member = random_between(random, LINE, ELLIPSE);
        buffer_printf(job, "%s{op: %s", i ? ", " : ", ops: [", OPS[member]);
        put_geometry(&writing, member, takes_risks && !i);
        put_style(&writing, takes_risks && i);
        buffer_puts(job, i + 1 < count ? "}" : "}]");
    }
    buffer_puts(job, "}\n");
}

Buffer random_repeats_job(uint64_t seed, int op_count, bool sound) {
    Random random = {seed};
    Buffer job = {0};
    put_repeat_canvas(&job, &random);
    for (int i = 0; i < op_count; i++)
        put_random_repeat(&job, &random, sound);
    buffer_puts(&job, "sinks: [{path: '{index}.png'}]\n");
    return job;
}
