#include "pipeline/job/mask_graph.h"

#include <stdlib.h>

/* Starts a mask, as large as the image that it mirrors, and has no marks. */
static const FieldSpec NO_FIELDS[] = {{0}};
static const OpSpec BLANK_MASK = {.name = "blank", .role = OP_PATTERN, .fields = NO_FIELDS};

typedef struct {
    Loader *loader;
    Mask *mask;          /* NULL for one of instances */
    uint32_t *stand_ins; /* by op: its own mirror, or else its input's */
    uint32_t earlier_shapes;
    uint32_t *known; /* by op: 1 + its latest mirror that this mask may share, or 0 */
} Mirroring;

static bool changes_mask(const Mirroring *mirroring, const Op *op) {
    bool inputs_agree = op_direct_count(op) > 1;
    for (uint32_t i = 1; i < op_direct_count(op); i++)
        inputs_agree =
            inputs_agree && mirroring->stand_ins[op->inputs[i]] == mirroring->stand_ins[op->inputs[0]];
    return op_is(op->spec, OP_DRAWS_SHAPES) ||
           (op_is(op->spec, OP_MOVES_PIXELS) && !(mirroring->mask && inputs_agree));
}

/* Masks along a chain share their beginnings, or a thousand of them would be half a million ops. */
static uint32_t find_or_add(const Mirroring *mirroring, Op op) {
    Loader *loader = mirroring->loader;
    uint32_t known = mirroring->known[op.mirrors];
    const Op *twin = known ? loader_op(loader, known - 1) : NULL;
    if (twin && twin->spec == op.spec && twin->earlier_shapes == op.earlier_shapes &&
        memcmp(twin->inputs, op.inputs, op.input_count * sizeof *op.inputs) == 0)
        return known - 1;
    op.title = loader_format(loader, "%s, %s", op.title, mirroring->mask ? "objects" : "instances");
    return add_op(loader, op, op.mask != NULL);
}

static uint32_t add_mirror(Mirroring *mirroring, uint32_t place) {
    Loader *loader = mirroring->loader;
    Op op = *loader_op(loader, place);
    bool is_shape = op_is(op.spec, OP_DRAWS_SHAPES);
    bool is_blank = !changes_mask(mirroring, &op);
    if (is_blank && op_direct_count(&op))
        return mirroring->stand_ins[op.inputs[0]];
    for (uint32_t i = 0; i < op_direct_count(&op); i++)
        op.inputs[i] = mirroring->stand_ins[op.inputs[i]];
    if (is_blank) {
        op.spec = &BLANK_MASK;
        op.input_count = op.side_count = 0;
        op.common[COMMON_BLOCK].expr = NULL;
    }
    loader_op(loader, place)->is_mirrored = true;
    op.hidden = true;
    op.labelled = false;
    op.mirrors = place;
    op.mask = mirroring->mask;
    op.earlier_shapes = is_shape || op.mask ? mirroring->earlier_shapes : NO_OP;
    if (op.earlier_shapes != NO_OP)
        uses_merge(&op.uses, &loader_op(loader, op.earlier_shapes)->uses);
    uint32_t mirror = find_or_add(mirroring, op);
    if (is_shape)
        mirroring->earlier_shapes = mirror;
    if (op.mask)
        mirroring->mask->ops.items[mirroring->mask->ops.count++] = mirror;
    return mirror;
}

static uint32_t add_mask(Loader *loader, OpList upstream, Mask *mask, bool shares) {
    uint32_t op_count = (uint32_t)BUFFER_COUNT(&loader->ops, Op);
    Mirroring mirroring = {loader, mask, calloc(op_count, 2 * sizeof(uint32_t)), NO_OP};
    uint32_t last = NO_OP;
    if (!mirroring.stand_ins)
        loader_out_of_memory(loader);
    else
        mirroring.known = mirroring.stand_ins + op_count;
    for (uint32_t place = 0; shares && mirroring.known && place < op_count; place++) {
        const Op *op = loader_op(loader, place);
        if (op->mirrors != NO_OP && !op->mask == !mask)
            mirroring.known[op->mirrors] = place + 1;
    }
    for (uint32_t i = 0; mirroring.known && i < upstream.count; i++) {
        Op *op = loader_op(loader, upstream.items[i]);
        op->needed = true;
        op->has_objects = op->has_objects || mask;
        last = mirroring.stand_ins[upstream.items[i]] = add_mirror(&mirroring, upstream.items[i]);
    }
    free(mirroring.stand_ins);
    return last;
}

uint32_t add_instance_mask(Loader *loader, OpList upstream) {
    return add_mask(loader, upstream, NULL, true);
}

const Mask *find_object_mask(Loader *loader, OpList upstream, bool is_counted) {
    if (!upstream.count)
        return NULL;
    uint32_t image = upstream.items[upstream.count - 1];
    if (loader_op(loader, image)->own_mask)
        return loader_op(loader, image)->own_mask;
    Mask *mask = loader_alloc(loader, 1, sizeof *mask);
    if (mask)
        mask->ops.items = loader_alloc(loader, upstream.count, sizeof(uint32_t));
    if (!mask || !mask->ops.items || add_mask(loader, upstream, mask, !is_counted) == NO_OP)
        return NULL;
    bool shares = false;
    for (uint32_t i = 0; i < mask->ops.count; i++)
        shares = shares || loader_op(loader, mask->ops.items[i])->mask != mask;
    loader_op(loader, image)->own_mask = shares ? NULL : mask;
    return mask;
}

uint32_t add_renumbering(Loader *loader, const Mask *mask, Renumbering renumbers) {
    const Op *last = loader_op(loader, mask_end(mask));
    Op op = {.spec = &renumber_op,
             .kind = op_kind_of(&renumber_op),
             .title = loader_format(loader, "%s, renumbered", last->title),
             .at = last->at,
             .inputs = {mask_end(mask)},
             .input_count = 1,
             .hidden = true,
             .mirrors = NO_OP,
             .earlier_shapes = NO_OP,
             .own_mask = mask,
             .renumbers = renumbers};
    return add_op(loader, op, renumbers);
}
