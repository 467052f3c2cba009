#include "pipeline/document/document.h"

#include "pipeline/base/key_table.h"
#include "pipeline/base/sha256.h"
#include "pipeline/base/text.h"
#include "pipeline/document/comma_slips.h"
#include "pipeline/document/syntax_hints.h"

/* Long text weighs more than one node, or aliases could multiply it without bound. */
enum { TEXT_NBYTES_PER_NODE = 64 };

typedef struct {
    uint64_t key;
    const YamlNode *node; /* an anchor's is NULL until the node ends */
} NamedNode;

typedef struct {
    yaml_parser_t yaml;
    yaml_event_t event; /* the next one to use */
    const Source *source;
    Arena *arena;
    const Reporter *reporter;
    KeyTable anchors;
    Buffer children; /* a stack of the open collections' nodes */
    uint64_t node_count;
    int comment_checks_left;
    uint32_t flow_line; /* where the innermost open [ or { is, or 0 */
    uint32_t last_line; /* of the last event that stands for some text */
    LineCursor cursor, comment_cursor;
    Error error;
} Parser;

static bool parse_node(Parser *parser, int depth, const YamlNode **result);

static Position event_position(const Parser *parser) {
    return mark_position(parser->event.start_mark);
}

static bool advance(Parser *parser) {
    if (parser->event.type != YAML_DOCUMENT_END_EVENT)
        parser->last_line = event_position(parser).line;
    Position last_end = mark_position(parser->event.end_mark);
    yaml_event_delete(&parser->event);
    if (!yaml_parser_parse(&parser->yaml, &parser->event)) {
        describe_yaml_error(&parser->yaml, parser->source,
                            parser->flow_line ? parser->flow_line : parser->last_line, &parser->error);
        return false;
    }
    Position colour = parser->flow_line ? find_hidden_colour(parser->source, &parser->cursor, last_end,
                                                             event_position(parser).line)
                                        : NOWHERE;
    if (colour.line)
        report(parser->reporter, SEVERITY_WARNING, colour,
               "# starts a comment, so the rest of this line is not read; quote a colour: \"#ff0000\"");
    return true;
}

static bool count_nodes(Parser *parser, uint32_t count) {
    parser->node_count += count;
    return parser->node_count <= MAX_YAML_NODES ||
           fail_at(&parser->error, event_position(parser),
                   "the job is over the limit of 10 million nodes, with each alias expanded");
}

static bool check_nesting(Parser *parser, int depth) {
    return depth <= MAX_NESTING || fail_at(&parser->error, event_position(parser),
                                           "nesting is over the depth limit of %d", MAX_NESTING);
}

static bool parse_alias(Parser *parser, int depth, const YamlNode **result) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    const NamedNode *anchor = key_table_find(&parser->anchors, text_key(name));
    if (!anchor)
        return fail_at(&parser->error, event_position(parser), "the alias *%s has no anchor &%s above it",
                       name, name);
    if (!anchor->node)
        return fail_at(&parser->error, event_position(parser),
                       "the alias *%s is inside its own anchor, which makes a cycle", name);
    *result = anchor->node;
    return count_nodes(parser, anchor->node->weight) && check_nesting(parser, depth + anchor->node->height) &&
           advance(parser);
}

static bool spells_nothing(const char *text) {
    return !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0 || strcmp(text, "Null") == 0 ||
           strcmp(text, "NULL") == 0;
}

/* NULL unless the event's unquoted text is likely not what was meant. */
static const char *find_plain_slip(const Parser *parser, const char *text) {
    const yaml_event_t *event = &parser->event;
    const char *minus = strstr(text, " -");
    if (has_prefix(text, "\xe2\x80\x9c") || has_prefix(text, "\xe2\x80\x98"))
        return "curly quotes stay part of the text; type straight ones";
    if (event->data.scalar.tag && strcmp((const char *)event->data.scalar.tag, "!") == 0)
        return "YAML drops the ! before this; for its opposite, write not";
    if (minus && minus[2] == ' ' && event->end_mark.line > event->start_mark.line && !strpbrk(text, "(*+/,"))
        return "this goes on to the next line, whose - is indented too far to start an entry of its own";
    if (minus && parser->flow_line && is_digit(minus[2]) && !text[strspn(text, "0123456789.- ")])
        return "this is one entry, a subtraction; for two, put a comma between them";
    return NULL;
}

