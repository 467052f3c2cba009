#include "pipeline/item/tape_nodes.h"

#include <float.h>

/* Steps that no result needs count too, as those of a `let` name that is not used. */
enum { MAX_NODES = 4 * MAX_TAPE_STEPS, MAX_TABLE_LENGTH = 1 << 18, MAX_UNROLLED_POWER = 64 };

bool value_is_term(Value value) {
    return (bits_of_double(value) & VALUE_TAG_MASK) == VALUE_TAG_TERM;
}

uint32_t term_number(Value term) {
    return (uint32_t)bits_of_double(term);
}

static uint32_t height_of(const TapeBuilder *builder, Value value) {
    return value_is_term(value) ? node_of(builder, value)->height : 0;
}

static Value fail_size(TapeBuilder *builder, const char *limit) {
    if (!builder->failed)
        error_set(builder->error, ERROR_INPUT, builder->at, "the formula is over the limit of %s", limit);
    builder->failed = true;
    return 0;
}

static Value fail_allocation(TapeBuilder *builder) {
    builder->failed = !fail_memory(builder->error);
    return 0;
}

static uint64_t mixed(uint64_t key, uint64_t word) {
    key = (key ^ word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return key ^ key >> 32;
}

static double bound_of(const TapeBuilder *builder, Value value) {
    return value_is_term(value) ? node_of(builder, value)->bound : fabs(value);
}

/* Rounding keeps order, so a bound that is worked out as the step is holds. Not finite if none is known. */
static double find_bound(const TapeBuilder *builder, const Node *node) {
    double a = bound_of(builder, node->operands[0]);
    double b = bound_of(builder, node->operands[1]);
    switch (node->step.operation) {
    case ARITHMETIC_ADD:
    case ARITHMETIC_SUBTRACT:
        return a + b;
    case ARITHMETIC_MULTIPLY:
        return a * b;
    case ARITHMETIC_DIVIDE:
        return value_is_term(node->operands[1]) ? HUGE_VAL : a / b;
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
    case ARITHMETIC_ATAN2:
    case TAPE_X:
    case TAPE_Y:
    case TAPE_PIXEL:
    case TAPE_SAMPLE:
        return 0x1p32;
    default:
        return HUGE_VAL;
    }
}

static Value add_node(TapeBuilder *builder, Node node) {
    if (node_count(builder) == MAX_NODES || builder->failed)
        return fail_size(builder, "4096 steps a pixel");
    node.key =
        mixed(1, (uint64_t)node.step.operation << 16 | (uint64_t)node.step.input << 8 | node.step.channel);
    node.key = mixed(node.key, bits_of_double(node.step.constant));
    for (int i = 0; i < node.operand_count; i++) {
        node.key = mixed(node.key, bits_of_double(node.operands[i]));
        node.height = MAX(node.height, height_of(builder, node.operands[i]) + 1);
    }
    double bound = find_bound(builder, &node);
    node.step.stays_finite = is_finite(bound);
    node.bound = is_finite(bound) ? bound : DBL_MAX;
    builder->nodes.record_nbytes = sizeof node;
    Node *known = key_table_put(&builder->nodes, node.key);
    if (!known)
        return fail_allocation(builder);
    *known = node;
    return term_of((size_t)(known - BUFFER_ITEMS(&builder->nodes.records, Node)));
}

static Value as_term(TapeBuilder *builder, Value value) {
    return value_is_term(value) ? value
                                : add_node(builder, (Node){.step = {TAPE_CONSTANT, .constant = value}});
}

/* The products of exact_pow, which a vector loop could not share between its lanes. */
static Value unrolled_power(TapeBuilder *builder, Value base, double power) {
    Value result = 1;
    for (uint32_t bits = (uint32_t)fabs(power); bits; bits >>= 1) {
        if (bits & 1)
            result =
                value_is_term(result) ? builder_arithmetic(builder, ARITHMETIC_MULTIPLY, result, base) : base;
        if (bits > 1)
            base = builder_arithmetic(builder, ARITHMETIC_MULTIPLY, base, base);
    }
    return power < 0 ? builder_arithmetic(builder, ARITHMETIC_DIVIDE, 1, result) : result;
}

Value builder_step(TapeBuilder *builder, TapeStep model, const Value *operands, int count) {
    Node node = {.step = model, .operand_count = count};
    int number_count = 0;
    for (int i = 0; i < count; i++) {
        node.operands[i] = operands[i];
        number_count += !value_is_term(operands[i]);
    }
    Value *all = node.operands;
    if (model.operation < ARITHMETIC_COUNT && number_count == count) {
        arithmetic_run(model.operation, 1, all, all, all + 1, all + 2);
        return all[0];
    }
    /* Products and sums are the quickest steps. No formula can tell 0 from -0. */
    if (model.operation == ARITHMETIC_NEGATE)
        return builder_arithmetic(builder, ARITHMETIC_MULTIPLY, all[0], -1);
    if (model.operation == ARITHMETIC_SUBTRACT && !value_is_term(all[1]))
        return builder_arithmetic(builder, ARITHMETIC_ADD, all[0], -all[1]);
    if (model.operation == ARITHMETIC_POWER && all[1] == 0.5)
        return builder_step(builder, (TapeStep){ARITHMETIC_SQRT}, all, 1);
    if (model.operation == ARITHMETIC_POWER && is_whole(all[1]) && fabs(all[1]) <= MAX_UNROLLED_POWER)
        return unrolled_power(builder, all[0], all[1]);
    for (int i = 0; number_count > 1; i++) {
        number_count -= !value_is_term(all[i]);
        all[i] = as_term(builder, all[i]);
    }
    return add_node(builder, node);
}

Value builder_arithmetic(TapeBuilder *builder, Arithmetic operation, Value a, Value b) {
    return builder_step(builder, (TapeStep){(uint8_t)operation}, (const Value[]){a, b}, 2);
}

Value builder_select(TapeBuilder *builder, Value condition, Value if_true, Value if_false) {
    if (bits_of_double(if_true) == bits_of_double(if_false))
        return if_true;
    return builder_step(builder, (TapeStep){ARITHMETIC_SELECT}, (const Value[]){condition, if_true, if_false},
                        3);
}

static Value look_up(TapeBuilder *builder, Value place, const Value *numbers, uint32_t count) {
    TapeTable table = {(uint32_t)BUFFER_COUNT(&builder->tables, double), count};
    /* Each channel of a pixel may go through the same curve. */
    if (table.first >= count && memcmp(builder->tables.bytes + (table.first - count) * sizeof(double),
                                       numbers, count * sizeof(double)) == 0)
        table.first -= count;
    else if (table.first + count > MAX_TABLE_LENGTH)
        return fail_size(builder, "262,144 entries in the lists that pixels pick from");
    else
        buffer_append(&builder->tables, numbers, count * sizeof(double));
    if (builder->tables.failed)
        return fail_allocation(builder);
    return builder_step(builder, (TapeStep){TAPE_LOOKUP, .table = table}, &place, 1);
}

Value builder_pick(TapeBuilder *builder, Value place, const Value *options, uint32_t count) {
    uint32_t number_count = 0;
    while (number_count < count && !value_is_term(options[number_count]))
        number_count++;
    if (number_count == count)
        return count ? look_up(builder, place, options, count) : 0;
    place = builder_select(builder, builder_arithmetic(builder, ARITHMETIC_LESS, place, 0),
                           builder_arithmetic(builder, ARITHMETIC_ADD, place, count), place);
    Value result = 0;
    for (uint32_t i = 0; i < count && !builder->failed; i++)
        result = builder_select(builder, builder_arithmetic(builder, ARITHMETIC_EQUAL, place, i), options[i],
                                result);
    return result;
}

/* Depth first and the tallest operand first, so that a long chain holds one value at a time. */
static void order_steps(TapeBuilder *builder, Value term, Node **order, uint32_t *count) {
    Node *node = node_of(builder, term);
    if (node->place || builder->failed)
        return;
    for (int pass = 0; pass < 2 && node->height < MAX_TAPE_STEPS; pass++)
        for (int i = 0; i < node->operand_count; i++)
            if (value_is_term(node->operands[i]) &&
                (pass || height_of(builder, node->operands[i]) + 1 == node->height))
                order_steps(builder, node->operands[i], order, count);
    if (builder->failed || *count == MAX_TAPE_STEPS || node->height >= MAX_TAPE_STEPS) {
        fail_size(builder, "4096 steps a pixel");
        return;
    }
    order[*count] = node;
    node->place = ++*count;
    for (int i = 0; i < node->operand_count; i++)
        if (value_is_term(node->operands[i]))
            node_of(builder, node->operands[i])->last_read = node->place;
}

/* `busy_until` has, for each register, the place of the last step that reads it. */
static void lay_step(TapeBuilder *builder, Node *node, uint32_t *busy_until, Tape *tape) {
    TapeStep *step = &node->step;
    for (int i = 0; i < 3; i++) {
        const Node *operand = value_is_term(node->operands[i]) ? node_of(builder, node->operands[i]) : NULL;
        if (operand)
            step->operands[i] = operand->place + 1 == node->place ? OPERAND_LAST : operand->step.target;
        else
            step->operands[i] = i < node->operand_count ? OPERAND_CONSTANT : OPERAND_NONE;
        if (step->operands[i] == OPERAND_CONSTANT)
            step->constant = node->operands[i];
    }
    while (step->target < MAX_TAPE_REGISTERS && busy_until[step->target] > node->place)
        step->target++;
    if (step->target == MAX_TAPE_REGISTERS) {
        fail_size(builder, "96 values held at once");
        return;
    }
    busy_until[step->target] = node->last_read;
    step->is_kept = node->last_read > node->place + 1;
    tape->register_count = MAX(tape->register_count, step->target + 1U);
    TapeStep *laid = (TapeStep *)(void *)(tape + 1) + (node->place - 1);
    *laid = *step;
    const uint8_t *operands = step->operands;
    if (MIN(operands[0], operands[1]) == OPERAND_LAST && MAX(operands[0], operands[1]) == OPERAND_CONSTANT &&
        laid[-1].stays_finite && !laid[-1].is_kept) {
        laid[-1].is_scaled = step->operation == ARITHMETIC_MULTIPLY;
        laid[-1].is_shifted = step->operation == ARITHMETIC_ADD;
    }
}

Tape *builder_lay_out(TapeBuilder *builder, Tape header, const Value *results, int count,
                      uint8_t *registers) {
    Value *terms = ARENA_NEW(builder->arena, Value, (size_t)count);
    for (int i = 0; terms && i < count; i++)
        terms[i] = as_term(builder, results[i]);
    Node **order = terms ? ARENA_NEW(builder->arena, Node *, node_count(builder)) : NULL;
    for (int i = 0; order && i < count && !builder->failed; i++)
        order_steps(builder, terms[i], order, &header.step_count);
    if (builder->failed)
        return NULL;
    header.table_length = (uint32_t)BUFFER_COUNT(&builder->tables, double);
    Tape *tape = order ? arena_alloc(builder->arena, tape_nbytes(&header)) : NULL;
    if (!tape) {
        fail_allocation(builder);
        return NULL;
    }
    *tape = header;
    for (int i = 0; i < count; i++)
        node_of(builder, terms[i])->last_read = UINT32_MAX;
    uint32_t busy_until[MAX_TAPE_REGISTERS] = {0};
    for (uint32_t i = 0; i < header.step_count && !builder->failed; i++)
        lay_step(builder, order[i], busy_until, tape);
    for (int i = 0; i < count; i++)
        registers[i] = node_of(builder, terms[i])->step.target;
    if (header.table_length)
        memcpy((void *)tape_tables(tape), builder->tables.bytes, builder->tables.size);
    return builder->failed ? NULL : tape;
}

const Tape *builder_finish(TapeBuilder *builder, Tape header, const Value *results) {
    Tape *tape = builder_lay_out(builder, header, results, header.result_count, header.results);
    if (tape)
        memcpy(tape->results, header.results, sizeof header.results);
    return tape;
}

void builder_free(TapeBuilder *builder) {
    key_table_free(&builder->nodes);
    buffer_free(&builder->tables);
}
