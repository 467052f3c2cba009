/* Works a builder's nodes out on the host: for `explain`, for a warning, and into tables. */
#include "pipeline/item/tape_trace.h"

#include "pipeline/item/tape_nodes.h"

/* A table must save many times its own steps. */
enum { LEAST_PIXELS_PER_ENTRY = 16, MOST_TABULATED = 1 << 18 };

static void read_operands(const Node *node, const double *values, double *operands) {
    for (int i = 0; i < 3; i++)
        operands[i] =
            value_is_term(node->operands[i]) ? values[term_number(node->operands[i])] : node->operands[i];
}

const double *builder_trace(TapeBuilder *builder, TapeContext context, int32_t x, int32_t y,
                            const int32_t *pixel) {
    double *values = ARENA_NEW(builder->arena, double, node_count(builder));
    if (!values)
        builder->failed = !fail_memory(builder->error);
    context.tables = BUFFER_ITEMS(&builder->tables, double);
    for (size_t number = 0; values && number < node_count(builder); number++) {
        const Node *node = node_of(builder, term_of(number));
        double operands[3];
        read_operands(node, values, operands);
        if (node->step.operation == TAPE_PIXEL)
            values[number] = pixel[node->step.channel];
        else
            values[number] = tape_step_value(node->step, &context, x, y, operands);
    }
    return values;
}

/* Whatever a step reads of an image is `sample`. */
static double value_without_images(const TapeBuilder *builder, TapeStep step, const double *operands,
                                   int32_t x, int32_t y, double sample) {
    static const Surface NO_IMAGE;
    TapeContext context = {BUFFER_ITEMS(&builder->tables, double), .inputs = &NO_IMAGE};
    if (step.operation != TAPE_PIXEL && step.operation != TAPE_SAMPLE)
        return tape_step_value(step, &context, x, y, operands);
    return sample;
}

static bool overflows(TapeStep step, const double *operands) {
    Arithmetic operation = (Arithmetic)step.operation;
    bool grows = operation == ARITHMETIC_EXP || (operation == ARITHMETIC_POWER && operands[0] > 0);
    return grows && !isfinite(arithmetic(operation, operands[0], operands[1], 0, false));
}

static bool follows_from_position(int operation) {
    return operation != TAPE_PIXEL && operation != TAPE_SAMPLE && operation != TAPE_PERLIN &&
           operation != TAPE_PLACE;
}

/* `values` and `spoilt` have room for each node. What the position does not settle is NaN, and is not spoilt.
 */
static void find_spoilt(const TapeBuilder *builder, int32_t x, int32_t y, double *values, bool *spoilt) {
    for (size_t number = 0; number < node_count(builder); number++) {
        const Node *node = node_of(builder, term_of(number));
        int operation = node->step.operation;
        double operands[3];
        read_operands(node, values, operands);
        bool is_known = follows_from_position(operation) && !isnan(operands[0]) && !isnan(operands[1]) &&
                        !isnan(operands[2]);
        values[number] =
            is_known ? value_without_images(builder, node->step, operands, x, y, 0) : (double)NAN;
        spoilt[number] = values[number] == 0 && overflows(node->step, operands);
        for (int i = 0; i < 3; i++) {
            bool is_used = operation != ARITHMETIC_SELECT || i == 0 ||
                           (!isnan(operands[0]) && (operands[0] != 0) == (i == 1));
            spoilt[number] |=
                is_used && value_is_term(node->operands[i]) && spoilt[term_number(node->operands[i])];
        }
    }
}

bool builder_overflows(TapeBuilder *builder, Format image, const Value *results, int result_count) {
    double *values = ARENA_NEW(builder->arena, double, node_count(builder));
    bool *spoilt = ARENA_NEW(builder->arena, bool, node_count(builder));
    bool found = false;
    for (int corner = 0; values && spoilt && corner < 4; corner++) {
        find_spoilt(builder, corner % 2 * (image.width - 1), corner / 2 * (image.height - 1), values, spoilt);
        for (int i = 0; i < result_count; i++)
            found = found || (value_is_term(results[i]) && spoilt[term_number(results[i])]);
    }
    return found;
}

/* What is known of a node, for tabulating. */
typedef struct {
    Value sample; /* the one sample of the pixel that it follows from, or 0 */
    bool is_constant;
    TapeTable table; /* empty unless it is to have one */
} Origin;

static bool is_slow(int operation) {
    return operation == ARITHMETIC_POWER || operation == ARITHMETIC_EXP || operation == ARITHMETIC_LOG ||
           operation == ARITHMETIC_SIN || operation == ARITHMETIC_COS || operation == ARITHMETIC_TAN ||
           operation == ARITHMETIC_ATAN2;
}

static Origin origin_of(const Node *node, size_t number, const Origin *origins) {
    int operation = node->step.operation;
    if (operation >= ARITHMETIC_COUNT && operation != TAPE_LOOKUP)
        return (Origin){operation == TAPE_PIXEL ? term_of(number) : 0, operation == TAPE_CONSTANT};
    Value sample = 0;
    for (int i = 0; i < node->operand_count; i++) {
        const Origin *operand =
            value_is_term(node->operands[i]) ? &origins[term_number(node->operands[i])] : NULL;
        if (!operand || operand->is_constant)
            continue;
        if (!value_is_term(operand->sample) ||
            (value_is_term(sample) && term_number(sample) != term_number(operand->sample)))
            return (Origin){0};
        sample = operand->sample;
    }
    return (Origin){sample};
}

static void fill_entry(const TapeBuilder *builder, const Origin *origins, uint32_t entry, double *values) {
    double *tables = BUFFER_ITEMS(&builder->tables, double);
    for (size_t number = 0; number < node_count(builder); number++) {
        const Node *node = node_of(builder, term_of(number));
        double operands[3];
        if (!origins[number].is_constant && !value_is_term(origins[number].sample))
            continue;
        read_operands(node, values, operands);
        values[number] = value_without_images(builder, node->step, operands, 0, 0, entry);
        if (origins[number].table.count)
            tables[origins[number].table.first + entry] = values[number];
    }
}

bool builder_tabulate(TapeBuilder *builder, Format input) {
    uint32_t entry_count = input.layout.maxval + 1U;
    if ((int64_t)input.width * input.height < (int64_t)LEAST_PIXELS_PER_ENTRY * entry_count)
        return true;
    Origin *origins = ARENA_NEW(builder->arena, Origin, node_count(builder));
    double *values = ARENA_NEW(builder->arena, double, node_count(builder));
    if (!origins || !values)
        return fail_memory(builder->error);
    uint32_t first = (uint32_t)BUFFER_COUNT(&builder->tables, double);
    uint32_t length = 0;
    for (size_t number = 0; number < node_count(builder); number++) {
        const Node *node = node_of(builder, term_of(number));
        origins[number] = origin_of(node, number, origins);
        if (value_is_term(origins[number].sample) && is_slow(node->step.operation) &&
            length + entry_count <= MOST_TABULATED) {
            origins[number].table = (TapeTable){first + length, entry_count};
            length += entry_count;
        }
    }
    if (length && !buffer_extend(&builder->tables, length * sizeof(double)))
        return fail_memory(builder->error);
    for (uint32_t entry = 0; length && entry < entry_count; entry++)
        fill_entry(builder, origins, entry, values);
    for (size_t number = 0; number < node_count(builder); number++) {
        Node *node = node_of(builder, term_of(number));
        if (origins[number].table.count)
            *node = (Node){node->key,
                           {TAPE_LOOKUP, .table = origins[number].table},
                           {origins[number].sample},
                           1,
                           node->height};
    }
    return true;
}
