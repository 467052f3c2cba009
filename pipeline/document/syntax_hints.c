#include "pipeline/document/syntax_hints.h"

#include "pipeline/base/text.h"

typedef struct {
    const char *text;
    size_t length;
} Line;

static Line seek_line(const Source *source, LineCursor *cursor, uint32_t line) {
    Line found;
    found.text = source_seek_line(source, cursor, line, &found.length);
    return found;
}

static Line line_at(const Source *source, uint32_t line) {
    return seek_line(source, &(LineCursor){0}, line);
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

static Line rest_of(Line line, size_t nbytes) {
    return (Line){line.text + nbytes, line.length - nbytes};
}

static Line from_column(Line line, uint32_t column) {
    size_t at = 0;
    for (; at < line.length && (column > 1 || (line.text[at] & 0xc0) == 0x80); at++)
        column -= (line.text[at] & 0xc0) != 0x80;
    return rest_of(line, at);
}

/* From the first # that follows no quote; empty if there is none. */
static Line comment_of(Line line) {
    size_t at = 0;
    while (at < line.length &&
           (line.text[at] != '#' || (at && (line.text[at - 1] == '"' || line.text[at - 1] == '\''))))
        at++;
    return rest_of(line, at);
}

/* Of the colour that a comment starts with, or 0. */
static size_t colour_length(Line comment) {
    size_t length = 1;
    while (length < comment.length && hex_digit(comment.text[length]) >= 0)
        length++;
    bool ends_word = length >= comment.length || !is_name_letter(comment.text[length]);
    return ends_word && (length == strlen("#rgb") || length == strlen("#rrggbb")) ? length : 0;
}

static bool has_bare_colour(Line line) {
    return colour_length(comment_of(line)) != 0;
}

bool colour_comment_follows(const Source *source, Position at) {
    Line comment = comment_of(from_column(line_at(source, at.line), at.column));
    return colour_length(comment) || (comment.length > 1 && is_digit(comment.text[1]));
}

CommentKind comment_after(const Source *source, LineCursor *cursor, Position end) {
    Line rest = from_column(seek_line(source, cursor, end.line), end.column);
    while (rest.length && rest.text[rest.length - 1] == ' ')
        rest.length--;
    if (rest.length < strlen(" #1") || memcmp(rest.text, " #", 2) != 0)
        return COMMENT_PLAIN;
    Line words = rest_of(rest, strlen(" #"));
    size_t start = *words.text == ' ';
    size_t at = start;
    while (at < words.length && is_digit(words.text[at]))
        at++;
    /* With a space after the #, a number alone is as likely an earlier value. */
    if (at > start && (at == words.length || !is_name_letter(words.text[at])))
        return !start ? COMMENT_LIKE_NUMBER : at == words.length ? COMMENT_LIKE_TAG : COMMENT_PLAIN;
    return !start && *words.text != '#' ? COMMENT_LIKE_TAG : COMMENT_PLAIN;
}

/* As `#512,`, a number taken out of a list. */
static bool is_disabled_number(Line comment, size_t length) {
    size_t at = 1;
    while (at < length && is_digit(comment.text[at]))
        at++;
    return at == length && comment.text[1] != '0';
}

Position find_hidden_colour(const Source *source, LineCursor *cursor, Position from, uint32_t end_line) {
    for (Position at = from; at.line < end_line; at = (Position){at.line + 1, 1}) {
        Line line = from_column(seek_line(source, cursor, at.line), at.column);
        Line comment = comment_of(line);
        size_t length = colour_length(comment);
        if (length && !is_disabled_number(comment, length) &&
            (length == comment.length || strchr(",]}", comment.text[length])))
            return (Position){at.line, at.column + (uint32_t)(comment.text - line.text)};
    }
    return NOWHERE;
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

static bool has_operator_after_list(Line line) {
    for (size_t i = 0; i + 2 < line.length; i++)
        if (line.text[i] == ']' && line.text[i + 1] == ' ' && strchr("+-*/i", line.text[i + 2]))
            return true;
    return false;
}

static bool has_slash_comment(Line line) {
    size_t at = 0;
    while (at < line.length && line.text[at] == ' ')
        at++;
    return (at + 2 <= line.length && memcmp(line.text + at, "//", 2) == 0) ||
           memmem(line.text, line.length, ", //", 4);
}

/* The slips that can show on a later line. */
static const char *lingering_cause(Line line) {
    if (has_no_break_space(line))
        return "pasted text has left a no-break space; type a plain space";
    if (has_bare_colour(line))
        return "# starts a comment, so quote a colour: \"#ff0000\"";
    Line comment = comment_of(line);
    if (comment.length > 1 && is_digit(comment.text[1]) && strchr(",]}", comment.text[comment.length - 1]))
        return "# starts a comment, so quote text that holds one: \"Item #1\"";
    return has_slash_comment(line) ? "a comment starts with #, not //" : NULL;
}

static bool append_earlier_cause(const Source *source, uint32_t first, uint32_t end, Error *error) {
    LineCursor cursor = {0};
    for (uint32_t number = first; number < end; number++) {
        const char *cause = lingering_cause(seek_line(source, &cursor, number));
        if (cause) {
            error_append(error, "; on line %u, %s", number, cause);
            return true;
        }
    }
    return false;
}

static const char *sure_cause(const yaml_parser_t *parser, Line line) {
    if (strstr(parser->problem, "tab") || is_indented_with_tab(line))
        return "YAML does not allow a tab here; indent with spaces";
    if (strstr(parser->problem, "escape") || strstr(parser->problem, "hexdecimal"))
        return "a backslash starts an escape inside double quotes; use forward slashes or single quotes";
    if (line.length >= 3 && memcmp(line.text, "```", 3) == 0)
        return "remove the Markdown fence";
    return lingering_cause(line);
}

static const char *likely_cause(const yaml_parser_t *parser, Line line, Line opening_line) {
    if (has_bracket_in_word(line))
        return "quote a value that holds { } or [ ]: \"frame_{index}.ppm\"";
    if (has_operator_after_list(line))
        return "quote an expression that starts with [: \"[1, 2] + offset\"";
    if (has_bare_dash_value(line))
        return "a list starts on a line of its own; for standard output, quote the dash: \"-\"";
    if (lacks_space_after_colon(line) || lacks_space_after_colon(opening_line))
        return "put a space after the colon";
    if (strstr(parser->problem, "mapping values") || strstr(parser->problem, "expected key"))
        return "check the indentation, and quote a value that holds ': '";
    return NULL;
}

void describe_yaml_error(const yaml_parser_t *parser, const Source *source, uint32_t first_suspect,
                         Error *error) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return;
    }
    if (parser->error == YAML_READER_ERROR) {
        error_set(error, ERROR_INPUT, source_position(source, parser->problem_offset),
                  "the file is not UTF-8 text here (%s); save it as UTF-8", parser->problem);
        return;
    }
    Position at = mark_position(parser->problem_mark);
    uint32_t opening = parser->context ? mark_position(parser->context_mark).line : at.line;
    error_set(error, ERROR_INPUT, at, "bad YAML: %s", parser->problem);
    if (parser->context && opening != at.line)
        error_append(error, " (%s that starts on line %u)", parser->context, opening);
    Line line = line_at(source, at.line);
    const char *cause = sure_cause(parser, line);
    if (!cause && !append_earlier_cause(source, first_suspect, at.line, error))
        cause = likely_cause(parser, line, line_at(source, opening));
    if (cause)
        error_append(error, "; %s", cause);
}
