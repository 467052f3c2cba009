#include "pipeline/font/typeset.h"

#include <fribidi.h>
#include <hb.h>
#include <stdlib.h>

/* HarfBuzz shapes a run of one script and one direction at a time. These have an entry per letter of a line.
 */
typedef struct {
    FriBidiChar *letters;
    FriBidiStrIndex *order; /* the letters' places, from left to right */
    hb_script_t *scripts;
    FriBidiLevel *levels; /* odd where the text runs leftwards */
    int count;
} Line;

typedef struct {
    const Font *font;
    const char *text;
    hb_buffer_t *run;
    Buffer *glyphs;
    double x, y;
    Error *error;
} Pen;

/* Spaces, digits and marks take the script of the letter before them, or else of the first after. */
static void find_scripts(const Line *line) {
    hb_unicode_funcs_t *unicode = hb_unicode_funcs_get_default();
    hb_script_t current = HB_SCRIPT_COMMON;
    for (int i = 0; i < line->count; i++) {
        hb_script_t own = hb_unicode_script(unicode, line->letters[i]);
        if (own != HB_SCRIPT_COMMON && own != HB_SCRIPT_INHERITED && own != HB_SCRIPT_UNKNOWN) {
            for (int before = 0; current == HB_SCRIPT_COMMON && before < i; before++)
                line->scripts[before] = own;
            current = own;
        }
        line->scripts[i] = current;
    }
}

static bool find_order(const Line *line) {
    bool all_rightwards = true;
    for (int i = 0; i < line->count; i++) {
        line->order[i] = i;
        line->levels[i] = 0;
        all_rightwards = all_rightwards && line->letters[i] < 0x590; /* Hebrew starts there */
    }
    FriBidiParType direction = FRIBIDI_PAR_ON;
    return all_rightwards ||
           fribidi_log2vis(line->letters, line->count, &direction, NULL, NULL, line->order, line->levels);
}

static bool missing_glyph(const Pen *pen, const Line *line, uint32_t cluster, int end) {
    FriBidiChar letter = line->letters[cluster];
    hb_codepoint_t glyph = 0;
    for (int i = (int)cluster; i < end; i++) {
        if (!hb_font_get_nominal_glyph(font_shaper(pen->font), line->letters[i], &glyph)) {
            letter = line->letters[i];
            break;
        }
    }
    char shown[8] = "?";
    if (letter >= ' ')
        fribidi_unicode_to_charset(FRIBIDI_CHAR_SET_UTF8, &letter, 1, shown);
    return fail(pen->error, ERROR_INPUT, "the font '%s' has no glyph for '%s' (U+%04X), in '%.80s'",
                font_name(pen->font), shown, letter, pen->text);
}

static bool shape_run(Pen *pen, const Line *line, int start, int end) {
    hb_buffer_clear_contents(pen->run);
    hb_buffer_add_codepoints(pen->run, line->letters, line->count, (unsigned)start, end - start);
    /* Named outright, as the default language follows the locale. */
    hb_segment_properties_t properties = {line->levels[start] % 2 ? HB_DIRECTION_RTL : HB_DIRECTION_LTR,
                                          line->scripts[start], hb_language_from_string("und", -1)};
    hb_buffer_set_segment_properties(pen->run, &properties);
    if (!hb_shape_full(font_shaper(pen->font), pen->run, NULL, 0, (const char *const[]){"ot", NULL}) ||
        !hb_buffer_allocation_successful(pen->run))
        return fail_memory(pen->error);
    unsigned count = 0;
    const hb_glyph_info_t *infos = hb_buffer_get_glyph_infos(pen->run, &count);
    const hb_glyph_position_t *positions = hb_buffer_get_glyph_positions(pen->run, NULL);
    for (unsigned i = 0; i < count; i++) {
        if (!infos[i].codepoint)
            return missing_glyph(pen, line, infos[i].cluster, end);
        PlacedGlyph placed = {infos[i].codepoint, pen->x + positions[i].x_offset,
                              pen->y + positions[i].y_offset};
        if (pen->glyphs)
            buffer_append(pen->glyphs, &placed, sizeof placed);
        pen->x += positions[i].x_advance;
    }
    return true;
}

static bool shape_line(Pen *pen, const Line *line) {
    find_scripts(line);
    if (!find_order(line))
        return fail_memory(pen->error);
    for (int left = 0, right = 0; left < line->count; left = right) {
        int first = line->order[left];
        int step = line->levels[first] % 2 ? -1 : 1;
        int last = first;
        for (right = left + 1; right < line->count && line->order[right] == last + step &&
                               line->levels[last + step] == line->levels[first] &&
                               line->scripts[last + step] == line->scripts[first];
             right++)
            last += step;
        if (!shape_run(pen, line, MIN(first, last), MAX(first, last) + 1))
            return false;
    }
    return true;
}

/* Ill-formed bytes become U+FFFD. */
static void decode_line(hb_buffer_t *scratch, const char *text, size_t nbytes, Line *line) {
    hb_buffer_clear_contents(scratch);
    hb_buffer_add_utf8(scratch, text, (int)nbytes, 0, (int)nbytes);
    unsigned count = 0;
    const hb_glyph_info_t *infos = hb_buffer_get_glyph_infos(scratch, &count);
    for (unsigned i = 0; i < count; i++)
        line->letters[i] = infos[i].codepoint;
    line->count = (int)count;
}

static bool set_lines(Pen *pen, Line *line, double align, double *width) {
    for (const char *at = pen->text;; at++) {
        size_t nbytes = strcspn(at, "\n");
        size_t first = pen->glyphs ? BUFFER_COUNT(pen->glyphs, PlacedGlyph) : 0;
        decode_line(pen->run, at, nbytes - (nbytes && at[nbytes - 1] == '\r'), line);
        pen->x = 0;
        if (!(hb_buffer_allocation_successful(pen->run) || fail_memory(pen->error)) || !shape_line(pen, line))
            return false;
        for (size_t i = first; pen->glyphs && i < BUFFER_COUNT(pen->glyphs, PlacedGlyph); i++)
            BUFFER_ITEMS(pen->glyphs, PlacedGlyph)[i].x -= align * pen->x;
        *width = MAX(*width, pen->x);
        pen->y -= font_line_height(pen->font);
        at += nbytes;
        if (!*at)
            return !(pen->glyphs && pen->glyphs->failed) || fail_memory(pen->error);
    }
}

bool typeset(const Font *font, const char *text, double align, Buffer *glyphs, double *width, Error *error) {
    size_t most = strlen(text) + 1;
    if (most > MAX_TYPESET_NBYTES + 1)
        return fail(error, ERROR_INPUT, "the text is over the limit of %d bytes", MAX_TYPESET_NBYTES);
    Line line = {malloc(most * sizeof *line.letters), malloc(most * sizeof *line.order),
                 malloc(most * sizeof *line.scripts), malloc(most * sizeof *line.levels)};
    Pen pen = {font, text, hb_buffer_create(), glyphs, .error = error};
    *width = 0;
    bool ok = ((line.letters && line.order && line.scripts && line.levels) || fail_memory(error)) &&
              set_lines(&pen, &line, align, width);
    hb_buffer_destroy(pen.run);
    free(line.letters);
    free(line.order);
    free(line.scripts);
    free(line.levels);
    return ok;
}

bool font_text_width(const Font *font, const char *text, double height, double *width, Error *error) {
    if (!typeset(font, text, 0, NULL, width, error))
        return false;
    *width *= height / font_em(font);
    return true;
}
