#include "pipeline/item/mask_routes.h"

#include "ops/core/route.h"

#include <math.h>

/* Looking for what could hide an object is quadratic, so it stops here and the rest are all counted. */
enum { MAX_COMPARED_BOXES = 64 };

/* The scene's links form trees whose roots are the masks' ends. A link is a filter on the way there. */
typedef struct {
    uint32_t op;
    uint32_t next; /* 1 + a link's place, or 0 at the end */
} Link;

/* An op's first links, one for each of its routes. */
typedef struct {
    uint32_t count;
    uint32_t links[MAX_ROUTES];
} LinkSet;

static const Link *link_at(const Scene *scene, uint32_t link) {
    return link ? BUFFER_ITEMS(&scene->links, Link) + link - 1 : NULL;
}

static LinkSet *link_set(const Scene *scene, uint32_t op) {
    return BUFFER_ITEMS(&scene->link_sets, LinkSet) + scene->ops[op].link_set - 1;
}

static bool moves_points(const Scene *scene, const Job *job, uint32_t op) {
    return job->ops[op].spec->map_point && scene->ops[op].mark_count;
}

static bool add_link(LinkSet *set, uint32_t link) {
    for (uint32_t i = 0; i < set->count; i++)
        if (set->links[i] == link)
            return true;
    if (set->count == MAX_ROUTES)
        return false;
    set->links[set->count++] = link;
    return true;
}

static bool link_ops(Scene *scene, const Job *job, const Mask *mask, Error *error) {
    for (uint32_t i = 0; i < mask->ops.count; i++) {
        buffer_append(&scene->link_sets, &(LinkSet){i + 1 == mask->ops.count}, sizeof(LinkSet));
        scene->ops[mask->ops.items[i]].link_set = (uint32_t)BUFFER_COUNT(&scene->link_sets, LinkSet);
    }
    for (uint32_t i = mask->ops.count; !scene->link_sets.failed && i-- > 0;) {
        uint32_t place = mask->ops.items[i];
        const Op *op = &job->ops[place];
        for (uint32_t route = 0; route < link_set(scene, place)->count; route++) {
            uint32_t link = link_set(scene, place)->links[route];
            if (moves_points(scene, job, place)) {
                buffer_append(&scene->links, &(Link){place, link}, sizeof(Link));
                link = (uint32_t)BUFFER_COUNT(&scene->links, Link);
            }
            /* A filter that `when` has turned off shows only its first input. */
            for (uint32_t k = 0; k < op_direct_count(op) && (!k || scene->ops[place].mark_count); k++)
                if (!add_link(link_set(scene, op->inputs[k]), link))
                    return fail_at(error, op->at,
                                   "labels can follow an image into %d moved copies, and this one has more",
                                   MAX_ROUTES);
        }
    }
    return !(scene->link_sets.failed || scene->links.failed) || fail_memory(error);
}

/* Links run towards the mask's end and a route's steps away from it, so it is filled in backwards. */
static void put_route(Scene *scene, const Job *job, uint32_t first_link, RouteList *list) {
    Route route = {0, 1};
    for (const Link *link = link_at(scene, first_link); link; link = link_at(scene, link->next)) {
        route.step_count++;
        route.word_count += 1 + scene_note(scene, scene->ops[link->op].first_mark)->args_words;
        list->keeps_axes = list->keeps_axes && op_is(job->ops[link->op].spec, OP_KEEPS_AXES);
    }
    uint64_t *words = buffer_extend(&scene->routes, (size_t)route.word_count * 8);
    if (!words)
        return;
    memcpy(words, &route, sizeof route);
    words += route.word_count;
    for (const Link *link = link_at(scene, first_link); link; link = link_at(scene, link->next)) {
        uint32_t mark = scene->ops[link->op].first_mark;
        RouteStep step = {scene_mark(scene, mark)->kernel, 1 + scene_note(scene, mark)->args_words};
        words -= step.word_count;
        memcpy(words, &step, sizeof step);
        memcpy(words + 1, scene_args(scene) + scene_mark(scene, mark)->args,
               (size_t)(step.word_count - 1) * 8);
    }
}

