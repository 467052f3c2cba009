/* Our DEFLATE against two inflaters that others wrote. */
#include "pipeline/base/isa.h"
#include "pipeline/codec/chunk_host.h"
#include "pipeline/codec/deflate_host.h"
#include "pipeline/codec/file_format.h"
#include "pipeline/codec/longest_match.h"
#include "tests/native/unit.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

static const uint8_t FINAL_BLOCK[] = {0x03, 0x00};

/* Exactly as large as asked, so that a sanitizer sees any step past the end. */
static uint8_t *allocate(size_t nbytes) {
    uint8_t *bytes = calloc(MAX(nbytes, 1), 1);
    require(bytes, "allocate");
    return bytes;
}

/* Ends the stream first. */
static void expect_inflates_to(Buffer *stream, const uint8_t *raw, size_t raw_nbytes) {
    buffer_append(stream, FINAL_BLOCK, sizeof FINAL_BLOCK);
    uint8_t *out = allocate(raw_nbytes);
    z_stream zlib = {.next_in = stream->bytes,
                     .avail_in = (uInt)stream->size,
                     .next_out = out,
                     .avail_out = (uInt)raw_nbytes};
    assert_int_equal(inflateInit2(&zlib, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&zlib, Z_FINISH), Z_STREAM_END);
    assert_int_equal(zlib.avail_in + zlib.avail_out, 0);
    inflateEnd(&zlib);
    assert_memory_equal(out, raw, raw_nbytes);

    memset(out, 0, raw_nbytes);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    assert_int_equal(
        libdeflate_deflate_decompress(inflater, stream->bytes, stream->size, out, raw_nbytes, NULL),
        LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(inflater);
    assert_memory_equal(out, raw, raw_nbytes);
    free(out);
}

typedef enum { FLAT, NOISE, FEW_LEVELS, DRAWN, PASTED, SLOPED, LOOK_COUNT } Look;

/* DRAWN copies runs from nearby, at distances that the first pass knows and some that it does not. PASTED
 * copies them from anywhere, which calls for a search. SLOPED calls for a filter. */
static Surface make_image(Format format, Look look, Random *random) {
    Surface image = surface_make(NULL, format, 0, format.height);
    image.pixels = allocate(surface_nbytes(&image));
    int64_t channels = format.layout.channels;
    int64_t row = format.width * channels;
    uint16_t *wide = (uint16_t *)(void *)image.pixels;
    int64_t back = 0;
    for (int64_t at = 0, run = 0; at < row * format.height; at++, run--) {
        if (look == DRAWN && run <= 0) {
            run = random_between(random, 1, 1 << random_between(random, 0, 11));
            back = random_between(random, 0, 2) * row + random_between(random, -3, 3) * channels;
        }
        if (look == PASTED && run <= 0) {
            run = random_between(random, 1, 1 << random_between(random, 2, 9));
            back = random_between(random, 0, (int)MIN(at / channels, 12000)) * channels;
        }
        int sample = format.layout.maxval / 3;
        if (back > 0 && back <= at)
            sample = format.layout.maxval > 255 ? wide[at - back] : image.pixels[at - back];
        else if (look == SLOPED)
            sample = (int)((at % row * 3 + at / row * 5 + random_between(random, 0, 1)) %
                           (format.layout.maxval + 1));
        else if (look != FLAT)
            sample = random_between(random, 0,
                                    look == FEW_LEVELS ? MIN(format.layout.maxval, 2) : format.layout.maxval);
        if (format.layout.maxval > 255)
            wide[at] = (uint16_t)sample;
        else
            image.pixels[at] = (uint8_t)sample;
    }
    return image;
}

static Piece append_chunk(ChunkTask task, ChunkScratch *scratch, Buffer *out) {
    size_t bound = piece_bound(&task.raster, task.rows.bottom - task.rows.top);
    Piece piece;
    task.scratch = allocate(bound);
    assert_true(encode_chunk(&task, scratch, &piece));
    assert_in_range(piece.nbytes, 1, bound);
    buffer_append(out, task.scratch, piece.nbytes);
    free(task.scratch);
    return piece;
}

static void expect_same_bytes(const Buffer *a, const Buffer *b) {
    assert_int_equal(a->size, b->size);
    assert_true(a->bytes && b->bytes && memcmp(a->bytes, b->bytes, a->size) == 0);
}

/* Checks one image in one kind of file, and returns the deflated size over the raw size. */
static double check_image(Format format, Look look, FileFormat file, Random *random) {
    Surface image = make_image(format, look, random);
    ChunkTask task = {.source = image};
    ChunkScratch scratch = {0};
    Buffer raw = {0};
    Buffer portable = {0};
    Buffer halfway = {0};
    Buffer vectored = {0};
    Error error;
    assert_true(raster_for_file(file, format, NOWHERE, &task.raster, &error));
    for (int32_t top = 0; top < format.height; top = task.rows.bottom) {
        task.rows = (Rows){top, MIN(top + raster_chunk_rows(&task.raster), format.height)};
        ChunkTask plain = task;
        plain.raster.deflates = false;
        uint32_t nbytes = append_chunk(plain, &scratch, &raw).nbytes;
        const uint8_t *bytes = raw.bytes + raw.size - nbytes;
        isa_limit(ISA_PORTABLE);
        append_chunk(task, &scratch, &portable);
        isa_limit(ISA_AVX2);
        append_chunk(task, &scratch, &halfway);
        isa_limit(ISA_AVX512);
        Piece piece = append_chunk(task, &scratch, &vectored);
        assert_int_equal(piece.raw_nbytes, nbytes);
        assert_int_equal(piece.checksum, file.gzip ? crc32(0, bytes, nbytes) : adler32(1, bytes, nbytes));
    }
    expect_same_bytes(&portable, &halfway);
    expect_same_bytes(&portable, &vectored);
    expect_inflates_to(&vectored, raw.bytes, raw.size);
    double ratio = (double)vectored.size / (double)raw.size;
    buffer_free(&raw);
    buffer_free(&portable);
    buffer_free(&halfway);
    buffer_free(&vectored);
    chunk_scratch_free(&scratch);
    free(image.pixels);
    return ratio;
}

#define FILES_BY(number)                                                                                     \
    {FILE_PNG, .encoder = (number)}, {FILE_PNM, .gzip = true, .encoder = (number)},                          \
        {FILE_PPM, .gzip = true, .encoder = (number)},                                                       \
        {FILE_PNM, .gzip = true, .ascii = true, .encoder = (number)}, {                                      \
        FILE_PNM, .gzip = true, .ascii = true, .line_per_row = true, .encoder = (number)                     \
    }

static const FileFormat FILES[] = {FILES_BY(1), FILES_BY(2)};

TEST(random_images_inflate_and_match_on_all_instruction_sets) {
    static const int MAXVALS[] = {1, 9, 255, 255, 255, 256, 1023, 65535};
    Random random = {.seed = 1};
    for (int i = 0; i < 1500; i++) {
        Format format = format_make(
            random_between(&random, 1, 1 << random_between(&random, 0, 9)), random_between(&random, 1, 24),
            random_between(&random, IMAGE_BIT, IMAGE_RGB), RANDOM_PICK(&random, MAXVALS));
        FileFormat file = RANDOM_PICK(&random, FILES);
        if (file.kind == FILE_PNG && i % 5 < 2)
            format.layout = layout_make(format.layout.type, format.layout.maxval, true);
        check_image(format, i % 2 ? DRAWN : (Look)(i / 2 % LOOK_COUNT), file, &random);
    }
}

TEST(awkward_sizes_inflate) {
    const Format formats[] = {
        format_make(1, 1, IMAGE_BIT, 1),          format_make(1, 1, IMAGE_RGB, 65535),
        format_make(1, 140000, IMAGE_GRAY, 255),  format_make(16384, 3, IMAGE_GRAY, 255),
        format_make(32767, 3, IMAGE_GRAY, 255),   format_make(32768, 3, IMAGE_GRAY, 255),
        format_make(32769, 3, IMAGE_GRAY, 255),   format_make(65535, 1, IMAGE_GRAY, 255),
        format_make(65536, 1, IMAGE_GRAY, 255),   format_make(44000, 2, IMAGE_RGB, 65535),
        format_make(301, 500, IMAGE_GRAY, 65535),
    };
    Random random = {.seed = 2};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t file = 0; file < COUNT_OF(FILES); file++)
            for (size_t look = (i + file) % 2; look < LOOK_COUNT; look += 2)
                check_image(formats[i], (Look)look, FILES[file], &random);
}

