#include "pipeline/inspect/diff_map.h"

enum { DIMMED_WHITE = 85, MOST_GREEN = 192, NO_FILTER = 0 };

bool diff_map_start(DiffMap *map, int32_t width, int32_t height, Error *error) {
    FileFormat file = {.kind = FILE_PNG, .zlib_level = 1};
    Format format = format_make(width, height, IMAGE_RGB, 255);
    Raster raster;
    buffer_clear(&map->png);
    return raster_for_file(file, format, NOWHERE, &raster, error) &&
           container_start(&map->container, file, writer_to_buffer(&map->png), map->pool, error) &&
           container_put_header(&map->container, format, &raster, error);
}

/* The picture in dim gray; blue within the tolerance; and past it, red that turns yellow as the gap grows. */
void diff_map_put(DiffMap *map, Color look, int32_t gap, int32_t tolerance, int32_t maxval) {
    uint8_t gray = (uint8_t)rescale_sample(color_luma(look), (uint32_t)maxval, DIMMED_WHITE);
    uint8_t pixel[] = {gray, gray, gap ? 255 : gray};
    if (gap > tolerance) {
        pixel[0] = 255;
        pixel[1] = (uint8_t)rescale_sample(gap, (uint32_t)maxval, MOST_GREEN);
        pixel[2] = 0;
    }
    buffer_append(&map->row, pixel, sizeof pixel);
}

bool diff_map_end_row(DiffMap *map, Error *error) {
    return container_put_plain(&map->container, &(uint8_t){NO_FILTER}, 1, error) &&
           writer_put_buffer(container_plain_writer(&map->container), &map->row, error);
}

bool diff_map_finish(DiffMap *map, Error *error) {
    return container_finish(&map->container, error);
}

void diff_map_free(DiffMap *map) {
    buffer_free(&map->png);
    buffer_free(&map->row);
    container_free(&map->container);
}
