/* The frames, dataset and leaves workloads as plain C loops with ISA-L's igzip, hashed and written. */
#include <isa-l.h>
#include <limits.h>
#include <math.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1920, HEIGHT = 1080, SIDE = 256, TAR_BLOCK = 512, PNG_PITCH = 1 + 3 * SIDE };
enum { ROOM = 8 << 20, PPM_HEADER_NBYTES = 17 };

typedef struct {
    uint8_t *pixels;
    ptrdiff_t pitch;
} Canvas;

typedef struct {
    FILE *file;
    EVP_MD_CTX *hash;
} Output;

static uint8_t raster[ROOM], encoded[ROOM], level_memory[ISAL_DEF_LVL1_DEFAULT];
static uint64_t random_state;

static double uniform(double low, double high) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(random_state >> 11) * 0x1p-53;
}

static int below(int limit) {
    return (int)uniform(0, limit);
}

static Output output_open(const char *path) {
    Output output = {fopen(path, "wb"), EVP_MD_CTX_new()};
    if (!output.file || !EVP_DigestInit(output.hash, EVP_sha256())) {
        perror(path);
        exit(1);
    }
    setvbuf(output.file, NULL, _IOFBF, 1 << 17);
    return output;
}

static void output_put(Output output, const void *bytes, size_t nbytes) {
    if (!EVP_DigestUpdate(output.hash, bytes, nbytes) || fwrite(bytes, 1, nbytes, output.file) != nbytes)
        exit(1);
}

static void output_close(Output output) {
    uint8_t digest[32];
    if (!EVP_DigestFinal(output.hash, digest, NULL) || fclose(output.file))
        exit(1);
    EVP_MD_CTX_free(output.hash);
}

static void save(const char *path, size_t nbytes) {
    Output output = output_open(path);
    output_put(output, encoded, nbytes);
    output_close(output);
}

static size_t deflate_raster(size_t nbytes, uint32_t level, uint16_t wrapper, uint8_t *out) {
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.next_in = raster;
    stream.avail_in = (uint32_t)nbytes;
    stream.next_out = out;
    stream.avail_out = ROOM - 100;
    stream.level = level;
    stream.level_buf = level_memory;
    stream.level_buf_size = sizeof level_memory;
    stream.gzip_flag = wrapper;
    stream.end_of_stream = 1;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        exit(1);
    return stream.total_out;
}

/* The data is in place after `chunk`'s first 8 bytes. */
static uint8_t *close_chunk(uint8_t *chunk, const char *type, size_t nbytes) {
    uint32_t word = __builtin_bswap32((uint32_t)nbytes);
    memcpy(chunk, &word, 4);
    memcpy(chunk + 4, type, 4);
    word = __builtin_bswap32(crc32_gzip_refl(0, chunk + 4, 4 + nbytes));
    memcpy(chunk + 8 + nbytes, &word, 4);
    return chunk + 12 + nbytes;
}

