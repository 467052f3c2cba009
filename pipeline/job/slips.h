/* Warnings for valid jobs that very likely do not say what their author meant. Each check is narrow, since a
 * correct job must get none. */
#pragma once

#include "pipeline/job/loader.h"

/* slips.c */

/* An alias or a param may bring one node up many times. */
void warn_once(Loader *loader, Position at, const char *format, ...) PRINTF_LIKE(3);
Position position_in(const YamlNode *node, size_t offset);
/* The first whole word of the text that passes the test, or NULL. */
const char *find_word(const char *text, bool (*passes)(const char *word, size_t length), size_t *length);
/* Text that is kept as it is. `is_shown` for a label or a template, and not for a param's word. */
void check_text_slips(Loader *loader, const YamlNode *node, bool is_shown);
void check_parsed_text_slips(Loader *loader, const YamlNode *node, bool is_word);
void check_template_slips(Loader *loader, const Compiler *compiler, const FieldSpec *spec,
                          const YamlNode *node);
/* A name, in which nothing unseen belongs. */
void check_name_slips(Loader *loader, const YamlNode *node);
/* An output's path, or the folder's. */
void check_path_slips(Loader *loader, const YamlNode *node);

/* color_slips.c */

/* Before any value is compiled. */
void survey_for_slips(Loader *loader, const YamlNode *root);
void check_color_slips(Loader *loader, const YamlNode *node);

/* value_slips.c */

/* A field's value, and the params, axes and `let` values that it names. `map` holds the field. */
void check_field_slips(Loader *loader, const Compiler *compiler, const FieldSpec *spec, const YamlNode *node,
                       const YamlNode *map);
/* Text that was just parsed as an expression. */
void check_expression_slips(Loader *loader, const Compiler *compiler, const YamlNode *node, const Expr *expr);

/* Keys that do nothing on this op, which is in no group. */
void check_idle_keys(Loader *loader, const Op *op);

/* lost_spelling.c */

/* In version 1: a value that lost its spelling. `typed` is what version 2 would make of the text. */
void check_lost_spelling(Loader *loader, const char *name, const Expr *typed);
/* A template or label shows these names, so their spelling counts. */
void check_shown_names(Loader *loader, const Expr *expr);
/* At the end: the one warning, for the first such value in the file. */
void warn_of_lost_spelling(Loader *loader);
