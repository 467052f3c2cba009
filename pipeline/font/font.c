#include "pipeline/font/font.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_OUTLINE_H
#include <hb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* FreeType halves whole numbers to find the points between two curves, so it is given doubled ones. */
enum { OUTLINE_SHIFT = 1 };

struct Font {
    char *name;
    uint8_t *bytes;
    size_t nbytes;
    hb_font_t *shaper;
    double em, line_height;
    uint32_t glyph_count;
    _Atomic(GlyphOutline *) *outlines;
    pthread_mutex_t own_lock, *lock; /* of the two below; a pointer, so that a const Font can take it */
    FT_Library library;
    FT_Face face;
};

static uint64_t big_endian(const Font *font, uint64_t offset, int nbytes) {
    uint64_t value = 0;
    for (uint64_t at = offset; at < offset + (uint64_t)nbytes; at++)
        value = value << 8 | (at < font->nbytes ? font->bytes[at] : 0);
    return value;
}

/* Both libraries skip a table that is cut short, which would lose kerning or outlines without a word. */
static bool has_whole_tables(const Font *font) {
    uint64_t directory = big_endian(font, 0, 4) == HB_TAG('t', 't', 'c', 'f') ? big_endian(font, 12, 4) : 0;
    uint64_t count = big_endian(font, directory + 4, 2);
    for (uint64_t record = directory + 12; count > 0; count--, record += 16)
        if (record + 16 > font->nbytes ||
            big_endian(font, record + 8, 4) + big_endian(font, record + 12, 4) > font->nbytes)
            return false;
    return true;
}

static bool open_faces(Font *font, Error *error) {
    hb_blob_t *blob = hb_blob_create((const char *)font->bytes, (unsigned)font->nbytes,
                                     HB_MEMORY_MODE_READONLY, NULL, NULL);
    unsigned face_count = hb_face_count(blob);
    hb_face_t *face = hb_face_create(blob, 0);
    font->shaper = hb_font_create(face);
    font->glyph_count = hb_face_get_glyph_count(face);
    font->em = hb_face_get_upem(face);
    hb_face_destroy(face);
    hb_blob_destroy(blob);
    if (font->shaper == hb_font_get_empty() || FT_Init_FreeType(&font->library))
        return fail_memory(error);
    if (!face_count)
        return fail(error, ERROR_INPUT, "'%s' is not a TTF or OTF font", font->name);
    if (!has_whole_tables(font))
        return fail(error, ERROR_INPUT, "the font '%s' is cut short", font->name);
    FT_Error fault = FT_New_Memory_Face(font->library, font->bytes, (FT_Long)font->nbytes, 0, &font->face);
    if (fault || font->face->num_glyphs != font->glyph_count || !font->glyph_count)
        return fail(error, ERROR_INPUT, "the font '%s' is damaged", font->name);
    if (!FT_IS_SCALABLE(font->face))
        return fail(error, ERROR_INPUT, "the font '%s' has no outlines", font->name);
    hb_font_make_immutable(font->shaper);
    font->line_height = font->face->height;
    font->outlines = calloc(font->glyph_count, sizeof *font->outlines);
    return font->outlines || fail_memory(error);
}

Font *font_open(const void *bytes, size_t nbytes, const char *name, Error *error) {
    if (nbytes > INT32_MAX) {
        error_set(error, ERROR_INPUT, NOWHERE, "the font '%s' is over the limit of 2 GiB", name);
        return NULL;
    }
    Font *font = malloc(sizeof *font);
    if (font)
        *font = (Font){strdup(name), malloc(nbytes + 1), nbytes, .own_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = &font->own_lock};
    bool ok = (font && font->name && font->bytes) || fail_memory(error);
    if (ok && nbytes)
        memcpy(font->bytes, bytes, nbytes);
    if (ok && open_faces(font, error))
        return font;
    font_close(font);
    return NULL;
}

void font_close(Font *font) {
    if (!font)
        return;
    for (uint32_t glyph = 0; font->outlines && glyph < font->glyph_count; glyph++)
        free(font->outlines[glyph]);
    free(font->outlines);
    FT_Done_FreeType(font->library);
    hb_font_destroy(font->shaper);
    free(font->bytes);
    free(font->name);
    free(font);
}

const char *font_name(const Font *font) {
    return font->name;
}

double font_em(const Font *font) {
    return font->em;
}

double font_line_height(const Font *font) {
    return font->line_height;
}

hb_font_t *font_shaper(const Font *font) {
    return font->shaper;
}

static int add_step(void *steps, int degree, const FT_Vector *const *points) {
    GlyphStep step = {degree};
    for (int i = 0; i < MAX(degree, 1); i++) {
        step.x[i] = (double)points[i]->x / (1 << OUTLINE_SHIFT);
        step.y[i] = (double)points[i]->y / (1 << OUTLINE_SHIFT);
    }
    buffer_append(steps, &step, sizeof step);
    return 0;
}

static int add_move(const FT_Vector *to, void *steps) {
    return add_step(steps, 0, &to);
}

static int add_line(const FT_Vector *to, void *steps) {
    return add_step(steps, 1, &to);
}

static int add_quadratic(const FT_Vector *control, const FT_Vector *to, void *steps) {
    return add_step(steps, 2, (const FT_Vector *const[]){control, to});
}

static int add_cubic(const FT_Vector *first, const FT_Vector *second, const FT_Vector *to, void *steps) {
    return add_step(steps, 3, (const FT_Vector *const[]){first, second, to});
}

static GlyphOutline *read_outline(const Font *font, uint32_t glyph, Error *error) {
    static const FT_Outline_Funcs ADDERS = {add_move, add_line, add_quadratic, add_cubic, OUTLINE_SHIFT, 0};
    Buffer buffer = {0};
    buffer_extend(&buffer, sizeof(GlyphOutline));
    FT_Error fault = FT_Load_Glyph(font->face, glyph, FT_LOAD_NO_SCALE);
    if (fault || font->face->glyph->format != FT_GLYPH_FORMAT_OUTLINE ||
        FT_Outline_Decompose(&font->face->glyph->outline, &ADDERS, &buffer)) {
        error_set(error, ERROR_INPUT, NOWHERE, "the font '%s' is damaged at glyph %u", font->name, glyph);
    } else if (buffer.failed) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    } else {
        GlyphOutline *outline = BUFFER_ITEMS(&buffer, GlyphOutline);
        outline->count = (buffer.size - sizeof *outline) / sizeof(GlyphStep);
        return outline;
    }
    buffer_free(&buffer);
    return NULL;
}

const GlyphOutline *font_outline(const Font *font, uint32_t glyph, Error *error) {
    if (glyph >= font->glyph_count) {
        error_set(error, ERROR_INPUT, NOWHERE, "the font '%s' is damaged: it lacks glyph %u", font->name,
                  glyph);
        return NULL;
    }
    GlyphOutline *outline = font->outlines[glyph];
    if (outline)
        return outline;
    pthread_mutex_lock(font->lock);
    if (!font->outlines[glyph])
        font->outlines[glyph] = read_outline(font, glyph, error);
    outline = font->outlines[glyph];
    pthread_mutex_unlock(font->lock);
    return outline;
}