TEST(noise_grows_under_a_thousandth_and_flat_shrinks_a_hundredfold) {
    Random random = {.seed = 3};
    for (size_t file = 0; file < COUNT_OF(FILES); file++) {
        assert_true(check_image(format_make(400, 300, IMAGE_RGB, 255), NOISE, FILES[file], &random) < 1.001);
        assert_true(check_image(format_make(100, 100, IMAGE_RGB, 65535), NOISE, FILES[file], &random) <
                    1.001);
        assert_true(check_image(format_make(400, 300, IMAGE_RGB, 255), FLAT, FILES[file], &random) < 0.01);
    }
}

TEST(encoder_2_finds_repeats_that_encoder_1_misses) {
    for (size_t file = 0; file < COUNT_OF(FILES) / 2; file++) {
        Format format = format_make(300, 200, IMAGE_RGB, 255);
        double first = check_image(format, PASTED, FILES[file], &(Random){.seed = 6});
        double second = check_image(format, PASTED, FILES[COUNT_OF(FILES) / 2 + file], &(Random){.seed = 6});
        assert_true(second < 0.8 * first);
    }
}

static Match longest_match_by_trying_all(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    Match best = {0, 0};
    for (uint32_t distance = 1; distance <= reach; distance++) {
        uint32_t nbytes = 0;
        while (nbytes < most_nbytes && bytes[nbytes] == (bytes - distance)[nbytes])
            nbytes++;
        if (nbytes >= MIN_MATCH && nbytes > best.nbytes)
            best = (Match){nbytes, distance};
    }
    return best;
}