static bool parse_scalar(Parser *parser, YamlNode *node) {
    const char *text = (const char *)parser->event.data.scalar.value;
    size_t length = parser->event.data.scalar.length;
    if (strlen(text) != length)
        return fail_at(&parser->error, node->at,
                       "this text holds the control character \\0; write a backslash as \\\\, or use /");
    node->quoted = parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    bool empty = !node->quoted && spells_nothing(text);
    const char *slip = node->quoted ? NULL : find_plain_slip(parser, text);
    if (slip)
        report(parser->reporter, SEVERITY_WARNING, node->at, "%s", slip);
    node->kind = empty ? YAML_EMPTY : YAML_TEXT;
    /* Finding a line scans the file, so only the first few empty values get the closer look. */
    if (empty && parser->comment_checks_left-- > 0)
        node->lost_to_comment = colour_comment_follows(parser->source, node->at);
    node->text = arena_text(parser->arena, text, length);
    node->weight += (uint32_t)(length / TEXT_NBYTES_PER_NODE);
    Position end = mark_position(parser->event.end_mark);
    if (!(node->text || fail_memory(&parser->error)) || !count_nodes(parser, node->weight - 1) ||
        !advance(parser))
        return false;
    if (!empty && !node->quoted && event_position(parser).line > end.line)
        node->comment = (uint8_t)comment_after(parser->source, &parser->comment_cursor, end);
    return true;
}

static int open_parentheses(const YamlNode *node) {
    int open = 0;
    for (const char *at = node->kind == YAML_TEXT && !node->quoted ? node->text : ""; *at; at++)
        open += (*at == '(') - (*at == ')');
    return open;
}

/* In [uniform(0, 9), 3] YAML splits the call at its comma. Returns how many items the joined node took. */
static size_t join_split_call(Parser *parser, const YamlNode **items, size_t count, const YamlNode **joined) {
    int open = open_parentheses(items[0]);
    size_t taken = 1;
    while (open > 0 && taken < count && items[taken]->kind == YAML_TEXT)
        open += open_parentheses(items[taken++]);
    *joined = items[0];
    if (taken == 1)
        return 1;
    Buffer text = {0};
    for (size_t i = 0; i < taken; i++)
        buffer_printf(&text, items[i]->quoted ? "%s'%s'" : "%s%s", i ? ", " : "", items[i]->text);
    YamlNode *node = arena_copy(parser->arena, items[0], sizeof *node);
    if (node)
        node->text = text.failed ? NULL : arena_text(parser->arena, buffer_text(&text), text.size);
    buffer_free(&text);
    *joined = node && node->text ? node : NULL;
    return taken;
}

/* Where a plain value on one line ends. */
static Position end_of(const YamlNode *node) {
    Position end = node->at;
    for (const char *at = node->text; *at; at++)
        end.column += ((uint8_t)*at & 0xc0) != 0x80;
    return end;
}

static bool is_plain_text(const YamlNode *node) {
    return node->kind == YAML_TEXT && !node->quoted;
}

/* Whether only a comma lies between the two. */
static bool are_tight(const YamlNode *left, const YamlNode *right) {
    return is_plain_text(left) && is_plain_text(right) && left->at.line == right->at.line &&
           end_of(left).column + 1 == right->at.column;
}

static void check_commas(Parser *parser, const YamlNode **items, size_t count) {
    size_t place = 1;
    while (place < count && !are_tight(items[place - 1], items[place]))
        place++;
    if (place >= count)
        return;
    Buffer typed = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_puts(&typed, is_plain_text(items[i]) ? items[i]->text : "_");
        if (i + 1 < count)
            buffer_puts(&typed, are_tight(items[i], items[i + 1]) ? "," : ", ");
    }
    const char *text = buffer_text(&typed);
    const char *comma = find_comma_in_number(text);
    place = 0;
    for (const char *at = text; comma && at < comma; at++)
        place += *at == ',';
    if (comma && place < count && is_plain_text(items[place]))
        warn_of_comma(parser->reporter, end_of(items[place]), text, comma);
    buffer_free(&typed);
}

static bool finish_list(Parser *parser, YamlNode *node, const YamlNode **children, size_t count, bool flow) {
    node->items = ARENA_NEW(parser->arena, const YamlNode *, count);
    if (!node->items)
        return fail_memory(&parser->error);
    if (flow)
        check_commas(parser, children, count);
    for (size_t i = 0; i < count; node->count++) {
        i += join_split_call(parser, children + i, flow ? count - i : 1, &node->items[node->count]);
        if (!node->items[node->count])
            return fail_memory(&parser->error);
    }
    return true;
}

typedef struct {
    Buffer entries;
    KeyTable keys;
} MapBuilder;

static bool add_entry(Parser *parser, MapBuilder *map, YamlEntry entry) {
    NamedNode *seen = key_table_put(&map->keys, text_key(entry.key->text));
    if (!seen)
        return fail_memory(&parser->error);
    if (!seen->node) {
        seen->node = entry.key;
        buffer_append(&map->entries, &entry, sizeof entry);
    } else if (!entry.merged) {
        report(parser->reporter, SEVERITY_ERROR, entry.key->at,
               "duplicate key '%s', on line %u and line %u; keep one of them", entry.key->text,
               seen->node->at.line, entry.key->at.line);
    }
    return true;
}

