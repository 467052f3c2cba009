#include "pipeline/item/source.h"

#include "pipeline/reader/input_picture.h"

bool source_open(SourceFile *source, InputLog *log, const Job *job, const Op *op, const Scope *scope,
                 Format *format, Error *error) {
    Setting path = op->fields[SOURCE_PATH];
    Setting background = op->fields[SOURCE_BACKGROUND];
    Value value = 0;
    source->file = expr_eval(path.expr, scope, &value, error)
                       ? input_open(log, value_word(value), path.at, error)
                       : NULL;
    if (!source->file || !input_format(log, source->file, format, error))
        return false;
    source->flattens = background.expr || !job->rules->keeps_alpha;
    if (!source->flattens)
        return true;
    *format = format_make(format->width, format->height, format->layout.type, format->layout.maxval);
    FieldValue field = {.color = color_convert(color_gray(0), 1, format->layout),
                        .at = background.at,
                        .is_computed = background.expr && background.expr->is_computed};
    if (background.expr && !(expr_eval(background.expr, scope, &value, error) &&
                             field_from_value(&op->spec->fields[SOURCE_BACKGROUND], value, *format,
                                              scope->arena, &field, error)))
        return false;
    source->background = field.color;
    return field.color.a >= format->layout.maxval ||
           fail_at(error, background.at, "background must be a solid colour");
}

uint64_t source_key(const SourceFile *source) {
    if (!source->file)
        return 0;
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, input_digest(source->file));
    hasher_add_whole(&hasher, source->flattens);
    hasher_add(&hasher, &source->background, sizeof source->background);
    return hasher_finish_key(&hasher);
}

bool source_decode(const SourceFile *source, InputLog *log, const Op *op, Surface *pixels, Error *error) {
    const Picture *picture = source->flattens
                                 ? input_flat_picture(log, source->file, source->background, error)
                                 : input_picture(log, source->file, error);
    if (!picture)
        return false;
    if (source->flattens && picture->is_translucent && !op->fields[SOURCE_BACKGROUND].expr)
        input_warn(
            log, text_key("alpha over black"), op->fields[SOURCE_PATH].at,
            "%s has alpha, and is laid over black; give the op a background, as background: white, or keep "
            "the alpha with version: 2",
            input_path(source->file));
    *pixels = picture->surface;
    return true;
}
