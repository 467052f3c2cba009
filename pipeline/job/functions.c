#include "pipeline/job/functions.h"

#include "pipeline/font/input_font.h"
#include "pipeline/font/typeset.h"
#include "pipeline/reader/inputs.h"

static bool image_size(const ExternalCall *call, Value *result, Error *error) {
    const char *path = text_argument(call, 0, call->arena, error);
    const InputFile *file = path ? input_open(call->files, path, call->at, error) : NULL;
    Format format;
    if (!file || !input_format(call->files, file, &format, error))
        return false;
    ValueList *size = arena_alloc(call->arena, sizeof(ValueList) + 2 * sizeof(Value));
    if (!size)
        return fail_memory(error);
    size->count = size->weight = 2;
    size->items[0] = format.width;
    size->items[1] = format.height;
    *result = value_of_list(size);
    return true;
}

static bool text_width(const ExternalCall *call, Value *result, Error *error) {
    Value height = value_as_number(call->arguments[2]);
    if (!(height > 0 && height <= MAX_SIDE))
        return fail_at(error, call->at, "text_width needs a height over 0 and up to %d, not %s", MAX_SIDE,
                       value_summary(height).text);
    const char *text = text_argument(call, 0, call->arena, error);
    const char *path = text ? text_argument(call, 1, call->arena, error) : NULL;
    const Font *font = path ? input_font(call->files, path, call->at, error) : NULL;
    return font && font_text_width(font, text, height, result, error);
}

const ExternalFunction *file_functions(Listings *listings, Arena *arena) {
    const ExternalFunction functions[] = {
        {"files(pattern)", 1, 1, list_files, listings},
        {"lines(path)", 1, 1, list_lines, listings},
        {"image_size(path)", 1, 1, image_size, NULL},
        {"text_width(text, font, height)", 3, 2, text_width, NULL},
        {0},
    };
    return arena_copy(arena, functions, sizeof functions);
}
