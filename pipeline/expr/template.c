#include "pipeline/expr/template.h"

#include "pipeline/expr/lists.h"

static bool put_value(const Expr *placeholder, Value value, Buffer *out, Error *error) {
    bool has_format = placeholder->width || placeholder->precision >= 0;
    const TypedNumber *typed = value_typed(value);
    if (typed)
        value = has_format ? typed->number : value_of_word(typed->spelling);
    else if (has_format)
        value = value_as_numeral(value);
    if (value_row(value))
        return fail_at(error, placeholder->at, "this is a row; show one of its keys, as {case.name}");
    const char *word = value_word(value);
    const ValueList *list = value_list(value);
    if (list) {
        bool ok = true;
        for (uint32_t i = 0; ok && i < list->count; i++) {
            buffer_puts(out, i ? "x" : "");
            ok = put_value(placeholder, list->items[i], out, error);
        }
        return ok;
    }
    if (word && has_format)
        return fail_at(error, placeholder->at, "this format needs a number, not %s",
                       value_summary(value).text);
    if (word)
        buffer_puts(out, word);
    else if (placeholder->precision >= 0)
        buffer_printf(out, placeholder->padding == '0' ? "%0*.*f" : "%*.*f", placeholder->width,
                      placeholder->precision, value + 0.0);
    else if (value_is_whole(value))
        buffer_put_whole(out, (int64_t)value, placeholder->width, placeholder->padding);
    else if (placeholder->width)
        return fail_at(error, placeholder->at,
                       "this format needs a whole number, not %s; use one such as :06.2f",
                       value_summary(value).text);
    else
        buffer_put_number(out, value);
    return true;
}

bool placeholder_put(const Expr *placeholder, Value value, Buffer *out, Error *error) {
    const ValueList *keys = value_list(placeholder->constant);
    for (uint32_t i = 0; keys && i < keys->count; i++)
        if (!row_member(value, value_word(keys->items[i]), placeholder->at, &value, error))
            return false;
    return put_value(placeholder, value, out, error);
}

const Expr *template_bare_name(const Expr *expr) {
    expr = expr->kind == EXPR_TEMPLATE && expr->operand_count == 1 ? expr->operands[0] : expr;
    return expr->kind == EXPR_PLACEHOLDER && !expr->width && expr->precision < 0 &&
                   !value_list(expr->constant)
               ? expr
               : NULL;
}

bool template_expand(const Expr *expr, const Scope *scope, uint32_t row, Buffer *out, Error *error) {
    if (expr->kind == EXPR_PLACEHOLDER)
        return placeholder_put(expr, scope_value(scope, expr->slot, row), out, error);
    if (expr->kind == EXPR_CONSTANT)
        buffer_puts(out, value_word(expr->constant));
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!template_expand(expr->operands[i], scope, row, out, error))
            return false;
    return !out->failed || fail_memory(error);
}
