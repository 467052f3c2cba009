/* Turns libyaml's complaints into messages that name what the author did. */
#pragma once

#include "pipeline/document/source.h"

#include <yaml.h>

void describe_yaml_error(const yaml_parser_t *parser, const Source *source, Error *error);
/* Whether a colour such as #ff0000 follows this position on its line. */
bool colour_comment_follows(const Source *source, Position at);
