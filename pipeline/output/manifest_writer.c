#include "pipeline/output/manifest_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

bool manifest_writer_start(ManifestWriter *writer, Folder *folder, const ManifestHeader *header,
                           Error *error) {
    Buffer *text = &writer->text;
    writer->has_sums = !header->shard.count;
    buffer_printf(text, "{\"format\": %d, \"job\": \"", MANIFEST_FORMAT);
    buffer_put_hex(text, header->job.bytes, sizeof header->job.bytes);
    buffer_printf(text, "\", \"encoder\": %" PRIu64 ", \"items\": %" PRIu64, header->encoder,
                  header->item_count);
    if (header->shard.count)
        buffer_printf(text,
                      ", \"shard\": %" PRIu64 ", \"shards\": %" PRIu64 ", \"failed\": %" PRIu64
                      ", \"has_end\": true",
                      header->shard.number, header->shard.count, header->failed_count);
    buffer_puts(text, "}\n");
    return out_file_start(&writer->manifest, folder, MANIFEST_NAME, error) &&
           (!writer->has_sums || out_file_start(&writer->sums, folder, SUMS_NAME, error)) &&
           writer_put_buffer(out_file_writer(&writer->manifest), text, error);
}

static void put_count(Buffer *text, const char *key, uint64_t count) {
    buffer_puts(text, key);
    buffer_put_whole(text, (int64_t)count, 0, ' ');
}

static void put_recipe(Buffer *text, const char *key, uint64_t recipe) {
    buffer_puts(text, key);
    for (int shift = 56; shift >= 0; shift -= 8)
        buffer_put_hex(text, &(uint8_t){(uint8_t)(recipe >> shift)}, 1);
    buffer_putc(text, '"');
}

static void put_entry(Buffer *text, const ManifestEntry *entry) {
    static const char *const COUNT_KEYS[] = {[ENTRY_ARCHIVE] = ", \"items\": ",
                                             [ENTRY_LINES] = ", \"lines\": ",
                                             [ENTRY_GATHERED] = ", \"gathered\": "};
    buffer_puts(text, "{\"path\": ");
    buffer_put_json_string(text, entry->path);
    put_count(text, ", \"bytes\": ", entry->nbytes);
    buffer_puts(text, ", \"sha256\": \"");
    buffer_put_hex(text, entry->sha256.bytes, sizeof entry->sha256.bytes);
    put_count(text, "\", \"index\": ", entry->index);
    if (entry->kind != ENTRY_FILE)
        put_count(text, COUNT_KEYS[entry->kind], entry->count);
    buffer_puts(text, ", \"params\": ");
    buffer_puts(text, entry->params ? entry->params : "{}");
    put_recipe(text, ", \"recipe\": \"", entry->recipe);
    if (entry->into) {
        buffer_puts(text, ", \"into\": ");
        buffer_put_json_string(text, entry->into);
        put_recipe(text, ", \"into_recipe\": \"", entry->into_recipe);
        if (entry->into_sum)
            put_recipe(text, ", \"into_sum\": \"", entry->into_sum);
        put_count(text, ", \"level\": ", entry->zlib_level);
        buffer_puts(text, entry->partial ? ", \"partial\": true" : "");
    }
    buffer_putc(text, '}');
}

void put_sums_line(Buffer *text, const ManifestEntry *entry) {
    buffer_put_hex(text, entry->sha256.bytes, sizeof entry->sha256.bytes);
    buffer_puts(text, "  ");
    buffer_puts(text, entry->path);
    buffer_putc(text, '\n');
}

bool manifest_writer_add(ManifestWriter *writer, const ManifestEntry *entry, const char *line, Error *error) {
    Buffer *text = &writer->text;
    if (line)
        buffer_puts(text, line);
    else
        put_entry(text, entry);
    buffer_putc(text, '\n');
    if (!writer_put_buffer(out_file_writer(&writer->manifest), text, error))
        return false;
    if (!writer->has_sums)
        return true;
    put_sums_line(text, entry);
    return writer_put_buffer(out_file_writer(&writer->sums), text, error);
}

static bool put_part_end(ManifestWriter *writer, Error *error) {
    Digest digest = out_file_digest_so_far(&writer->manifest);
    buffer_puts(&writer->text, PART_END_OPENING);
    buffer_put_hex(&writer->text, digest.bytes, sizeof digest.bytes);
    buffer_puts(&writer->text, PART_END_CLOSING);
    return writer_put_buffer(out_file_writer(&writer->manifest), &writer->text, error);
}

bool manifest_writer_close(ManifestWriter *writer, Error *error) {
    return (writer->has_sums || put_part_end(writer, error)) && out_file_close(&writer->manifest, error) &&
           (!writer->has_sums || out_file_close(&writer->sums, error));
}

bool manifest_writer_install(ManifestWriter *writer, Error *error) {
    const Folder *folder = writer->manifest.folder;
    int parent = writer->has_sums ? folder->root : folder->state;
    return (!writer->has_sums || out_file_move(&writer->sums, parent, SUMS_NAME, error)) &&
           out_file_move(&writer->manifest, parent,
                         writer->has_sums ? MANIFEST_NAME : part_name(folder->shard).text, error) &&
           (fsync(parent) == 0 || errno == EINVAL ||
            fail_system(error, "cannot sync %s to disk", folder->path));
}

void manifest_writer_free(ManifestWriter *writer) {
    out_file_free(&writer->manifest);
    out_file_free(&writer->sums);
    buffer_free(&writer->text);
}

bool manifest_retire(const Folder *folder, Error *error) {
    if ((unlinkat(folder->root, SUMS_NAME, 0) != 0 && errno != ENOENT) ||
        (renameat(folder->root, MANIFEST_NAME, folder->state, RETIRED_NAME) != 0 && errno != ENOENT))
        return fail_system(error, "cannot replace " MANIFEST_NAME " and " SUMS_NAME " in %s", folder->path);
    return folder_sync(folder, error);
}
