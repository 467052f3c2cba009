#include "pipeline/item/tape_ranges.h"

#include "pipeline/item/tape_nodes.h"

/* So far from overflow that no part of a step can reach it. */
#define MAX_PROVEN 1e100
#define UNPROVEN ((ValueRange){NO_RESULT, NO_RESULT})

static ValueRange only(double number) {
    return (ValueRange){number, number, is_whole(number)};
}

ValueRange range_of(const ValueRange *ranges, Value value) {
    return value_is_term(value) ? ranges[term_number(value)] : only(value);
}

static ValueRange either(ValueRange a, ValueRange b) {
    return (ValueRange){MIN(a.low, b.low), MAX(a.high, b.high), a.is_whole && b.is_whole};
}

/* For an operation that only rises or only falls along each operand. Rounding keeps order. */
static ValueRange at_corners(Arithmetic operation, ValueRange a, ValueRange b, ValueRange c,
                             bool gives_whole) {
    ValueRange range = {HUGE_VAL, -HUGE_VAL, gives_whole};
    for (int corner = 0; corner < 8; corner++) {
        double value = arithmetic(operation, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low,
                                  corner & 4 ? c.high : c.low, false);
        if (!is_finite(value))
            return UNPROVEN;
        range = either(range, (ValueRange){value, value, true});
    }
    return range;
}

/* A series keeps order only nearly. */
static ValueRange widened(ValueRange range) {
    return (ValueRange){range.low - 1e-9 * fabs(range.low) - 1e-300,
                        range.high + 1e-9 * fabs(range.high) + 1e-300};
}

static ValueRange arithmetic_range(Arithmetic operation, ValueRange a, ValueRange b, ValueRange c) {
    bool whole = a.is_whole && b.is_whole && c.is_whole;
    switch (operation) {
    case ARITHMETIC_ADD:
    case ARITHMETIC_SUBTRACT:
    case ARITHMETIC_MULTIPLY:
    case ARITHMETIC_MIN:
    case ARITHMETIC_MAX:
    case ARITHMETIC_CLAMP:
        return at_corners(operation, a, b, c, whole);
    case ARITHMETIC_FLOOR:
    case ARITHMETIC_CEIL:
    case ARITHMETIC_ROUND:
        return at_corners(operation, a, b, c, true);
    case ARITHMETIC_SQRT:
        return at_corners(operation, a, b, c, false);
    case ARITHMETIC_ABS:
        return (ValueRange){MAX(MAX(a.low, -a.high), 0), MAX(-a.low, a.high), whole};
    case ARITHMETIC_DIVIDE:
        return b.low > 0 || b.high < 0 ? at_corners(operation, a, b, c, false) : UNPROVEN;
    case ARITHMETIC_FLOOR_DIVIDE:
        return whole && b.low > 0 && MAX(-a.low, a.high) < 0x1p50 && b.high < 0x1p50
                   ? at_corners(operation, a, b, c, true)
                   : UNPROVEN;
    case ARITHMETIC_MODULO:
        return b.low > 0 ? (ValueRange){0, b.high - (whole && b.high < 0x1p50), whole} : UNPROVEN;
    case ARITHMETIC_POWER:
    case ARITHMETIC_LOG:
        return a.low > 0 ? widened(at_corners(operation, a, b, c, false)) : UNPROVEN;
    case ARITHMETIC_EXP:
        return widened(at_corners(operation, a, b, c, false));
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
        return widened((ValueRange){-1, 1});
    case ARITHMETIC_MIX: {
        ValueRange zero = {0, 0, true};
        ValueRange gap = at_corners(ARITHMETIC_SUBTRACT, b, a, zero, false);
        return at_corners(ARITHMETIC_ADD, a, at_corners(ARITHMETIC_MULTIPLY, gap, c, zero, false), zero,
                          false);
    }
    case ARITHMETIC_SELECT:
        return either(b, c);
    default:
        return operation >= ARITHMETIC_LESS && operation <= ARITHMETIC_UNEQUAL ? (ValueRange){0, 1, true}
                                                                               : UNPROVEN;
    }
}

static ValueRange draw_range(const TapedDraw *draw) {
    if (draw->count)
        return (ValueRange){0, draw->count - 1, true};
    return draw->is_normal ? (ValueRange){-MOST_DEVIATIONS, MOST_DEVIATIONS} : (ValueRange){0, 1 - 0x1p-53};
}

/* Only a draw picks from a table, so the place is always in it. */
static ValueRange table_range(const TapeBuilder *builder, TapeTable table) {
    ValueRange range = {HUGE_VAL, -HUGE_VAL, true};
    for (uint32_t i = 0; i < table.count; i++)
        range = either(range, only(BUFFER_ITEMS(&builder->tables, double)[table.first + i]));
    return range;
}

static ValueRange node_range(const TapeBuilder *builder, const MarkTape *marks, const ValueRange *ranges,
                             const Node *node) {
    switch (node->step.operation) {
    case TAPE_CONSTANT:
        return only(node->step.constant);
    case TAPE_X:
        return (ValueRange){0, marks->repeat - 1, true};
    case TAPE_DRAW:
        return draw_range(&marks->draws[node->step.input]);
    case TAPE_LOOKUP:
        return table_range(builder, node->step.table);
    default:
        return arithmetic_range(node->step.operation, range_of(ranges, node->operands[0]),
                                range_of(ranges, node->operands[1]), range_of(ranges, node->operands[2]));
    }
}

const ValueRange *prove_ranges(const TapeBuilder *builder, const MarkTape *marks) {
    ValueRange *ranges = ARENA_NEW(builder->arena, ValueRange, node_count(builder) + 1);
    for (size_t i = 0; ranges && i < node_count(builder); i++) {
        ranges[i] = node_range(builder, marks, ranges, node_of(builder, term_of(i)));
        if (!(ranges[i].low >= -MAX_PROVEN && ranges[i].high <= MAX_PROVEN))
            return NULL;
    }
    return ranges;
}