/* Without a filter, which is the quickest and here also the smallest. */
static size_t encode_png(void) {
    static const uint8_t START[] = {
        0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n', [18] = 1, [22] = 1, 0, 8, 2, 0, 0, 0};
    memcpy(encoded, START, sizeof START);
    uint8_t *chunk = close_chunk(encoded + 8, "IHDR", 13);
    chunk = close_chunk(chunk, "IDAT", deflate_raster((size_t)SIDE * PNG_PITCH, 1, IGZIP_ZLIB, chunk + 8));
    return (size_t)(close_chunk(chunk, "IEND", 0) - encoded);
}

/* `line` gets its ends and its colour. */
static void draw_random_line(Canvas canvas, int width, int height, int *line) {
    const int limits[] = {width, height, width, height, 256, 256, 256};
    for (int i = 0; i < 7; i++)
        line[i] = below(limits[i]);
    const uint8_t color[] = {(uint8_t)line[4], (uint8_t)line[5], (uint8_t)line[6]};
    int across = abs(line[2] - line[0]);
    int down = abs(line[3] - line[1]);
    for (ptrdiff_t x = line[0], y = line[1], error = across - down;;) {
        memcpy(canvas.pixels + y * canvas.pitch + 3 * x, color, 3);
        if (x == line[2] && y == line[3])
            return;
        ptrdiff_t twice = 2 * error;
        if (twice >= -down) {
            error -= down;
            x += x < line[2] ? 1 : -1;
        }
        if (twice <= across) {
            error += across;
            y += y < line[3] ? 1 : -1;
        }
    }
}

static void write_frames(const char *folder, long count) {
    static uint8_t sky[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            memcpy(sky[y][x],
                   (uint8_t[]){(uint8_t)(y * 255 / HEIGHT), (uint8_t)((HEIGHT - y) * 255 / HEIGHT),
                               (uint8_t)(x * 255 / WIDTH)},
                   3);
    snprintf((char *)raster, ROOM, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (long index = 0; index < count; index++) {
        memcpy(raster + PPM_HEADER_NBYTES, sky, sizeof sky);
        for (int i = 0, line[7]; i < 200; i++)
            draw_random_line((Canvas){raster + PPM_HEADER_NBYTES, sizeof sky[0]}, WIDTH, HEIGHT, line);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/frame_%05ld.ppm.gz", folder, index);
        save(path, deflate_raster(PPM_HEADER_NBYTES + sizeof sky, 0, IGZIP_GZIP, encoded));
    }
}

static void put_member(Output tar, long index, const char *extension, const void *bytes, size_t nbytes) {
    static const uint8_t ZEROS[TAR_BLOCK];
    char header[TAR_BLOCK] = "";
    snprintf(header, 100, "%07ld.%s", index, extension);
    snprintf(header + 100, 8, "0000644");
    snprintf(header + 124, 12, "%011o", (unsigned)nbytes);
    unsigned sum = 8 * ' ';
    for (int i = 0; i < TAR_BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum & 0777777);
    output_put(tar, header, TAR_BLOCK);
    output_put(tar, bytes, nbytes);
    output_put(tar, ZEROS, (0 - nbytes) % TAR_BLOCK);
}

/* Each row of a diagonal gradient is the row above, moved by one pixel. */
static void draw_random_ramp(void) {
    uint8_t ramp[2 * SIDE - 1][3];
    for (int channel = 0; channel < 3; channel++)
        for (int at = 0, first = below(256), last = below(256); at < 2 * SIDE - 1; at++)
            ramp[at][channel] =
                (uint8_t)((first * (2 * SIDE - 2 - at) + last * at + SIDE - 1) / (2 * SIDE - 2));
    for (ptrdiff_t y = 0; y < SIDE; y++)
        memcpy(raster + y * PNG_PITCH + 1, (uint8_t *)ramp + 3 * y, PNG_PITCH - 1);
}

static void write_dataset(const char *folder, long count) {
    char text[8192];
    snprintf(text, sizeof text, "%s/train.tar", folder);
    Output tar = output_open(text);
    for (long index = 0; index < count; index++) {
        draw_random_ramp();
        char *end =
            text + sprintf(text, "{\"index\": %ld, \"params\": {\"side\": %d}, \"shapes\": [", index, SIDE);
        for (int i = 0, line[7]; i < 20; i++) {
            draw_random_line((Canvas){raster + 1, PNG_PITCH}, SIDE, SIDE, line);
            end += sprintf(
                end,
                "{\"op\": \"line\", \"id\": \"strokes\", \"from\": [%d, %d], \"to\": [%d, %d], "
                "\"algorithm\": \"midpoint\", \"width\": 1, \"color\": [%d, %d, %d], \"opacity\": 1, "
                "\"antialias\": false}%s",
                line[0], line[1], line[2], line[3], line[4], line[5], line[6], i < 19 ? ", " : "]}\n");
        }
        put_member(tar, index, "png", encoded, encode_png());
        put_member(tar, index, "json", text, (size_t)(end - text));
    }
    output_close(tar);
}

static void draw_random_disc(void) {
    float center_x = (float)uniform(0, SIDE);
    float center_y = (float)uniform(0, SIDE);
    float radius = 1 / sqrtf((float)uniform(1e-4, 1. / 16));
    const uint8_t color[] = {(uint8_t)below(256), (uint8_t)below(256), (uint8_t)below(256)};
    for (int y = center_y > radius ? (int)(center_y - radius) + 1 : 0;
         y < SIDE && (float)y < center_y + radius; y++) {
        float reach = sqrtf(fabsf(radius * radius - ((float)y - center_y) * ((float)y - center_y)));
        uint8_t *row = raster + (ptrdiff_t)y * PNG_PITCH + 1;
        ptrdiff_t right = center_x + reach < SIDE - 1 ? (ptrdiff_t)(center_x + reach) : SIDE - 1;
        for (ptrdiff_t x = center_x > reach ? (ptrdiff_t)(center_x - reach) + 1 : 0; x <= right; x++)
            memcpy(row + 3 * x, color, 3);
    }
}

static void write_leaves(const char *folder, long count) {
    for (long index = 0; index < count; index++) {
        for (ptrdiff_t y = 0; y < SIDE; y++)
            memset(raster + y * PNG_PITCH + 1, 128, PNG_PITCH - 1);
        for (int i = 0; i < 5000; i++)
            draw_random_disc();
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%06ld.png", folder, index);
        save(path, encode_png());
    }
}

int main(int argc, char **argv) {
    long count = argc == 4 ? strtol(argv[3], NULL, 10) : -1;
    if (count >= 0 && strcmp(argv[1], "frames") == 0) {
        write_frames(argv[2], count);
    } else if (count >= 0 && strcmp(argv[1], "dataset") == 0) {
        write_dataset(argv[2], count);
    } else if (count >= 0 && strcmp(argv[1], "leaves") == 0) {
        write_leaves(argv[2], count);
    } else {
        fputs("usage: igzip-sets frames|dataset|leaves FOLDER COUNT\n", stderr);
        return 2;
    }
    return 0;
}
