#include "pipeline/output/tar.h"

#include "pipeline/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_NBYTES = 512 };
#define MAX_OCTAL_SIZE UINT64_C(077777777777)

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version[2], rest[247];
} Header;

static const uint8_t ZEROS[2 * BLOCK_NBYTES];

static void put_octal(char *field, size_t digit_count, uint64_t value) {
    for (; digit_count > 0; value >>= 3)
        field[--digit_count] = (char)('0' + (value & 7));
}

static bool put_header(Writer out, const char *path, uint64_t nbytes, char type, Error *error) {
    Header header = {.mode = "0000644",
                     .owner = "0000000",
                     .group = "0000000",
                     .time = "00000000000",
                     .type = type,
                     .magic = "ustar",
                     .version = {'0', '0'}};
    memcpy(header.name, path, MIN(strlen(path), sizeof header.name));
    put_octal(header.size, 11, nbytes > MAX_OCTAL_SIZE ? 0 : nbytes);
    memset(header.checksum, ' ', sizeof header.checksum);
    uint32_t sum = 0;
    for (size_t i = 0; i < round_up(offsetof(Header, rest), 16); i++)
        sum += ((const uint8_t *)&header)[i];
    put_octal(header.checksum, 6, sum);
    header.checksum[6] = 0;
    return writer_put(out, &header, sizeof header, error);
}

/* A record starts with its own length, digits included. */
static void put_pax_record(Buffer *records, const char *key, const char *value) {
    size_t bare = strlen(key) + strlen(value) + strlen(" =\n");
    size_t length = bare + 1;
    while (length < bare + (size_t)snprintf(NULL, 0, "%zu", length))
        length++;
    buffer_printf(records, "%zu %s=%s\n", length, key, value);
}

bool tar_begin_member(Writer out, const char *path, uint64_t nbytes, Error *error) {
    Buffer records = {0};
    if (strlen(path) > sizeof((Header *)0)->name)
        put_pax_record(&records, "path", path);
    if (nbytes > MAX_OCTAL_SIZE) {
        char size[24];
        snprintf(size, sizeof size, "%" PRIu64, nbytes);
        put_pax_record(&records, "size", size);
    }
    size_t records_nbytes = records.size;
    bool ok = (!records_nbytes && !records.failed) ||
              (put_header(out, "PaxHeader", records_nbytes, 'x', error) &&
               writer_put_buffer(out, &records, error) && tar_end_member(out, records_nbytes, error));
    buffer_free(&records);
    return ok && put_header(out, path, nbytes, '0', error);
}

bool tar_end_member(Writer out, uint64_t nbytes, Error *error) {
    return writer_put(out, ZEROS, (0 - nbytes) % BLOCK_NBYTES, error);
}

bool tar_finish(Writer out, Error *error) {
    return writer_put(out, ZEROS, sizeof ZEROS, error);
}

static bool read_header(int file, TarMember *member, Header *header) {
    uint64_t at = round_up(member->offset + member->nbytes, BLOCK_NBYTES);
    if (pread(file, header, sizeof *header, (off_t)at) != sizeof *header ||
        !has_prefix(header->magic, "ustar"))
        return false;
    header->size[11] = 0;
    member->offset = at + BLOCK_NBYTES;
    member->nbytes = strtoull(header->size, NULL, 8) & MAX_OCTAL_SIZE;
    snprintf(member->path, sizeof member->path, "%.100s", header->name);
    return true;
}

bool tar_next_member(int file, TarMember *member) {
    Header header;
    if (!read_header(file, member, &header))
        return false;
    if (header.type != 'x')
        return true;
    char records[sizeof member->path + 128] = "";
    if (pread(file, records, MIN(member->nbytes, sizeof records - 1), (off_t)member->offset) < 0 ||
        !read_header(file, member, &header))
        return false;
    for (char *rest = records, *record; (record = strsep(&rest, "\n"));) {
        const char *pair = record + strspn(record, "0123456789 ");
        if (has_prefix(pair, "path="))
            snprintf(member->path, sizeof member->path, "%s", pair + 5);
        else if (has_prefix(pair, "size="))
            member->nbytes = strtoull(pair + 5, NULL, 10) & INT64_MAX / 4;
    }
    return true;
}

bool tar_ends_after(int file, const TarMember *member) {
    uint8_t block[BLOCK_NBYTES];
    off_t at = (off_t)round_up(member->offset + member->nbytes, BLOCK_NBYTES);
    return pread(file, block, sizeof block, at) == sizeof block && memcmp(block, ZEROS, sizeof block) == 0;
}