static bool add_merged(Parser *parser, MapBuilder *map, const YamlNode *from) {
    bool several = from->kind == YAML_LIST;
    for (uint32_t i = 0; i < (several ? from->count : 1); i++) {
        const YamlNode *other = several ? from->items[i] : from;
        if (other->kind != YAML_MAP)
            return fail_at(&parser->error, other->at, "<< merges a mapping or a list of mappings");
        for (uint32_t j = 0; j < other->count; j++)
            if (!add_entry(parser, map, (YamlEntry){other->entries[j].key, other->entries[j].value, true}))
                return false;
    }
    return true;
}

static bool is_merge_key(const YamlNode *key) {
    return !key->quoted && strcmp(key->text, "<<") == 0;
}

static bool check_entry(Parser *parser, const YamlNode *key, const YamlNode *value, bool may_be_split) {
    if (key->kind == YAML_LIST || key->kind == YAML_MAP)
        return fail_at(&parser->error, key->at,
                       "a key must be a word; quote a value that starts with { or [");
    if (may_be_split && open_parentheses(value) > 0)
        return fail_at(&parser->error, value->at, "inside { } YAML splits '%s' at the comma; %s", value->text,
                       *value->text == '(' ? "write a list in [ ], or quote the whole expression"
                                           : "quote the whole expression");
    return true;
}

/* In {n: 1,000}, what follows the comma becomes a key without a value. */
static bool check_not_cut(Parser *parser, const YamlNode *before, const YamlNode *key,
                          const YamlNode *value) {
    if (are_tight(before, key) && is_digit(*key->text) && value->kind == YAML_EMPTY)
        return fail_at(
            &parser->error, end_of(before),
            "inside { } the comma ends the value at %.40s; write a number without commas and with a "
            "decimal point, or a list in [ ]",
            before->text);
    return true;
}

static bool finish_map(Parser *parser, YamlNode *node, const YamlNode **children, size_t count, bool flow) {
    MapBuilder map = {.keys = {.record_nbytes = sizeof(NamedNode)}};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i += 2)
        ok = check_entry(parser, children[i], children[i + 1], flow && i + 2 < count) &&
             (!flow || !i || check_not_cut(parser, children[i - 1], children[i], children[i + 1])) &&
             (is_merge_key(children[i]) ||
              add_entry(parser, &map, (YamlEntry){children[i], children[i + 1], false}));
    for (size_t i = 0; ok && i < count; i += 2)
        ok = !is_merge_key(children[i]) || add_merged(parser, &map, children[i + 1]);
    node->count = (uint32_t)BUFFER_COUNT(&map.entries, YamlEntry);
    node->entries = arena_copy(parser->arena, map.entries.bytes, map.entries.size);
    ok = ok && ((node->entries && !map.entries.failed) || fail_memory(&parser->error));
    buffer_free(&map.entries);
    key_table_free(&map.keys);
    return ok;
}

static bool parse_collection(Parser *parser, int depth, YamlNode *node) {
    bool is_map = parser->event.type == YAML_MAPPING_START_EVENT;
    bool flow = is_map ? parser->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                       : parser->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    size_t first = BUFFER_COUNT(&parser->children, const YamlNode *);
    node->kind = is_map ? YAML_MAP : YAML_LIST;
    node->height = 1;
    uint32_t outer_flow_line = parser->flow_line;
    parser->flow_line = flow ? node->at.line : 0;
    if (!check_nesting(parser, depth + 1) || !advance(parser))
        return false;
    while (parser->event.type != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        const YamlNode *child = NULL;
        if (!parse_node(parser, depth + 1, &child))
            return false;
        buffer_append(&parser->children, &child, sizeof(const YamlNode *));
        node->weight += child->weight;
        node->height = (uint8_t)MAX(node->height, child->height + 1);
    }
    parser->flow_line = outer_flow_line;
    if (parser->children.failed || !buffer_extend(&parser->children, 0))
        return fail_memory(&parser->error);
    const YamlNode **children = BUFFER_ITEMS(&parser->children, const YamlNode *) + first;
    size_t count = BUFFER_COUNT(&parser->children, const YamlNode *) - first;
    parser->children.size = first * sizeof(const YamlNode *);
    return (is_map ? finish_map : finish_list)(parser, node, children, count, flow) && advance(parser);
}

typedef struct {
    const yaml_char_t *anchor, *tag;
} Properties;

static Properties event_properties(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return (Properties){event->data.scalar.anchor, event->data.scalar.tag};
    if (event->type == YAML_MAPPING_START_EVENT)
        return (Properties){event->data.mapping_start.anchor, event->data.mapping_start.tag};
    return (Properties){event->data.sequence_start.anchor, event->data.sequence_start.tag};
}