static void put_routes(Scene *scene, const Job *job, uint32_t op) {
    const LinkSet *set = link_set(scene, op);
    RouteList list = {set->count, true};
    size_t start = scene->routes.size;
    buffer_extend(&scene->routes, sizeof list);
    for (uint32_t i = 0; i < set->count; i++)
        put_route(scene, job, set->links[i], &list);
    if (scene->routes.failed)
        return;
    memcpy(scene->routes.bytes + start, &list, sizeof list);
    scene->ops[op].routes_start = start;
    scene->ops[op].routes_nbytes = scene->routes.size - start;
}

/* What is painted later, as far as it is known. */
typedef struct {
    Box boxes[MAX_COMPARED_BOXES];
    uint32_t count;
    bool anywhere;
} Later;

/* Returns whether any mark is to be counted. */
static bool pick_marks(const Scene *scene, const SceneOp *op, Later *later) {
    Mark *marks = BUFFER_ITEMS(&scene->marks, Mark) + op->first_mark;
    bool any = false;
    for (uint32_t end = op->mark_count, first = end; end > 0; end = first) {
        uint32_t number = marks[end - 1].color[0];
        bool is_object = number <= op->instances;
        Box box = EMPTY_BOX;
        do {
            if (!box_is_empty(marks[--first].bounds))
                box = box_union(box, marks[first].bounds);
        } while (is_object && first > 0 && marks[first - 1].color[0] == number);
        bool may_hide = later->anywhere;
        for (uint32_t i = 0; !may_hide && i < later->count; i++)
            may_hide = !box_is_empty(box_overlap(box, later->boxes[i]));
        for (uint32_t i = first; is_object && may_hide && i < end; i++)
            marks[i].flags |= MARK_COUNTED;
        any = any || (is_object && may_hide);
        if (later->count == MAX_COMPARED_BOXES)
            later->anywhere = true;
        else
            later->boxes[later->count++] = box;
    }
    return any;
}

bool mask_prepare_tally(Scene *scene, const Job *job, const Mask *mask, Error *error) {
    if (scene->ops[mask->ops.items[0]].link_set)
        return true;
    if (!link_ops(scene, job, mask, error))
        return false;
    Later later = {0};
    for (uint32_t i = mask->ops.count; i-- > 0;) {
        uint32_t place = mask->ops.items[i];
        const Op *op = &job->ops[place];
        if (op_direct_count(op) > 1 || (later.count && moves_points(scene, job, place)))
            later.anywhere = true;
        if (op_is(op->spec, OP_DRAWS_SHAPES) && link_set(scene, place)->count &&
            pick_marks(scene, &scene->ops[place], &later))
            put_routes(scene, job, place);
    }
    return !scene->routes.failed || fail_memory(error);
}

static bool is_on(Format image, Point point) {
    return point.x >= -0.5 && point.x <= image.width - 0.5 && point.y >= -0.5 &&
           point.y <= image.height - 0.5;
}

bool mask_map_point(const Scene *scene, const Job *job, uint32_t op, Point *point) {
    const LinkSet *set = link_set(scene, op);
    bool inside = set->count && is_on(scene->ops[op].format, *point);
    for (const Link *link = link_at(scene, set->links[0]); link; link = link_at(scene, link->next)) {
        const SceneOp *filter = &scene->ops[link->op];
        *point = job->ops[link->op].spec->map_point(
            scene_args(scene) + scene_mark(scene, filter->first_mark)->args, *point);
        inside = inside && is_on(filter->format, *point);
    }
    if (!isfinite(point->x) || !isfinite(point->y))
        *point = (Point){-1, -1};
    return inside;
}
