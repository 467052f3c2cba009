/* The antialiased workloads as a Cairo user would write them, with the hash and the write.
 * usage: cairo-shapes smooth|ovals|outlines FOLDER COUNT [side=N] [opacity=X] */
#include <cairo.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHAPE_COUNT = 1000 };

typedef struct {
    const char *workload;
    double side, opacity;
} Settings;

static double uniform(double low, double high) {
    return low + (high - low) * drand48();
}

static void pick_color(cairo_t *cairo, const Settings *settings) {
    cairo_set_source_rgba(cairo, drand48(), drand48(), drand48(), settings->opacity);
}

static void paint_path(cairo_t *cairo, const Settings *settings) {
    cairo_close_path(cairo);
    pick_color(cairo, settings);
    cairo_set_line_width(cairo, 3);
    (strcmp(settings->workload, "outlines") == 0 ? cairo_stroke : cairo_fill)(cairo);
}

static void draw_ellipse(cairo_t *cairo, const Settings *settings) {
    cairo_translate(cairo, uniform(0, settings->side), uniform(0, settings->side));
    cairo_rotate(cairo, uniform(0, 2 * M_PI));
    cairo_scale(cairo, uniform(8, 64), uniform(8, 64));
    cairo_arc(cairo, 0, 0, 1, 0, 2 * M_PI);
    cairo_identity_matrix(cairo);
    paint_path(cairo, settings);
}

static void draw_polygon(cairo_t *cairo, const Settings *settings) {
    double x = uniform(0, settings->side);
    double y = uniform(0, settings->side);
    double radius = uniform(8, 64);
    double angle = uniform(0, 2 * M_PI);
    int sides = (int)uniform(3, 9);
    for (int corner = 0; corner < sides; corner++) {
        double turn = angle + 2 * M_PI * corner / sides;
        cairo_line_to(cairo, x + radius * sin(turn), y - radius * cos(turn));
    }
    paint_path(cairo, settings);
}

static void draw_line(cairo_t *cairo, const Settings *settings) {
    cairo_move_to(cairo, uniform(0, settings->side), uniform(0, settings->side));
    cairo_rel_line_to(cairo, uniform(-150, 150), uniform(-150, 150));
    cairo_set_line_width(cairo, uniform(2, 10));
    pick_color(cairo, settings);
    cairo_stroke(cairo);
}

static void draw(cairo_t *cairo, const Settings *settings) {
    cairo_set_source_rgb(cairo, 0.5, 0.5, 0.5);
    cairo_paint(cairo);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_SQUARE);
    for (int i = 0; i < SHAPE_COUNT; i++)
        (strcmp(settings->workload, "ovals") == 0 ? draw_ellipse : draw_polygon)(cairo, settings);
    for (int i = 0; i < SHAPE_COUNT; i++)
        (strcmp(settings->workload, "smooth") == 0 ? draw_line : draw_ellipse)(cairo, settings);
}

/* `file` has a byte to spare. Returns the size. */
static size_t make_ppm(cairo_surface_t *surface, uint8_t *file) {
    int side = cairo_image_surface_get_width(surface);
    uint8_t *at = file + sprintf((char *)file, "P6\n%d %d\n255\n", side, side);
    cairo_surface_flush(surface);
    const uint32_t *pixels = (const uint32_t *)(void *)cairo_image_surface_get_data(surface);
    for (size_t i = 0; i < (size_t)side * (size_t)side; i++, at += 3) {
        uint32_t rgb = __builtin_bswap32(pixels[i]) >> 8;
        memcpy(at, &rgb, sizeof rgb);
    }
    return (size_t)(at - file);
}

static double setting(char **words, const char *prefix, double fallback) {
    for (; *words; words++)
        if (strncmp(*words, prefix, strlen(prefix)) == 0)
            return strtod(*words + strlen(prefix), NULL);
    return fallback;
}

int main(int count, char **words) {
    if (count < 4)
        return 2;
    Settings settings = {words[1], setting(words, "side=", 1024), setting(words, "opacity=", 1)};
    int side = (int)settings.side;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, side, side);
    cairo_t *cairo = cairo_create(surface);
    uint8_t *bytes = malloc((size_t)side * (size_t)side * 3 + 64);
    int status = !bytes;
    for (long index = 0, end = strtol(words[3], NULL, 10); !status && index < end; index++) {
        draw(cairo, &settings);
        size_t nbytes = make_ppm(surface, bytes);
        uint8_t digest[SHA256_DIGEST_LENGTH];
        SHA256(bytes, nbytes, digest);
        char path[4096];
        snprintf(path, sizeof path, "%s/%05ld.ppm", words[2], index);
        FILE *file = fopen(path, "wb");
        status = !file || (fwrite(bytes, 1, nbytes, file) != nbytes) + (fclose(file) != 0);
    }
    free(bytes);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return status;
}
