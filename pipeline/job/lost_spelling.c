/* Version 1's one warning for a value such as 007, which version 2 keeps as typed. */
#include "pipeline/expr/spelling.h"
#include "pipeline/job/slips.h"

static void note_lost_spelling(Loader *loader, Setting value) {
    Setting *first = &loader->slips.lost;
    if (!first->expr || value.at.line < first->at.line)
        *first = value;
}

void warn_of_lost_spelling(Loader *loader) {
    Setting lost = loader->slips.lost;
    const TypedNumber *typed = lost.expr ? value_typed(lost.expr->constant) : NULL;
    if (typed)
        report(loader->reporter, SEVERITY_WARNING, lost.at,
               "in version 1, %s is the number %s; to keep it as typed, write version: 2 or quote it twice: "
               "\"'%s'\"",
               typed->spelling, value_summary(typed->number).text, typed->spelling);
}

/* 640-1 and 0.50 may well be meant as numbers, so they count only once a template shows them. 1.0 and 1e6
 * never do. */
static void check_spelling(Loader *loader, int slot, Value value, Position at) {
    const ValueList *list = value_list(value);
    for (uint32_t i = 0; list && i < list->count; i++)
        check_spelling(loader, slot, list->items[i], at);
    const TypedNumber *typed = value_typed(value);
    /* Long digits, and the 000 of 1,000, get warnings of their own. */
    if (!typed || is_rounded_whole(typed->spelling, typed->number) || strcmp(typed->spelling, "000") == 0)
        return;
    const char *text = typed->spelling;
    bool is_sum = strchr(text + 1, '-') && !strpbrk(text, "eE") && !is_date_or_range(text);
    bool is_version =
        strchr(text, '.') && !strpbrk(text, "eE-") && typed->number > 1 && !value_is_whole(typed->number);
    Error error;
    Setting setting = {expr_constant(&(Compiler){.arena = &loader->job->arena}, value, at, &error), at};
    if (!setting.expr)
        loader_error(loader, &error);
    else if (typed->is_text && !is_sum)
        note_lost_spelling(loader, setting);
    else if ((is_sum || is_version) && slot >= 0 && !loader->slips.doubtful[slot].expr)
        loader->slips.doubtful[slot] = setting;
}

void check_lost_spelling(Loader *loader, const char *name, const Expr *typed) {
    Compiler names = loader_compiler(loader, "", "");
    if (typed->kind == EXPR_CONSTANT)
        check_spelling(loader, compiler_find(&names, name, strlen(name)), typed->constant, typed->at);
    for (uint32_t i = typed->kind == EXPR_IF; expr_is(typed, EXPR_PASSES_ON) && i < typed->operand_count; i++)
        check_lost_spelling(loader, name, typed->operands[i]);
}

void check_shown_names(Loader *loader, const Expr *expr) {
    Setting doubtful = loader->slips.doubtful[expr->slot];
    if (expr_is(expr, EXPR_READS_SLOT) && doubtful.expr && !expr->width && expr->precision <= 0)
        note_lost_spelling(loader, doubtful);
    for (uint32_t i = 0; expr->kind == EXPR_TEMPLATE && i < expr->operand_count; i++)
        check_shown_names(loader, expr->operands[i]);
}
