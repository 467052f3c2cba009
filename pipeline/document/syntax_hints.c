#include "pipeline/document/syntax_hints.h"

#include "pipeline/base/text.h"

typedef struct {
    const char *text;
    size_t length;
} Line;

static Line line_at(const Source *source, size_t line) {
    Line found;
    found.text = source_line(source, (uint32_t)line, &found.length);
    return found;
}

static bool is_indented_with_tab(Line line) {
    for (size_t i = 0;
         i < line.length && (line.text[i] == ' ' || line.text[i] == '\t' || line.text[i] == '-'); i++)
        if (line.text[i] == '\t')
            return true;
    return false;
}

/* As in f{index}.ppm, {index}.ppm or p[0]. */
static bool has_bracket_in_word(Line line) {
    for (size_t i = 1; i < line.length; i++) {
        char before = line.text[i - 1];
        char letter = line.text[i];
        if ((letter == '{' || letter == '[') && (is_name_letter(before) || before == '/' || before == '('))
            return true;
        if (before == '}' && (is_name_letter(letter) || letter == '.' || letter == '/' || letter == '-'))
            return true;
    }
    return false;
}

static bool has_bare_colour(Line line, size_t from) {
    for (size_t i = MAX(from, 1); i < line.length; i++) {
        if (line.text[i] != '#' || line.text[i - 1] == '"' || line.text[i - 1] == '\'')
            continue;
        size_t digits = 0;
        while (i + 1 + digits < line.length && hex_digit(line.text[i + 1 + digits]) >= 0)
            digits++;
        return digits == 3 || digits == 6;
    }
    return false;
}

bool colour_comment_follows(const Source *source, Position at) {
    return has_bare_colour(line_at(source, at.line), at.column - 1);
}

static bool has_no_break_space(Line line) {
    return memmem(line.text, line.length, "\xc2\xa0", 2) != NULL;
}

/* As in color:red. */
static bool lacks_space_after_colon(Line line) {
    const char *colon = memchr(line.text, ':', line.length);
    return colon && colon + 1 < line.text + line.length && colon[1] != ' ';
}

static bool has_bare_dash_value(Line line) {
    const char *dash = memmem(line.text, line.length, ": -", 3);
    return dash && (dash + 3 == line.text + line.length || strchr(" ,}", dash[3]));
}

static const char *likely_cause(const yaml_parser_t *parser, Line line, Line opening_line) {
    if (strstr(parser->problem, "tab") || is_indented_with_tab(line))
        return "YAML does not allow a tab here; indent with spaces";
    if (strstr(parser->problem, "escape") || strstr(parser->problem, "hexdecimal"))
        return "a backslash starts an escape inside double quotes; use forward slashes or single quotes";
    if (line.length >= 3 && memcmp(line.text, "```", 3) == 0)
        return "remove the Markdown fence";
    if (has_no_break_space(line) || has_no_break_space(opening_line))
        return "pasted text has left a no-break space here; type a plain space";
    if (has_bare_colour(line, 0) || has_bare_colour(opening_line, 0))
        return "# starts a comment, so quote a colour: \"#ff0000\"";
    if (has_bracket_in_word(line))
        return "quote a value that holds { } or [ ]: \"frame_{index}.ppm\"";
    if (has_bare_dash_value(line))
        return "a list starts on a line of its own; for standard output, quote the dash: \"-\"";
    if (lacks_space_after_colon(line) || lacks_space_after_colon(opening_line))
        return "put a space after the colon";
    if (strstr(parser->problem, "mapping values") || strstr(parser->problem, "expected key"))
        return "check the indentation, and quote a value that holds ': '";
    return NULL;
}

void describe_yaml_error(const yaml_parser_t *parser, const Source *source, Error *error) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return;
    }
    if (parser->error == YAML_READER_ERROR) {
        error_set(error, ERROR_INPUT, source_position(source, parser->problem_offset),
                  "the file is not UTF-8 text here (%s); save it as UTF-8", parser->problem);
        return;
    }
    Position at = {(uint32_t)parser->problem_mark.line + 1, (uint32_t)parser->problem_mark.column + 1};
    size_t opening = parser->context ? parser->context_mark.line + 1 : at.line;
    error_set(error, ERROR_INPUT, at, "bad YAML: %s", parser->problem);
    if (parser->context && opening != at.line)
        error_append(error, " (%s that starts on line %zu)", parser->context, opening);
    const char *cause = likely_cause(parser, line_at(source, at.line), line_at(source, opening));
    if (cause)
        error_append(error, "; %s", cause);
}
