#include "pipeline/run/memory_need.h"

/* The program itself takes more than this. */
#define UNNOTICED_NBYTES MIB(4)
#define MAX_TRIED_SCENE_NBYTES MIB(64)
enum { MAX_TRIED_ITEMS = 17 };

typedef struct {
    size_t scene_nbytes, image_nbytes, frame_nbytes;
} Need;

static size_t total_nbytes(Need need) {
    return need.scene_nbytes + need.image_nbytes + need.frame_nbytes;
}

static void raise_need(Need *need, Renderer *renderer, const Item *item) {
    Footprint footprint;
    Error ignored;
    /* The sample's scene stays for the whole run, but shares its inputs. */
    const Scene *kept = &renderer_setup(renderer)->sample->scene;
    size_t scenes = scene_nbytes(&item->scene) + scene_nbytes(kept) - kept->files.held_nbytes;
    if (!renderer_measure(renderer, item, &footprint, &ignored))
        return;
    Need own = {scenes, footprint.nbytes, (size_t)estimate_item(item).frame_nbytes};
    if (total_nbytes(own) > total_nbytes(*need))
        *need = own;
}

static Need find_need(Renderer *renderer, const Selection *selection, uint64_t turn_count) {
    const Item *sample = renderer_setup(renderer)->sample;
    Need need = {0};
    Item item = {0};
    Error ignored;
    raise_need(&need, renderer, sample);
    size_t tried_nbytes = 0;
    for (uint64_t turn = turn_count; turn-- > 1 && tried_nbytes < MAX_TRIED_SCENE_NBYTES;) {
        uint64_t index = selection_item(selection, turn * (selection->item_count - 1) / (turn_count - 1));
        if (!item_load(&item, sample->job, index, &ignored) || !item_prepare(&item, NULL, &ignored))
            continue;
        raise_need(&need, renderer, &item);
        tried_nbytes += scene_nbytes(&item.scene);
    }
    item_free(&item);
    return need;
}

void warn_of_memory_need(const RendererSetup *setup, const Selection *selection) {
    const RendererOptions *options = &setup->options;
    ItemCost cost = estimate_item(setup->sample);
    size_t ceiling = size_run(options, &cost, 1, false, SIZE_MAX).ceiling;
    if (!selection->item_count || (!options->memory && cost.cpu_nbytes + cost.frame_nbytes < (double)ceiling))
        return;
    Error ignored;
    RendererSetup measuring = {
        {BACKEND_CPU, .threads = 1, .memory = options->memory, .no_fuse = options->no_fuse},
        setup->sample,
        1};
    Renderer *renderer = renderer_open(&measuring, &ignored);
    Need need =
        renderer ? find_need(renderer, selection, MIN(selection->item_count, MAX_TRIED_ITEMS)) : (Need){0};
    renderer_close(renderer);
    size_t nbytes = total_nbytes(need);
    if (nbytes <= ceiling + UNNOTICED_NBYTES)
        return;
    report(setup->reporter, SEVERITY_WARNING, NOWHERE, "this job needs about %s of memory%s, since %s",
           size_text((double)nbytes).text, options->memory ? ", which is more than --memory" : "",
           need.frame_nbytes > MAX(need.scene_nbytes, need.image_nbytes) ? "a frame of video is held whole"
           : need.scene_nbytes > need.image_nbytes
               ? "an item's shapes, labels and inputs are held whole"
               : "even the thinnest band of an image depends on that much");
}
