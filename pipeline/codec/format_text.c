/* Formats whose content comes as text, from labels or from an index dump's table. */
#include "pipeline/codec/format_spec.h"

const FormatSpec txt_format = {HOLDS_TABLE};
const FormatSpec csv_format = {HOLDS_TABLE};
const FormatSpec json_format = {HOLDS_LABELS, .gather_style = GATHER_COCO};
const FormatSpec jsonl_format = {HOLDS_LABELS, .gathers = true};