TEST(the_probe_finds_the_longest_and_nearest_match) {
    Random random = {.seed = 7};
    for (int i = 0; i < 600; i++) {
        uint32_t reach = (uint32_t)random_between(&random, 0, 1 << random_between(&random, 0, 13));
        uint32_t most_nbytes = (uint32_t)random_between(&random, 1, MAX_MATCH);
        uint8_t *bytes = allocate(reach + most_nbytes);
        for (uint32_t at = 0; at < reach + most_nbytes; at++)
            bytes[at] =
                (uint8_t)(random_between(&random, 0, i % 7 * i % 40) ? 0
                                                                     : random_between(&random, 0, 1 + i % 9));
        isa_limit((Isa)(i % 3));
        Match found = find_longest_match(bytes + reach, most_nbytes, reach);
        Match expected = longest_match_by_trying_all(bytes + reach, most_nbytes, reach);
        assert_int_equal(found.nbytes, expected.nbytes);
        assert_int_equal(found.distance, expected.distance);
        free(bytes);
    }
}

/* Without candidates every byte is a literal, so the block's counts are the bytes' own. */
static size_t check_literals(const uint8_t *bytes, size_t nbytes) {
    static const MatchRules NO_DISTANCES = {.shortest_run = SHORTEST_BINARY_RUN, .encoder = 1};
    Buffer scratch = {0};
    Buffer stream = {0};
    uint8_t *out = buffer_extend(&stream, deflate_bound(nbytes));
    Symbols symbols = {.bytes = bytes, .length = (int32_t)nbytes};
    size_t written = stream.size = deflate_raster(&symbols, &NO_DISTANCES, &scratch, out);
    expect_inflates_to(&stream, bytes, nbytes);
    buffer_free(&scratch);
    buffer_free(&stream);
    return written;
}

TEST(a_coded_block_without_matches_inflates) {
    uint8_t bytes[4000] = {0};
    assert_true(check_literals(bytes, sizeof bytes) < 600);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 16);
    assert_true(check_literals(bytes, sizeof bytes) < 2200);
}

