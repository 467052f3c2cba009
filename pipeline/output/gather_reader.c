/* Reads only files whose digest has been checked, so a fault here is the file system's. */
#include "pipeline/output/gathered.h"

#include <errno.h>

static bool check_streams(const GatherReader *reader, Error *error) {
    for (int i = 0; i < reader->stream_count; i++) {
        StreamState state = reader->streams[i].state;
        errno = state == STREAM_NO_MEMORY ? ENOMEM : reader->streams[i].code;
        if (state == STREAM_UNREADABLE || state == STREAM_NO_MEMORY)
            return fail_system(error, "cannot read %s", reader->path);
        if (state != STREAM_FINE)
            return fail(error, ERROR_SYSTEM, "%s changed as it was read", reader->path);
    }
    return !(reader->entry.failed || reader->opening.failed || reader->annotation.failed) ||
           fail_memory(error);
}

static void append_line(ByteStream *stream, Buffer *text) {
    for (bool ended = false; !ended && stream_peek(stream) >= 0;) {
        size_t nbytes = first_line_nbytes(stream->next, (size_t)(stream->end - stream->next));
        buffer_append(text, stream->next, nbytes);
        stream->next += nbytes;
        ended = stream->next[-1] == '\n';
    }
}

/* Of the first key of a line. */
static uint64_t first_number(Buffer *line) {
    const char *colon = strchr(buffer_text(line), ':');
    uint64_t number = 0;
    return colon && parse_whole(colon + 1 + (colon[1] == ' '), &number) ? number : NO_ENTRY;
}

/* Without its comma. Empty at the end of the list. */
static void read_list_line(ByteStream *stream, Buffer *line) {
    buffer_clear(line);
    if (stream_peek(stream) == '{')
        append_line(stream, line);
    if (line->size > 1 && line->bytes[line->size - 2] == ',')
        line->bytes[--line->size - 1] = '\n';
}

static void read_image_and_annotations(GatherReader *reader) {
    read_list_line(&reader->streams[0], &reader->entry);
    uint64_t id = first_number(&reader->entry);
    reader->index = id == NO_ENTRY ? NO_ENTRY : id - 1;
    for (; id != NO_ENTRY && first_number(&reader->annotation) == id;
         read_list_line(&reader->streams[1], &reader->annotation))
        buffer_append(&reader->entry, reader->annotation.bytes, reader->annotation.size);
}

static void read_frame(GatherReader *reader) {
    ByteStream *stream = &reader->streams[0];
    reader->index = stream_peek(stream) < 0 ? NO_ENTRY : 0;
    if (reader->index == NO_ENTRY)
        return;
    size_t nbytes = format_spec(reader->kind)->stored_frame_nbytes(buffer_text(&reader->opening));
    buffer_append(&reader->entry, reader->opening.bytes, reader->opening.size);
    uint8_t *frame = buffer_extend(&reader->entry, nbytes);
    if (frame && (!nbytes || !stream_read(stream, frame, nbytes)) && stream->state == STREAM_FINE)
        stream->state = STREAM_CUT_OFF;
}

bool gather_reader_next(GatherReader *reader, Error *error) {
    buffer_clear(&reader->entry);
    switch (format_spec(reader->kind)->gather_style) {
    case GATHER_FRAMES:
        read_frame(reader);
        break;
    case GATHER_COCO:
        read_image_and_annotations(reader);
        break;
    default:
        append_line(&reader->streams[0], &reader->entry);
        reader->index = first_number(&reader->entry);
    }
    return check_streams(reader, error);
}

static void find_annotations(GatherReader *reader) {
    reader->opening.size -= MIN(reader->opening.size, strlen(COCO_IMAGES "\n"));
    do
        read_list_line(&reader->streams[1], &reader->annotation);
    while (reader->annotation.size);
    append_line(&reader->streams[1], &reader->annotation);
    read_list_line(&reader->streams[1], &reader->annotation);
}

bool gather_reader_open(GatherReader *reader, int parent, const char *name, const char *path, FileKind kind,
                        Error *error) {
    GatherStyle style = format_spec(kind)->gather_style;
    *reader = (GatherReader){.index = NO_ENTRY, .path = path, .kind = kind};
    for (; reader->stream_count < (style == GATHER_COCO ? 2 : 1); reader->stream_count++) {
        int file = open_plain_file(parent, name);
        if (file < 0)
            return fail_system(error, "cannot read %s", path);
        stream_open_file(&reader->streams[reader->stream_count], file, UINT64_MAX);
    }
    if (style != GATHER_LINES)
        append_line(&reader->streams[0], &reader->opening);
    if (style == GATHER_COCO)
        find_annotations(reader);
    return check_streams(reader, error) && gather_reader_next(reader, error);
}

void gather_reader_close(GatherReader *reader) {
    for (int i = 0; i < reader->stream_count; i++)
        stream_close(&reader->streams[i]);
    buffer_free(&reader->entry);
    buffer_free(&reader->opening);
    buffer_free(&reader->annotation);
    *reader = (GatherReader){.index = NO_ENTRY};
}
