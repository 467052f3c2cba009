#include "pipeline/renderer/one_file.h"

static bool write_deflated(void *container, const void *bytes, size_t nbytes, Error *error) {
    return container_put_deflated(container, bytes, nbytes, error);
}

bool rendered_put(const Rendered *rendered, Container *container, Error *error) {
    if (!rendered_chunk(rendered)->raster.deflates)
        return rendered_read(rendered, container_plain_writer(container), error);
    return container_begin_piece(container, rendered_piece(rendered), error) &&
           rendered_read(rendered, (Writer){write_deflated, container}, error) &&
           container_end_piece(container, error);
}

static bool put_all(void *container, Rendered *rendered, Error *error) {
    for (; rendered->turn < rendered->batch.chunk_count; rendered->turn++)
        if (!rendered_put(rendered, container, error))
            return false;
    return true;
}

bool render_one_file(const Item *item, Pool *pool, Writer out, Error *error) {
    Format format = item_sink_format(item, 0);
    Container container = {0};
    Renderer *renderer = renderer_open(&(RendererSetup){{BACKEND_CPU}, item, 1, .pool = pool}, error);
    Slice whole = {item, &(Rows){0, format.height}};
    bool ok = renderer && container_start(&container, item->outputs[0].file, out, pool, error) &&
              container_put_header(&container, format, &item->outputs[0].raster, error) &&
              renderer_run(renderer, &(Request){&whole, 1, put_all, &container}, error) &&
              container_finish(&container, error);
    container_free(&container);
    renderer_close(renderer);
    return ok;
}
