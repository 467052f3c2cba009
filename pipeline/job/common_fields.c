#include "pipeline/job/fields.h"

#define COEFFICIENT .min = -1e6, .max = 1e6

const FieldSpec COMMON_FIELDS[COMMON_COUNT] = {
    [COMMON_SIZE] = {"size", FIELD_SIZE, "Starts a new image of this size, filled with 0.", .min = 1,
                     .max = MAX_SIDE},
    [COMMON_TYPE] = {"type", FIELD_CHOICE, "The new image's type; rgb by default.",
                     .choices = IMAGE_TYPE_NAMES},
    [COMMON_MAXVAL] = {"maxval", FIELD_WHOLE,
                       "The new image's largest sample; 255 by default, and 1 for bit.", .min = 1,
                       .max = MAX_MAXVAL},
    [COMMON_ALPHA] = {"alpha", FIELD_BOOLEAN, "Gives the new image an alpha channel, which starts clear."},
    [COMMON_WHEN] = {"when", FIELD_BOOLEAN,
                     "Where this is false, a shape is left out, and any other op passes its input on."},
    [COMMON_REPEAT] = {"repeat", FIELD_WHOLE, "Draws the shape this many times, with i counting from 0.",
                       .min = 0, .max = MAX_REPEAT},
    [COMMON_COLOR] = {"color", FIELD_COLOR, "White by default, and ink on a bit image."},
    [COMMON_OPACITY] = {"opacity", FIELD_NUMBER, "From 0, unseen, to 1, solid.", .min = 0, .max = 1,
                        .fallback = "1"},
    [COMMON_ANTIALIAS] = {"antialias", FIELD_BOOLEAN, "Blends each pixel by how much of it the shape covers.",
                          .fallback = "false"},
    [COMMON_LABEL] = {"label", FIELD_LABEL,
                      "Makes it an object. Free text; may be a param, a draw or a template."},
    [COMMON_KEYPOINTS] = {"keypoints", FIELD_POINTS,
                          "Points that the labels follow; by default corners, a line's ends or a centre, and "
                          "for a group those of its ops.",
                          ANYWHERE},
    [COMMON_IMAGE] = {"image", FIELD_TEMPLATE,
                      "Paints with this file in place of color; a template, as in sinks.",
                      .names_file = true},
    [COMMON_SOURCE] = {"source", FIELD_TEMPLATE, "Paints with the result of the op that has this id."},
    [COMMON_OFFSET] = {"offset", FIELD_POINT,
                       "Where a tile of image or source has its top left pixel; rounded.", ANYWHERE},
    [COMMON_SCALE] = {"scale", FIELD_PAIR, "1 by default; a negative one mirrors.", ANYWHERE},
    [COMMON_ANGLE] = {"angle", FIELD_NUMBER, "Clockwise turn in degrees, after scale.", ANYWHERE},
    [COMMON_ABOUT] = {"about", FIELD_POINT,
                      "The point that scale and angle leave in place; [0, 0] by default.", ANYWHERE},
    [COMMON_MOVE] = {"move", FIELD_POINT, "Comes last.", ANYWHERE},
    [COMMON_MATRIX] = {"matrix", FIELD_MATRIX,
                       "Multiplies the column (x, y, 1); a third row gives perspective.", ANYWHERE},
    [COMMON_FROM] = {"from", FIELD_POINTS, "Four points, in order round a convex shape.", ANYWHERE},
    [COMMON_TO] = {"to", FIELD_POINTS, "Where those four land.", ANYWHERE},
    [COMMON_OVERLAP] = {"overlap", FIELD_NUMBER, "The most of the smaller box that two may share.", .min = 0,
                        .max = 1},
    [COMMON_DISTANCE] = {"distance", FIELD_NUMBER, "The least between the centres of two boxes.", ANY_LENGTH},
    [COMMON_OUTSIDE] = {"outside", FIELD_NUMBER, "The most of a box that may be off the image.", .min = 0,
                        .max = 1},
    [COMMON_TRIES] = {"tries", FIELD_WHOLE, "After this many, the repetition is left out.", .min = 1,
                      .max = MAX_TRIES, .fallback = "100"},
    [COMMON_LENS + LENS_FOCAL] = {"focal", FIELD_PAIR,
                                  "The focal length in pixels; the longer side by default.", .min = 1e-3,
                                  .max = MAX_COORDINATE},
    [COMMON_LENS + LENS_CENTER] = {"center", FIELD_POINT,
                                   "The principal point; the image's centre by default.", ANYWHERE},
    [COMMON_LENS + LENS_K1] = {"k1", FIELD_NUMBER,
                               "Radial, of the radius squared: below 0 a barrel, above it a pincushion.",
                               COEFFICIENT},
    [COMMON_LENS + LENS_K2] = {"k2", FIELD_NUMBER, "Radial, of the fourth power.", COEFFICIENT},
    [COMMON_LENS + LENS_P1] = {"p1", FIELD_NUMBER, "Tangential, downwards.", COEFFICIENT},
    [COMMON_LENS + LENS_P2] = {"p2", FIELD_NUMBER, "Tangential, to the right.", COEFFICIENT},
    [COMMON_LENS + LENS_K3] = {"k3", FIELD_NUMBER, "Radial, of the sixth power.", COEFFICIENT},
    [COMMON_BLOCK] = {"block", FIELD_SHAPE, "Threads per block, 1024 at most in all.", .min = 1,
                      .max = MAX_BLOCK_THREADS, .required = true},
    [COMMON_GRID] = {"grid", FIELD_SHAPE, "Blocks; by default the fewest that cover the work.", .min = 1,
                     .max = INT32_MAX},
    [COMMON_PARTIAL] = {"partial", FIELD_BOOLEAN, "Allows a grid that misses part of the work.",
                        .fallback = "false"},
};

