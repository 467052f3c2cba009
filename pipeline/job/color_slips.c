/* Colours in another tool's spelling or units. */
#include "pipeline/job/slips.h"

/* 1 for what is not a plain number. */
static uint64_t whole_or_one(const YamlNode *node) {
    uint64_t whole = 1;
    const char *end = node->kind == YAML_TEXT ? parse_whole(node->text, &whole) : NULL;
    return end && !*end ? whole : 1;
}

void survey_for_slips(Loader *loader, const YamlNode *root) {
    const YamlNode *ops = find_value(root, "ops");
    uint64_t least = MAX_MAXVAL;
    for (uint32_t i = 0; ops && ops->kind == YAML_LIST && i < ops->count; i++) {
        const YamlNode *op = ops->items[i];
        const YamlNode *maxval = find_value(op, "maxval");
        const YamlNode *type = find_value(op, "type");
        int choice =
            type && type->kind == YAML_TEXT ? field_find_choice(&COMMON_FIELDS[COMMON_TYPE], type->text) : -1;
        if (type && (choice < 0 || choice == IMAGE_BIT))
            least = 1;
        if (maxval)
            least = MIN(least, whole_or_one(maxval));
        else if (find_value(op, "size") || find_value(op, "path"))
            least = MIN(least, 255);
    }
    loader->slips.least_maxval = (uint32_t)least;
}

/* Hexadecimal digits that read as a number, as 000080 or 00e000, and are not black anyway. */
static bool is_hex_colour(const char *word, size_t length) {
    return (length == 6 || length == 8 || (length == 3 && *word == '0')) &&
           strspn(word, "0123456789eE") >= length && strspn(word, "0") < length && is_digit(*word);
}

/* The most that each sample of a colour can be, where numbers and uniform() alone make it. */
typedef struct {
    double most[4];
    uint32_t count;
    bool is_plain, has_fraction;
} Samples;

static void add_number(Samples *samples, Value number) {
    samples->is_plain = samples->is_plain && number >= 0 && samples->count < COUNT_OF(samples->most);
    if (samples->is_plain)
        samples->most[samples->count++] = number;
}

static void add_samples(Samples *samples, const Expr *expr) {
    const Expr *last = expr->kind == EXPR_UNIFORM ? expr->operands[1] : expr;
    const ValueList *list = value_list(last->constant);
    if (expr->kind == EXPR_LIST)
        for (uint32_t i = 0; i < expr->operand_count; i++)
            add_samples(samples, expr->operands[i]);
    else if (last->kind != EXPR_CONSTANT || (last != expr && expr->operands[0]->kind != EXPR_CONSTANT) ||
             (last != expr && expr->operands[0]->constant > last->constant))
        samples->is_plain = false;
    else
        for (uint32_t i = 0; i < (list ? list->count : 1); i++)
            add_number(samples, list ? list->items[i] : last->constant);
}

static Samples read_samples(const YamlNode *node) {
    Samples samples = {.is_plain = true};
    Arena scratch = {0};
    uint32_t count = node->kind == YAML_LIST ? node->count : 1;
    for (uint32_t i = 0; i < count && samples.is_plain; i++) {
        const YamlNode *part = node->kind == YAML_LIST ? node->items[i] : node;
        Compiler nameless = {.arena = &scratch, .owner = "", .field = ""};
        Error ignored;
        const Expr *expr =
            part->kind == YAML_TEXT ? expr_parse(&nameless, part->text, part->at, &ignored) : NULL;
        samples.is_plain = expr != NULL;
        samples.has_fraction = samples.has_fraction || (expr && strpbrk(part->text, "./("));
        if (expr)
            add_samples(&samples, expr);
    }
    arena_free(&scratch);
    return samples;
}

/* Other tools count samples up to 1, or up to 255 whatever the depth, and CSS its alpha up to 1. */
static void check_samples(Loader *loader, const YamlNode *node) {
    uint32_t maxval = loader->slips.least_maxval;
    Samples samples = read_samples(node);
    if (!samples.is_plain)
        return;
    double alpha = samples.most[3];
    double most = MAX(MAX(samples.most[0], samples.most[1]), MAX(samples.most[2], alpha));
    if (most > 0 && most <= 1 && (samples.has_fraction ? maxval > 1 : samples.count >= 3 && maxval >= 255))
        warn_once(loader, node->at, "samples run to %u, not to 1, so this colour is all but black", maxval);
    else if (alpha > 0 && alpha <= 1 && maxval >= 255)
        warn_once(loader, node->at, "alpha runs to %u, not to 1, so this colour is all but clear", maxval);
    else if (samples.count >= 3 && most == 255 && maxval == MAX_MAXVAL)
        warn_once(
            loader, node->at,
            "samples run to 65535 here, not to 255, so this colour is all but black; \"#rrggbb\" is scaled");
}

void check_color_slips(Loader *loader, const YamlNode *node) {
    size_t length = 0;
    bool is_choice = node->kind == YAML_TEXT && has_prefix(node->text, "choice(");
    const char *hex = node->kind == YAML_TEXT ? find_word(node->text, is_hex_colour, &length) : NULL;
    if (hex && (is_choice || length == strlen(node->text)))
        warn_once(loader, position_in(node, (size_t)(hex - node->text)),
                  "%.*s is read as a number, a level of gray; for the colour, write \"#%.*s\"", (int)length,
                  hex, (int)length, hex);
    else
        check_samples(loader, node);
}
