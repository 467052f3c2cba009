#include "ops/core/path_data.h"
#include "tests/fuzz/harness.h"

/* Each edge must be in range, which UBSan sees as it is snapped, and the bounds must lie in the image. */
static void draw(const Buffer *steps, FieldValue width, const Transform *transform) {
    Error error = {0};
    Buffer args = {0};
    Mark mark = {0};
    OpContext context = {.fields = &width,
                         .format = format_make(64, 48, IMAGE_GRAY, 255),
                         .transform = transform,
                         .mark = &mark,
                         .args = &args,
                         .error = &error};
    bool ok = path_draw(&context, BUFFER_ITEMS(steps, PathStep), BUFFER_COUNT(steps, PathStep),
                        (PathStyle){FILL_EVENODD, &width, 1.0 / 32, 0});
    REQUIRE(ok || *error.text);
    REQUIRE(box_is_empty(mark.bounds) || (mark.bounds.left >= 0 && mark.bounds.top >= 0 &&
                                          mark.bounds.right <= 64 && mark.bounds.bottom <= 48));
    buffer_free(&args);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes) {
    static const Transform TILT = {{{2, 0.5, 3}, {-0.5, 1, 0}, {0.001, 0.002, 1}}};
    Error error = {0};
    Buffer text = {0};
    Buffer steps = {0};
    Buffer nodes = {0};
    buffer_append(&text, bytes, nbytes);
    if (path_data_parse(buffer_text(&text), &steps, &nodes, &error)) {
        const PathStep *step = BUFFER_ITEMS(&steps, PathStep);
        REQUIRE(BUFFER_COUNT(&nodes, Point) <= BUFFER_COUNT(&steps, PathStep));
        for (size_t i = 0; i < BUFFER_COUNT(&steps, PathStep); i++)
            REQUIRE(step[i].verb == PATH_MOVE || (i && step[i - 1].verb != PATH_CLOSE));
        draw(&steps, (FieldValue){.number = 7, .given = nbytes % 2}, nbytes % 4 < 2 ? NULL : &TILT);
    } else {
        REQUIRE(has_prefix(error.text, "path data, "));
    }
    buffer_free(&text);
    buffer_free(&steps);
    buffer_free(&nodes);
    return 0;
}
