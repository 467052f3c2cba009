/* The usual way to write P3: one fprintf per pixel. Writes COUNT 1080p gradients into FOLDER. */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1920, HEIGHT = 1080, MAXVAL = 255 };

static bool write_gradient(const char *path) {
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fprintf(file, "P3\n%d %d\n%d\n", WIDTH, HEIGHT, MAXVAL);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            fprintf(file, "%d %d %d ", y * MAXVAL / HEIGHT, (HEIGHT - y) * MAXVAL / HEIGHT,
                    x * MAXVAL / WIDTH);
        fputc('\n', file);
    }
    bool ok = !ferror(file);
    return fclose(file) == 0 && ok;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: fprintf-p3 FOLDER COUNT\n", stderr);
        return 2;
    }
    long count = strtol(argv[2], NULL, 10);
    for (long index = 0; index < count; index++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%05ld.ppm", argv[1], index);
        if (!write_gradient(path)) {
            perror(path);
            return 1;
        }
    }
    return 0;
}
