/* One YAML document as a tree with positions. Aliases and merges are already resolved. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/document/source.h"

enum { MAX_NESTING = 64, MAX_YAML_NODES = 10 * 1000 * 1000 };

typedef enum { YAML_EMPTY, YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

/* A comment right after a plain value, which may have been meant as the end of it. */
typedef enum {
    COMMENT_PLAIN,       /* or none */
    COMMENT_LIKE_TAG,    /* Hello #world */
    COMMENT_LIKE_NUMBER, /* Item #1 */
} CommentKind;

typedef struct YamlNode YamlNode;

typedef struct {
    const YamlNode *key, *value;
    bool merged; /* came through << */
} YamlEntry;

struct YamlNode {
    union {
        const char *text;
        const YamlNode **items;
        const YamlEntry *entries; /* own keys first */
    };
    Position at;
    uint32_t count;  /* of items or entries */
    uint32_t weight; /* nodes from here down, with aliases expanded */
    uint8_t kind;
    uint8_t height;
    uint8_t comment;
    bool quoted;
    bool lost_to_comment; /* an empty value that an unquoted #ff0000 or #1 follows */
};

/* The root is YAML_EMPTY for a file without content. A duplicate key is reported and parsing goes on with
 * the first; the result is NULL after any other error. */
const YamlNode *document_parse(const Source *source, Arena *arena, const Reporter *reporter);
/* NULL if the map lacks the key. */
const YamlNode *yaml_find(const YamlNode *map, const char *key);
