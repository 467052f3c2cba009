#include "pipeline/job/fields.h"

const FieldSpec COMMON_FIELDS[COMMON_COUNT] = {
    [COMMON_SIZE] = {"size", FIELD_SIZE, "Starts a new image of this size, filled with 0.", .min = 1,
                     .max = MAX_SIDE},
    [COMMON_TYPE] = {"type", FIELD_CHOICE, "The new image's type; rgb by default.",
                     .choices = IMAGE_TYPE_NAMES},
    [COMMON_MAXVAL] = {"maxval", FIELD_WHOLE,
                       "The new image's largest sample; 255 by default, and 1 for bit.", .min = 1,
                       .max = MAX_MAXVAL},
    [COMMON_REPEAT] = {"repeat", FIELD_WHOLE, "Draws the shape this many times, with i counting from 0.",
                       .min = 0, .max = MAX_REPEAT},
    [COMMON_COLOR] = {"color", FIELD_COLOR, "White by default, and ink on a bit image."},
    [COMMON_OPACITY] = {"opacity", FIELD_NUMBER, "From 0, unseen, to 1, solid.", .min = 0, .max = 1,
                        .fallback = "1"},
    [COMMON_ANTIALIAS] = {"antialias", FIELD_BOOLEAN, "Blends each pixel by how much of it the shape covers.",
                          .fallback = "false"},
    [COMMON_LABEL] = {"label", FIELD_LABEL,
                      "Free text for the labels; may be a param, a draw or a template."},
    [COMMON_BLOCK] = {"block", FIELD_SHAPE, "Threads per block, 1024 at most in all.", .min = 1,
                      .max = MAX_BLOCK_THREADS, .required = true},
    [COMMON_GRID] = {"grid", FIELD_SHAPE, "Blocks; by default the fewest that cover the work.", .min = 1,
                     .max = INT32_MAX},
    [COMMON_PARTIAL] = {"partial", FIELD_BOOLEAN, "Allows a grid that misses part of the work.",
                        .fallback = "false"},
};

const FieldSpec SINK_FIELDS[SINK_FIELD_COUNT + 1] = {
    [SINK_ASCII] = {"ascii", FIELD_BOOLEAN, "Writes P1, P2 or P3.", .fallback = "false"},
    [SINK_LAYOUT] = {"layout", FIELD_CHOICE,
                     "For ASCII: lines of at most 70 characters, or one line per row.", .fallback = "wrapped",
                     CHOICES("wrapped", "rows")},
    [SINK_COMPRESSION] = {"compression", FIELD_CHOICE,
                          "For .gz and .png: our own encoder, or zlib at a level.", .fallback = "fast",
                          CHOICES("fast", "1", "2", "3", "4", "5", "6", "7", "8", "9")},
    [SINK_FIELD] =
        {"field", FIELD_CHOICE,
         "What to show of an index dump (block by default); or instances, a mask of shape numbers.",
         CHOICES("block", "thread", "xy", "instances")},
};

bool op_takes_field(const OpSpec *spec, int common_field) {
    if (common_field == COMMON_SIZE && op_is(spec, OP_RECORDS))
        return true;
    return common_field < COMMON_BLOCK &&
           op_is(spec, common_field < COMMON_REPEAT ? OP_STARTS_IMAGE : OP_DRAWS_SHAPES);
}

size_t field_count(const FieldSpec *fields) {
    size_t count = 0;
    while (fields[count].name)
        count++;
    return count;
}

static const struct {
    const char *british, *usual;
} SPELLINGS[] = {{"colour", "color"}, {"colours", "colors"}, {"centre", "center"}};

const char *usual_spelling(const char *key) {
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcmp(key, SPELLINGS[i].british) == 0)
            return SPELLINGS[i].usual;
    return key;
}

const char *british_spelling(const char *key) {
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcmp(key, SPELLINGS[i].usual) == 0)
            return SPELLINGS[i].british;
    return NULL;
}
