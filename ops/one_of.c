#include "ops/one_of.h"

#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {
    [ONE_OF_WEIGHTS] = {"weights", FIELD_NUMBERS, "How often each op is picked; all alike by default.",
                        ANY_LENGTH},
    [ONE_OF_PICK] = {"pick", FIELD_NUMBER, "Where the pick falls along the weights laid end to end.",
                     .min = 0, .max = 1, .fallback = "uniform(0, 1)"},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *weights = &context->fields[ONE_OF_WEIGHTS];
    uint32_t count = context->end_member;
    double pick = context->fields[ONE_OF_PICK].number;
    uint32_t chosen = pick_evenly(pick, count);
    if (weights->given && weights->count != count)
        return op_fail(context, ONE_OF_WEIGHTS, "there are %u weights for %u ops; give one for each",
                       weights->count, count);
    double total = 0;
    for (uint32_t i = 0; weights->given && i < count; i++)
        total += weights->numbers[i];
    if (weights->given && total == 0)
        return op_fail(context, ONE_OF_WEIGHTS, "the weights are all 0, so no op can be picked");
    double before = 0;
    for (uint32_t i = 0; weights->given && i < count && before <= pick * total; i++) {
        chosen = weights->numbers[i] > 0 ? i : chosen;
        before += weights->numbers[i];
    }
    context->first_member = chosen;
    context->end_member = chosen + 1;
    return true;
}

const OpSpec one_of_op = {
    .name = "one-of",
    .role = OP_GROUP,
    .help = "A group that paints one of its ops per repetition.",
    .example = "{op: one-of, size: [320, 200], repeat: 12, let: {spot: [randrange(320), randrange(200)]}, "
               "avoid: {overlap: 0}, ops: [{op: rect, center: spot, extent: 30, color: teal}, "
               "{op: ellipse, center: spot, radius: 15, color: gold}]}",
    .fields = FIELDS,
    .prepare = prepare,
};