const FieldSection FIELD_SECTIONS[SECTION_COUNT] = {
    [SECTION_IMAGE] = {COMMON_SIZE, COMMON_WHEN, OP_STARTS_IMAGE, NULL, "Patterns, shapes and groups"},
    [SECTION_WHEN] = {COMMON_WHEN, COMMON_REPEAT, OP_TAKES_INPUT, NULL, "Those, and filters"},
    [SECTION_SHAPE] = {COMMON_REPEAT, COMMON_SCALE, OP_DRAWS_SHAPES, NULL, "Shapes and groups"},
    [SECTION_TRANSFORM] = {COMMON_SCALE, COMMON_OVERLAP, OP_TRANSFORMS, "transform",
                           "Moves what the op draws: by the first four keys, by a matrix, or by from and to"},
    [SECTION_AVOID] = {COMMON_OVERLAP, COMMON_LENS, OP_DRAWS_SHAPES, "avoid",
                       "Draws a repetition again until its box keeps these limits to the op's earlier ones"},
    [SECTION_LENS] = {COMMON_LENS, COMMON_BLOCK, OP_DISTORTS, "lens",
                      "Distorts after the transform, as OpenCV's camera model does"},
    [SECTION_LAUNCH] = {COMMON_BLOCK, COMMON_COUNT, OP_LAUNCHES, "launch",
                        "Runs the op as a kernel with this block and grid"},
};

const FieldSpec SINK_FIELDS[SINK_FIELD_COUNT + 1] = {
    [SINK_ASCII] = {"ascii", FIELD_BOOLEAN, "Writes P1, P2 or P3.", .fallback = "false"},
    [SINK_LAYOUT] = {"layout", FIELD_CHOICE,
                     "For ASCII: lines of at most 70 characters, or one line per row.", .fallback = "wrapped",
                     CHOICES("wrapped", "rows")},
    [SINK_COMPRESSION] = {"compression", FIELD_CHOICE,
                          "For .gz and .png: our own encoder, or zlib at a level.", .fallback = "fast",
                          CHOICES("fast", "1", "2", "3", "4", "5", "6", "7", "8", "9")},
    [SINK_FIELD] = {"field", FIELD_CHOICE,
                    "What to show of an index dump (block by default); or a mask that numbers shapes "
                    "(instances), objects or classes.",
                    CHOICES("block", "thread", "xy", "instances", "objects", "classes", "warp")},
    [SINK_LABEL_FORM] = {"labels", FIELD_CHOICE,
                         "Every shape's fields, by default; or the objects, in our form, COCO's or YOLO's.",
                         CHOICES("shapes", "objects", "coco", "yolo")},
    [SINK_MIN_VISIBLE] = {"min_visible", FIELD_NUMBER,
                          "Leaves out objects of which a smaller part is visible.", .min = 0, .max = 1},
    [SINK_IMAGES] = {"images", FIELD_TEMPLATE,
                     "For COCO: each image's file name; by default an earlier sink's path."},
    [SINK_IDLE] = {"idle", FIELD_BOOLEAN,
                   "Widens the map of an index dump to show the threads that find no pixel; true by default "
                   "for field: warp."},
};

bool op_takes_field(const OpSpec *spec, int common_field) {
    if (common_field == COMMON_SIZE && op_is(spec, OP_RECORDS))
        return true;
    const FieldSection *section = FIELD_SECTIONS;
    while (common_field >= section->end)
        section++;
    return !section->key && op_is(spec, section->trait);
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
