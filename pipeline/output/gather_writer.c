#include "pipeline/output/gathered.h"

static GatherStyle style_of(const GatherWriter *writer) {
    return format_spec(writer->container.file.kind)->gather_style;
}

static bool put_text(Writer out, const char *text, Error *error) {
    return writer_put(out, text, strlen(text), error);
}

bool gather_writer_start(GatherWriter *writer, Folder *folder, const char *path, FileFormat format,
                         const char *opening, Pool *pool, Error *error) {
    Writer out = container_plain_writer(&writer->container);
    writer->entry_count = 0;
    writer->annotations.folder = folder;
    spool_clear(&writer->annotations);
    buffer_clear(&writer->header);
    return out_file_start(&writer->file, folder, path, error) &&
           container_start(&writer->container, format, out_file_writer(&writer->file), pool, error) &&
           (style_of(writer) != GATHER_COCO ||
            (put_text(out, opening, error) && put_text(out, COCO_IMAGES, error)));
}

static bool put_frame(GatherWriter *writer, const uint8_t *entry, size_t nbytes, Error *error) {
    size_t header_nbytes = first_line_nbytes(entry, nbytes);
    Buffer *header = &writer->header;
    if (!writer->entry_count)
        return writer_put(writer_to_buffer(header), entry, header_nbytes, error) &&
               container_put_plain(&writer->container, entry, nbytes, error);
    return check_frame_header(header, entry, header_nbytes, writer->file.path, error) &&
           container_put_plain(&writer->container, entry + header_nbytes, nbytes - header_nbytes, error);
}

static bool put_in_list(Writer list, bool is_first, const uint8_t *line, size_t nbytes, Error *error) {
    return put_text(list, is_first ? "\n" : ",\n", error) && writer_put(list, line, nbytes - 1, error);
}

static bool put_image_and_annotations(GatherWriter *writer, const uint8_t *entry, size_t nbytes,
                                      Error *error) {
    size_t at = first_line_nbytes(entry, nbytes);
    bool ok = put_in_list(container_plain_writer(&writer->container), !writer->entry_count, entry, at, error);
    for (size_t line_nbytes; ok && at < nbytes; at += line_nbytes) {
        line_nbytes = first_line_nbytes(entry + at, nbytes - at);
        ok = put_in_list(spool_writer(&writer->annotations), !spool_nbytes(&writer->annotations), entry + at,
                         line_nbytes, error);
    }
    return ok;
}

bool gather_writer_put(GatherWriter *writer, const uint8_t *entry, size_t nbytes, Error *error) {
    bool ok = false;
    switch (style_of(writer)) {
    case GATHER_FRAMES:
        ok = put_frame(writer, entry, nbytes, error);
        break;
    case GATHER_COCO:
        ok = put_image_and_annotations(writer, entry, nbytes, error);
        break;
    default:
        ok = container_put_plain(&writer->container, entry, nbytes, error);
    }
    writer->entry_count += ok;
    return ok;
}

bool gather_writer_finish(GatherWriter *writer, Error *error) {
    Writer out = container_plain_writer(&writer->container);
    return (style_of(writer) != GATHER_COCO ||
            (put_text(out, COCO_ANNOTATIONS, error) && spool_drain(&writer->annotations, out, error) &&
             put_text(out, COCO_CLOSING, error))) &&
           container_finish(&writer->container, error);
}

void gather_writer_free(GatherWriter *writer) {
    out_file_free(&writer->file);
    container_free(&writer->container);
    buffer_free(&writer->header);
    spool_free(&writer->annotations);
}