/* YAML's own tags change nothing here. Others, as !include, ask for something that would not happen. */
static bool check_tag(Parser *parser, const char *tag) {
    return !tag || strcmp(tag, "!") == 0 || has_prefix(tag, "tag:yaml.org,") ||
           fail_at(&parser->error, event_position(parser),
                   "the tag %.80s means nothing in a job; quote text that starts with !", tag);
}

static bool set_anchor(Parser *parser, uint64_t key, const YamlNode *node) {
    NamedNode *anchor = key_table_put(&parser->anchors, key);
    if (!anchor)
        return fail_memory(&parser->error);
    anchor->node = node;
    return true;
}

static bool parse_node(Parser *parser, int depth, const YamlNode **result) {
    if (parser->event.type == YAML_ALIAS_EVENT)
        return parse_alias(parser, depth, result);
    YamlNode *node = ARENA_NEW(parser->arena, YamlNode, 1);
    if (!node)
        return fail_memory(&parser->error);
    node->at = event_position(parser);
    node->weight = 1;
    *result = node;
    Properties properties = event_properties(&parser->event);
    bool anchored = properties.anchor != NULL;
    uint64_t key = anchored ? text_key((const char *)properties.anchor) : 0;
    if (!check_tag(parser, (const char *)properties.tag) || !count_nodes(parser, 1) ||
        (anchored && !set_anchor(parser, key, NULL)))
        return false;
    bool ok = parser->event.type == YAML_SCALAR_EVENT ? parse_scalar(parser, node)
                                                      : parse_collection(parser, depth, node);
    return ok && (!anchored || set_anchor(parser, key, node));
}

/* libyaml takes seconds to reach the limit on nodes, so the punctuation is counted first: a comma or a dash
 * stands for an entry, and a colon for a key and its value. */
static bool check_punctuation(Parser *parser) {
    const Buffer *text = &parser->source->text;
    size_t entries = 0;
    size_t keys = 0;
    bool in_comment = false;
    for (size_t at = 0; at + 1 < text->size; at++) {
        uint8_t letter = text->bytes[at];
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (in_comment)
            continue;
        entries += letter == ',' || (letter == '-' && text->bytes[at + 1] <= ' ');
        keys += letter == ':' && text->bytes[at + 1] <= ' ';
        if (keys + MAX(entries, keys) > MAX_YAML_NODES)
            return fail_at(&parser->error, source_position(parser->source, at),
                           "the job is over the limit of 10 million nodes");
    }
    return true;
}

static bool parse_stream(Parser *parser, const YamlNode **root) {
    bool ok = advance(parser); /* to the stream's start */
    ok = ok && advance(parser);
    while (ok && parser->event.type != YAML_STREAM_END_EVENT) {
        const YamlNode *node = NULL;
        if (!advance(parser) || !parse_node(parser, 0, &node))
            return false;
        if (node->kind != YAML_EMPTY && (*root)->kind != YAML_EMPTY)
            return fail_at(&parser->error, node->at,
                           "a second YAML document starts here; keep one job per file");
        if (node->kind != YAML_EMPTY)
            *root = node;
        ok = advance(parser);
    }
    return ok;
}

const YamlNode *document_parse(const Source *source, Arena *arena, const Reporter *reporter) {
    static const YamlNode nothing = {.text = "", .at = {1, 1}, .kind = YAML_EMPTY};
    const YamlNode *root = &nothing;
    Parser parser = {.source = source,
                     .arena = arena,
                     .reporter = reporter,
                     .anchors = {.record_nbytes = sizeof(NamedNode)},
                     .comment_checks_left = 32};
    bool ok = yaml_parser_initialize(&parser.yaml) || fail_memory(&parser.error);
    if (ok) {
        yaml_parser_set_encoding(&parser.yaml, YAML_UTF8_ENCODING);
        yaml_parser_set_input_string(
            &parser.yaml, source->text.size ? source->text.bytes : (const uint8_t *)"", source->text.size);
        ok = check_punctuation(&parser) && parse_stream(&parser, &root);
        yaml_event_delete(&parser.event);
        yaml_parser_delete(&parser.yaml);
    }
    if (!ok)
        report_error(reporter, &parser.error);
    key_table_free(&parser.anchors);
    buffer_free(&parser.children);
    return ok ? root : NULL;
}

const YamlNode *yaml_find(const YamlNode *map, const char *key) {
    for (uint32_t i = 0; map->kind == YAML_MAP && i < map->count; i++)
        if (strcmp(map->entries[i].key->text, key) == 0)
            return map->entries[i].value;
    return NULL;
}
