/* Filters a 1080p image with Paeth. Prints the least seconds that igzip at level 1 then takes to deflate it,
 * and the size. */
#include <isa-l.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 1920, HEIGHT = 1080, ROW = 3 * WIDTH, RUNS = 5 };

/* With a row and a pixel of zeros before the image's. */
static uint8_t pixels[HEIGHT + 1][3 + ROW];
static uint8_t filtered[HEIGHT][1 + ROW], deflated[2 * sizeof filtered], level_memory[ISAL_DEF_LVL1_DEFAULT];

static void filter(void) {
    for (int y = 0; y < HEIGHT; y++) {
        filtered[y][0] = 4;
        for (int at = 0; at < ROW; at++) {
            int left = pixels[y + 1][at];
            int above = pixels[y][at + 3];
            int corner = pixels[y][at];
            int to_left = abs(above - corner);
            int to_above = abs(left - corner);
            int to_corner = abs(left + above - 2 * corner);
            int guess = to_left <= to_above && to_left <= to_corner ? left
                        : to_above <= to_corner                     ? above
                                                                    : corner;
            filtered[y][1 + at] = (uint8_t)(pixels[y + 1][at + 3] - guess);
        }
    }
}

static uint32_t deflate(void) {
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.next_in = (uint8_t *)filtered;
    stream.avail_in = sizeof filtered;
    stream.next_out = deflated;
    stream.avail_out = sizeof deflated;
    stream.level = 1;
    stream.level_buf = level_memory;
    stream.level_buf_size = sizeof level_memory;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = 1;
    return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file || fseek(file, -(long)HEIGHT * ROW, SEEK_END)) {
        fputs("usage: igzip-paeth FILE, where FILE is a 1080p P6 image\n", stderr);
        return 2;
    }
    for (int y = 1; y <= HEIGHT; y++)
        if (fread(pixels[y] + 3, ROW, 1, file) != 1)
            return 1;
    fclose(file);
    filter();
    clock_t least = 0;
    uint32_t nbytes = 0;
    for (int run = 0; run < RUNS; run++) {
        clock_t start = clock();
        nbytes = deflate();
        clock_t took = clock() - start;
        least = run && least < took ? least : took;
    }
    printf("%f %u\n", (double)least / CLOCKS_PER_SEC, nbytes);
    return !nbytes;
}
