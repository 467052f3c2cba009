/* Turns libyaml's complaints into messages that name what the author did. */
#pragma once

#include "pipeline/document/document.h"

#include <yaml.h>

static inline Position mark_position(yaml_mark_t mark) {
    return (Position){(uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

/* libyaml may notice a slip some lines late; `first_suspect` is the earliest line that can hold it. */
void describe_yaml_error(const yaml_parser_t *parser, const Source *source, uint32_t first_suspect,
                         Error *error);
/* Whether a colour such as #ff0000, or a number such as #1, follows this position on its line. */
bool colour_comment_follows(const Source *source, Position at);
/* For a value that ends at `end`. */
CommentKind comment_after(const Source *source, LineCursor *cursor, Position end);
/* Inside [ ] or { }, a bare colour hides the rest of its line and may leave valid YAML. Looks for one from a
 * position up to the start of `end_line`; NOWHERE if there is none. */
Position find_hidden_colour(const Source *source, LineCursor *cursor, Position from, uint32_t end_line);
