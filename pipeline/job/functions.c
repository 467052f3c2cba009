#include "pipeline/job/functions.h"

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

const ExternalFunction *file_functions(Listings *listings, Arena *arena) {
    const ExternalFunction functions[] = {
        {"files(pattern)", 1, true, list_files, listings},
        {"lines(path)", 1, true, list_lines, listings},
        {"image_size(path)", 1, true, image_size, NULL},
        {0},
    };
    return arena_copy(arena, functions, sizeof functions);
}
