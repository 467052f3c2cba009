#include "tests/native/random_repeats.h"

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
                                           "randrange(256)",
                                           "9 * #",
                                           "[#, 3 * #, 200 - #]",
                                           "choice(palette)",
                                           "[randrange(256), randrange(256), randrange(256)]",
                                           "choice(palette) * uniform(0, 2)"};
static const char *const RISKY_COLORS[] = {"r", "[r, 2, i]",           "choice(red, blue)", "[#, #, #, #]",
                                           "@", "choice([1, 2.5, 3])", "[9, 9, 9, 100]",    "choice(7, 300)"};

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

void put_repeat_canvas(Buffer *job, Random *random) {
    static const char *const LAYOUTS[] = {"type: rgb", "type: rgb", "type: gray", "maxval: 65535",
                                          "alpha: true"};
    buffer_printf(job,
                  "version: %d\nseed: %u\nmatrix: {side: [30, 41]}\ncount: 2\n"
                  "params: {steps: [1, 5, 12.5], corners: [[3, 4], [50, 20]], palette: [[1, 2, 3], [250, 90, "
                  "0], [0, 9, 200]]}\n"
                  "ops:\n  - {op: fill, size: [71, 45], color: gray, %s}\n",
                  random_between(random, 1, 2), random_word(random), RANDOM_PICK(random, LAYOUTS));
}

void put_random_repeat(Buffer *job, Random *random, bool sound) {
    static const char *const RADII[] = {"clamp(#, 0, 9)", "abs(#) % 5", "[clamp(#, 0, 9), randrange(4)]",
                                        "3"};
    static const char *const EXTRAS[] = {"", "", "", "", ", antialias: true", ", per: [side]", ", width: 2"};
    const Writing writing = {job, random, sound};
    bool is_line = random_word(random) % 3 == 0;
    bool takes_risks = !sound && random_word(random) % 4 == 0;
    buffer_printf(
        job, "  - {op: %s, repeat: %d%s, let: {r: \"uniform(0, 12)\", spot: [\"uniform(-5, 75)\", r * 4]",
        is_line ? "line" : "ellipse", random_between(random, 100, MOST_REPEATS), RANDOM_PICK(random, EXTRAS));
    put_field(&writing, "unused", "#");
    buffer_putc(job, '}');
    put_field(&writing, is_line ? "from" : "center", takes_risks ? "@" : "clamp(@, -99, 99)");
    if (is_line)
        put_field(&writing, "to", "spot + clamp(@, -30, 30)");
    else
        put_field(&writing, "radius", takes_risks ? "#" : RANDOM_PICK(random, RADII));
    if (!is_line && random_word(random) % 2)
        put_field(&writing, "angle", "# % 360");
    put_field(&writing, "color",
              takes_risks ? RANDOM_PICK(random, RISKY_COLORS) : RANDOM_PICK(random, SOUND_COLORS));
    if (random_word(random) % 3 == 0)
        put_field(&writing, "opacity", takes_risks ? "# / 60" : "uniform(0.2, 1)");
    buffer_puts(job, "}\n");
}