/* Each count is above the sum of all but the one before it, so a code without a limit is 22 bits deep. */
TEST(skewed_counts_are_held_to_15_bits) {
    DeflateBlock block = {0};
    Buffer bytes = {0};
    for (uint32_t symbol = 0, count = 2, next = 4; symbol < 22; symbol++) {
        block.counts[symbol] = count;
        for (uint32_t i = 0; i < count; i++)
            buffer_putc(&bytes, (char)symbol);
        uint32_t after = count + next + 1;
        count = next;
        next = after;
    }
    assert_true(plan_coded_block(&block, false) < bytes.size);
    uint32_t longest_count = 0;
    uint32_t code_space = 0;
    for (uint32_t symbol = 0; symbol < LITERAL_SYMBOLS; symbol++) {
        uint32_t length = code_length(block.codes[symbol]);
        assert_in_range(length, block.counts[symbol] != 0, 15);
        longest_count += length == 15;
        code_space += length ? 0x8000U >> length : 0;
    }
    assert_true(longest_count > 2);
    assert_int_equal(code_space, 0x8000);
    assert_true(check_literals(bytes.bytes, bytes.size) < bytes.size / 2);
    buffer_free(&bytes);
}

TEST(random_skews_inflate) {
    Random random = {.seed = 4};
    static uint8_t bytes[20000];
    for (int i = 0; i < 200; i++) {
        double spread = exp2(7 * random_fraction(&random) - 1);
        uint32_t stride = random_word(&random) | 1;
        size_t nbytes = (size_t)random_between(&random, 1, sizeof bytes);
        for (size_t at = 0; at < nbytes; at++)
            bytes[at] = (uint8_t)((uint32_t)(-spread * log(1 - random_fraction(&random))) * stride);
        check_literals(bytes, nbytes);
    }
}

static size_t check_text(const uint8_t *text, size_t nbytes) {
    Buffer stream = {0};
    uint8_t *bytes = memcpy(allocate(nbytes), text, nbytes);
    uint8_t *out = allocate(deflate_bound(nbytes));
    size_t written = deflate_text(bytes, nbytes, out);
    buffer_append(&stream, out, written);
    expect_inflates_to(&stream, bytes, nbytes);
    buffer_free(&stream);
    free(bytes);
    free(out);
    return written;
}

TEST(tables_and_labels_inflate) {
    Random random = {.seed = 5};
    Buffer text = {0};
    for (int line = 0; text.size < CHUNK_NBYTES; line++)
        buffer_printf(&text, "{\"index\": %d, \"at\": [%d, 7]}\n", line, random_between(&random, 0, 999));
    for (size_t nbytes = 1; nbytes < 600; nbytes++)
        check_text(text.bytes, nbytes);
    assert_true(check_text(text.bytes, CHUNK_NBYTES) < CHUNK_NBYTES / 3);
    for (size_t at = 0; at < CHUNK_NBYTES; at++)
        text.bytes[at] = (uint8_t)random_word(&random);
    assert_true(check_text(text.bytes, CHUNK_NBYTES) < CHUNK_NBYTES + CHUNK_NBYTES / 1000);
    /* A repeat just inside the window, then just outside, with a long run between. */
    memset(text.bytes + 100, ' ', CHUNK_NBYTES - 100);
    for (size_t distance = DEFLATE_WINDOW - 1; distance <= DEFLATE_WINDOW + 1; distance++) {
        memcpy(text.bytes + distance, text.bytes, 100);
        check_text(text.bytes, distance + 100);
    }
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_images_inflate_and_match_on_all_instruction_sets),
        cmocka_unit_test(awkward_sizes_inflate),
        cmocka_unit_test(noise_grows_under_a_thousandth_and_flat_shrinks_a_hundredfold),
        cmocka_unit_test(encoder_2_finds_repeats_that_encoder_1_misses),
        cmocka_unit_test(the_probe_finds_the_longest_and_nearest_match),
        cmocka_unit_test(a_coded_block_without_matches_inflates),
        cmocka_unit_test(skewed_counts_are_held_to_15_bits),
        cmocka_unit_test(random_skews_inflate),
        cmocka_unit_test(tables_and_labels_inflate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
