/* Slips in text: comments, unseen letters, and expressions where only braces count. */
#include "pipeline/job/slips.h"

#include "pipeline/base/letters.h"

void warn_once(Loader *loader, Position at, const char *format, ...) {
    Error message;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&message, ERROR_INPUT, at, format, arguments);
    va_end(arguments);
    uint64_t key = text_key(message.text) ^ at.line * UINT64_C(0x9e3779b97f4a7c15) ^ at.column;
    loader->slips.given.record_nbytes = sizeof key;
    if (key_table_find(&loader->slips.given, key))
        return;
    if (key_table_put(&loader->slips.given, key))
        report(loader->reporter, SEVERITY_WARNING, at, "%s", message.text);
    else
        loader_out_of_memory(loader);
}

Position position_in(const YamlNode *node, size_t offset) {
    return position_after((Position){node->at.line, node->at.column + node->quoted}, node->text, offset);
}

static void check_unseen(Loader *loader, const YamlNode *node, unsigned kinds) {
    UnseenLetter letter = find_unseen_letter(node->text, kinds);
    if (letter.name)
        warn_once(
            loader, position_in(node, letter.offset),
            "there is %s (U+%04X) here, which stays part of the text; delete it if it came with pasting",
            letter.name, letter.code);
}

static void check_comment(Loader *loader, const YamlNode *node, CommentKind least) {
    if (node->comment >= least)
        warn_once(
            loader, position_in(node, strlen(node->text)),
            "# starts a comment, so this is just '%.80s'; put the whole text in quotes, or a space after "
            "the # of a comment",
            node->text);
}

void check_text_slips(Loader *loader, const YamlNode *node, bool is_shown) {
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH | UNSEEN_EDGE_SPACE);
    check_comment(loader, node, is_shown ? COMMENT_LIKE_TAG : COMMENT_LIKE_NUMBER);
}

void check_parsed_text_slips(Loader *loader, const YamlNode *node, bool is_word) {
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH);
    if (is_word)
        check_comment(loader, node, COMMENT_LIKE_NUMBER);
}

void check_name_slips(Loader *loader, const YamlNode *node) {
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH | UNSEEN_EDGE_SPACE | UNSEEN_INNER_SPACE);
}

void check_path_slips(Loader *loader, const YamlNode *node) {
    check_name_slips(loader, node);
    check_comment(loader, node, COMMENT_LIKE_NUMBER);
    Compiler names = loader_compiler(loader, "", "");
    for (const char *at = node->text; (at = strpbrk(at, "$%")); at++) {
        const char *name = at + 1 + (at[1] == '{');
        size_t length = 0;
        while (is_name_letter(name[length]))
            length++;
        bool is_format = *at == '%' && at[1 + count_digits(at + 1)] == 'd' && (at[1] == '0' || at[1] == 'd');
        if (is_format || (*at == '$' && length && compiler_find(&names, name, length) >= 0))
            warn_once(loader, position_in(node, (size_t)(at - node->text)),
                      "%c stays in the path as it is; a name goes in braces alone, as {index:05}", *at);
    }
}

const char *find_word(const char *text, bool (*passes)(const char *word, size_t length), size_t *length) {
    for (; *text; text += MAX(*length, 1)) {
        for (*length = *text == '#'; is_name_letter(text[*length]) || text[*length] == '.';)
            ++*length;
        if (*length && passes(text, *length))
            return text;
    }
    return NULL;
}

static bool is_varying_call(const char *word, size_t length) {
    static const char *const CALLS[] = {"choice(", "uniform(", "randrange(", "randint(",
                                        "normal(", "files(",   "lines("};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (has_prefix(word, CALLS[i]) && word[length] == '(' && !has_prefix(word + length, "(s)"))
            return true;
    return false;
}

/* A param's word that a template shows is free text too. */
static void check_shown_words(Loader *loader, const Compiler *compiler, const char *template) {
    for (const char *at = template; (at = strchr(at, '{')); at++) {
        int slot = compiler_find(compiler, at + 1, strcspn(at + 1, "{}"));
        const YamlNode *node = slot >= 0 ? loader->definitions[slot] : NULL;
        uint32_t count = node && node->kind == YAML_LIST ? node->count : 1;
        for (uint32_t i = 0; node && i < count; i++) {
            const YamlNode *value = node->kind == YAML_LIST ? node->items[i] : node;
            if (value->kind == YAML_TEXT && is_name_start(*value->text) && !strpbrk(value->text, "(*+"))
                check_comment(loader, value, COMMENT_LIKE_TAG);
        }
    }
}

/* Only braces are filled in, though any other field would work this text out. */
void check_template_slips(Loader *loader, const Compiler *compiler, const FieldSpec *spec,
                          const YamlNode *node) {
    check_shown_words(loader, compiler, node->text);
    size_t length = 0;
    const char *call = find_word(node->text, is_varying_call, &length);
    if (call) {
        warn_once(loader, position_in(node, (size_t)(call - node->text)),
                  "%s takes these very letters; to work %.*s() out, name it under params or let, and write "
                  "\"{NAME}\"",
                  spec->name, (int)length, call);
        return;
    }
    Arena scratch = {0};
    Compiler trial = {
        &scratch, compiler->names, compiler->name_count, "", "", .has_rows = compiler->has_rows};
    Error ignored;
    const Expr *expr = node->quoted ? NULL : expr_parse(&trial, node->text, node->at, &ignored);
    if (expr && (expr->kind == EXPR_NAME || expr->kind == EXPR_MEMBER))
        warn_once(
            loader, node->at,
            "%s takes these very letters; write \"{%.80s}\" for the value, or quote it if they are meant",
            spec->name, node->text);
    else if (expr && expr->varies && !trial.met_later_syntax && strpbrk(node->text, " (["))
        warn_once(loader, node->at,
                  "%s takes these very letters; to work them out, name them under params or let, and write "
                  "\"{NAME}\"; or quote them if they are meant",
                  spec->name);
    arena_free(&scratch);
}
