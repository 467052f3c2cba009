/* A run of pixels at a time, in three loops: where they lie on the input, the pixels around those places, and
 * the mix. The first and last vectorise. */
#include "ops/warp.h"

#include "ops/core/constant_layout.h"
#include "ops/core/pixel_pairs.h"
#include "ops/core/planes.h"
#include "ops/warp_cpu_avx512.h"
#include "pipeline/base/isa.h"

#include <string.h>

enum { RUN = 64, ROWS_AHEAD = 8 };

/* The Neighbors of a run along one axis. */
typedef struct {
    _Alignas(64) int32_t first[RUN], second[RUN];
    float share[RUN];
} RunAxis;

typedef struct {
    RunAxis x, y;
    ptrdiff_t ahead; /* bytes from a pixel's neighbours to those of the pixel ROWS_AHEAD below it */
    /* For the upper and the lower row: each pixel's left and right neighbour, as they lie in memory. */
    uint32_t pairs[2][RUN * MOST_PAIR_WORDS];
} Run;

typedef struct {
    _Alignas(64) double x[RUN], y[RUN];
    int64_t seen[RUN];
} RunPoints;

/* lens_undistort, whose steps leave a point that has been found where it is. */
KERNEL_FN void undistort_run(const Lens *lens, int32_t left, int32_t y, RunPoints *restrict points) {
    for (int32_t i = 0; i < RUN; i++) {
        Point guess = lens_first_guess(lens, lens_from_pixel(lens, (Point){left + i, y}));
        points->x[i] = guess.x;
        points->y[i] = guess.y;
    }
    for (int64_t step = 0, found_count = 0; step < LENS_MAX_STEPS && found_count < RUN; step++) {
        found_count = 0;
        for (int32_t i = 0; i < RUN; i++) {
            Point guess = {points->x[i], points->y[i]};
            points->seen[i] = lens_step(lens, lens_from_pixel(lens, (Point){left + i, y}), &guess);
            points->x[i] = guess.x;
            points->y[i] = guess.y;
            found_count += points->seen[i];
        }
    }
}

KERNEL_FN void locate_run_as(const WarpArgs *warp, int outside, const RunPoints *points, int32_t left,
                             int32_t y, Run *restrict run) {
    for (int32_t i = 0; i < RUN; i++) {
        Point point = points ? (Point){points->x[i], points->y[i]} : (Point){left + i, y};
        WarpSpot spot = warp_undo_transform(warp, points ? lens_to_pixel(&warp->lens, point) : point);
        if (points)
            spot.seen = spot.seen & (points->seen[i] != 0) & (squared_length(point) < warp->lens.fold);
        Neighbors across;
        Neighbors down;
        warp_locate(warp, outside, spot, &across, &down);
        run->x.first[i] = across.first;
        run->x.second[i] = across.second;
        run->x.share[i] = across.share;
        run->y.first[i] = down.first;
        run->y.second[i] = down.second;
        run->y.share[i] = down.share;
    }
}

KERNEL_FN void locate_run_from(const WarpArgs *warp, const RunPoints *points, int32_t left, int32_t y,
                               Run *run) {
    if (warp->outside == OUTSIDE_CLAMP)
        locate_run_as(warp, OUTSIDE_CLAMP, points, left, y, run);
    else if (warp->outside == OUTSIDE_WRAP)
        locate_run_as(warp, OUTSIDE_WRAP, points, left, y, run);
    else
        locate_run_as(warp, OUTSIDE_COLOR, points, left, y, run);
}

KERNEL_FN void locate_run_body(const WarpArgs *restrict warp, int32_t left, int32_t y, Run *restrict run) {
    RunPoints points;
    if (warp->has_lens) {
        undistort_run(&warp->lens, left, y, &points);
        locate_run_from(warp, &points, left, y, run);
    } else {
        locate_run_from(warp, NULL, left, y, run);
    }
}

ISA_CLONES(locate_run, (const WarpArgs *warp, int32_t left, int32_t y, Run *run), (warp, left, y, run))

/* Well inside the input, a pair lies side by side and its words reach no further than the next pixel. */
KERNEL_FN void gather_at(const Surface *input, const int32_t *offsets, Run *restrict run, Layout layout) {
    const uint8_t *pixels = input->pixels;
    ptrdiff_t pitch = input->pitch;
    ptrdiff_t words = pair_words(layout);
    ptrdiff_t last = (ptrdiff_t)surface_nbytes(input) - 1;
    for (ptrdiff_t i = 0; i < RUN; i += 8)
        __builtin_prefetch(pixels + CLAMP(offsets[i] + run->ahead, 0, last));
    UNROLL
    for (ptrdiff_t i = 0; i < RUN; i++) {
        memcpy(run->pairs[0] + i * words, pixels + offsets[i], 4 * (size_t)words);
        memcpy(run->pairs[1] + i * words, pixels + pitch + offsets[i], 4 * (size_t)words);
    }
}

KERNEL_FN bool gather_inside(const Surface *input, Run *restrict run, Layout layout) {
    _Alignas(64) int32_t offsets[RUN];
    Box inside = {0, input->rows.top, input->format.width - 3, input->rows.bottom - 1};
    ptrdiff_t pitch = input->pitch;
    int32_t least = surface_nbytes(input) <= INT32_MAX ? 0 : -1;
    for (size_t i = 0; i < RUN; i++) {
        int32_t x = run->x.first[i];
        int32_t y = run->y.first[i] - inside.top;
        least |= x | y | (inside.right - 1 - x) | (inside.bottom - 1 - inside.top - y);
        offsets[i] = (int32_t)((uint32_t)y * (uint32_t)pitch + (uint32_t)x * layout.pixel_nbytes);
    }
    if (least >= 0)
        gather_at(input, offsets, run, layout);
    return least >= 0;
}

KERNEL_FN void gather_anywhere(const WarpArgs *warp, const Surface *input, Run *restrict run, Layout layout) {
    _Alignas(8) uint8_t outside[8];
    pixel_store(outside, layout, warp->color);
    for (int lower = 0; lower < 2; lower++) {
        for (ptrdiff_t i = 0; i < RUN; i++) {
            int32_t y = lower ? run->y.second[i] : run->y.first[i];
            const uint8_t *row = surface_row(input, CLAMP(y, input->rows.top, input->rows.bottom - 1));
            uint8_t *pair = (uint8_t *)(run->pairs[lower] + i * pair_words(layout));
            memset(pair, 0, 4 * (size_t)pair_words(layout));
            UNROLL
            for (ptrdiff_t right = 0; right < 2; right++) {
                ptrdiff_t x = right ? run->x.second[i] : run->x.first[i];
                memcpy(pair + right * layout.pixel_nbytes,
                       (x | y) < 0 ? outside : row + x * layout.pixel_nbytes, layout.pixel_nbytes);
            }
        }
    }
}

KERNEL_FN bool is_all_outside(const Run *run) {
    int32_t all = -1;
    for (size_t i = 0; i < RUN; i++)
        all &= (run->x.first[i] & run->x.second[i]) | (run->y.first[i] & run->y.second[i]);
    return all < 0;
}

KERNEL_FN void mix_pairs(const Run *restrict run, Planes *restrict planes, ptrdiff_t first, Layout layout) {
    for (ptrdiff_t i = 0; i < RUN; i++) {
        const uint32_t *upper = run->pairs[0] + i * pair_words(layout);
        const uint32_t *lower = run->pairs[1] + i * pair_words(layout);
        UNROLL
        for (int left = 0; left < layout.channels; left++) {
            int right = left + layout.channels;
            planes->channels[left][first + i] =
                mix_four(pair_sample(upper, left, layout), pair_sample(upper, right, layout),
                         pair_sample(lower, left, layout), pair_sample(lower, right, layout), run->x.share[i],
                         run->y.share[i]);
        }
    }
}

KERNEL_FN void mix_pairs_by_alpha(const Run *restrict run, Planes *restrict planes, ptrdiff_t first,
                                  Layout layout) {
    double weights[4][RUN];
    double totals[RUN];
    int last = layout.channels - 1;
    for (ptrdiff_t i = 0; i < RUN; i++) {
        double right = run->x.share[i];
        double lower = run->y.share[i];
        totals[i] = 0;
        UNROLL
        for (int corner = 0; corner < 4; corner++) {
            const uint32_t *pair = run->pairs[corner / 2] + i * pair_words(layout);
            weights[corner][i] = (corner % 2 ? right : 1 - right) * (corner / 2 ? lower : 1 - lower) *
                                 pair_sample(pair, corner % 2 * layout.channels + last, layout);
            totals[i] += weights[corner][i];
        }
        planes->a[first + i] = (int32_t)floor(totals[i] + 0.5);
    }
    UNROLL
    for (int channel = 0; channel < last; channel++) {
        for (ptrdiff_t i = 0; i < RUN; i++) {
            double sum = 0;
            UNROLL
            for (int corner = 0; corner < 4; corner++)
                sum += weights[corner][i] * pair_sample(run->pairs[corner / 2] + i * pair_words(layout),
                                                        corner % 2 * layout.channels + channel, layout);
            planes->channels[channel][first + i] =
                (int32_t)floor(sum / MAX(totals[i], 0.25) + 0.5) & -(int32_t)(planes->a[first + i] != 0);
        }
    }
}

KERNEL_FN void mix_run_as(const WarpArgs *warp, const Surface *input, Run *restrict run,
                          Planes *restrict planes, ptrdiff_t first, Layout layout) {
    if (!gather_inside(input, run, layout))
        gather_anywhere(warp, input, run, layout);
    if (layout.alpha)
        mix_pairs_by_alpha(run, planes, first, layout);
    else
        mix_pairs(run, planes, first, layout);
}

KERNEL_FN void sample_run_body(const WarpArgs *warp, const Surface *input, Run *run, Planes *restrict planes,
                               ptrdiff_t first) {
    if (warp->takes_nearest) {
        for (ptrdiff_t i = 0; i < RUN; i++)
            planes_put(planes, first + i,
                       warp_sample(warp, input,
                                   (Neighbors){run->x.first[i], run->x.second[i], run->x.share[i]},
                                   (Neighbors){run->y.first[i], run->y.second[i], run->y.share[i]}));
    } else if (!input->format.layout.alpha && is_all_outside(run)) {
        for (ptrdiff_t i = 0; i < RUN; i++)
            planes_put(planes, first + i, warp->color);
    } else {
        WITH_CONSTANT_LAYOUT(input->format.layout, mix_run_as, warp, input, run, planes, first)
    }
}

ISA_CLONES(sample_run,
           (const WarpArgs *warp, const Surface *input, Run *run, Planes *planes, ptrdiff_t first),
           (warp, input, run, planes, first))

/* The hardware does not foresee a walk across the input's rows. */
static ptrdiff_t bytes_ahead(const WarpArgs *warp, const Surface *input, int32_t x, int32_t y) {
    Point here = warp_undo_transform(warp, (Point){x, y}).at;
    Point below = warp_undo_transform(warp, (Point){x, y + ROWS_AHEAD}).at;
    return (ptrdiff_t)CLAMP(below.y - here.y, -256.0, 256.0) * input->pitch +
           (ptrdiff_t)CLAMP(below.x - here.x, -256.0, 256.0) * input->format.layout.pixel_nbytes;
}

#ifdef __x86_64__
KERNEL_FN void mix_at_as(const Surface *input, const int32_t *offsets, Run *restrict run,
                         Planes *restrict planes, ptrdiff_t first, Layout layout) {
    if (layout.alpha)
        return;
    gather_at(input, offsets, run, layout);
    mix_pairs(run, planes, first, layout);
}

/* Where no edge is near, nothing is clamped, and a cast is a floor. */
AVX2_FN static void warp_inside_avx2(const WarpArgs *restrict warp, const Surface *input, Box stretch,
                                     ptrdiff_t ahead, Planes *restrict planes, ptrdiff_t first) {
    Run run;
    run.ahead = ahead;
    int32_t top = input->rows.top;
    int32_t pitch = (int32_t)input->pitch;
    int32_t pixel_nbytes = input->format.layout.pixel_nbytes;
    for (int32_t left = stretch.left; left < stretch.right; left += RUN, first += RUN) {
        _Alignas(64) int32_t offsets[RUN];
        _Alignas(64) double x[RUN];
        _Alignas(64) double y[RUN];
        for (int32_t i = 0; i < RUN; i++) {
            Point at = warp_undo_transform(warp, (Point){left + i, stretch.top}).at;
            x[i] = at.x;
            y[i] = at.y;
        }
        for (int32_t i = 0; i < RUN; i++) {
            offsets[i] = ((int32_t)y[i] - top) * pitch + (int32_t)x[i] * pixel_nbytes;
            run.x.share[i] = (float)(x[i] - floor(x[i]));
            run.y.share[i] = (float)(y[i] - floor(y[i]));
        }
        WITH_CONSTANT_LAYOUT(input->format.layout, mix_at_as, input, offsets, &run, planes, first)
    }
}

static bool is_well_inside(const WarpArgs *warp, int32_t x, int32_t y) {
    WarpSpot spot = warp_undo_transform(warp, (Point){x, y});
    return spot.seen && spot.at.x > 0.5 && spot.at.x < warp->input_width - 4 && spot.at.y > 0.5 &&
           spot.at.y < warp->input_height - 1.5;
}
#endif

/* A transform keeps a stretch of a row straight, so its ends tell whether it is all inside. */
static bool warp_if_inside(const WarpArgs *warp, const Surface *input, Box stretch, ptrdiff_t ahead,
                           Planes *planes, ptrdiff_t first) {
#ifdef __x86_64__
    if (isa_has_avx2() && !warp->has_lens && !warp->takes_nearest && !input->format.layout.alpha &&
        surface_nbytes(input) <= INT32_MAX && is_well_inside(warp, stretch.left, stretch.top) &&
        is_well_inside(warp, stretch.right - 1, stretch.top)) {
        (isa_has_avx512() ? warp_inside_avx512 : warp_inside_avx2)(warp, input, stretch, ahead, planes,
                                                                   first);
        return true;
    }
#else
    (void)warp, (void)input, (void)stretch, (void)ahead, (void)planes, (void)first;
#endif
    return false;
}

static void warp_stretch(const WarpArgs *warp, const Surface *input, Box stretch, Planes *planes) {
    Run run;
    run.ahead = bytes_ahead(warp, input, stretch.left, stretch.top);
    bool whole = (stretch.right - stretch.left) % RUN == 0;
    if (whole && warp_if_inside(warp, input, stretch, run.ahead, planes, 0))
        return;
    for (int32_t x = stretch.left; x < stretch.right; x += RUN) {
        Box part = {x, stretch.top, MIN(x + RUN, stretch.right), stretch.bottom};
        if (part.right - x == RUN && warp_if_inside(warp, input, part, run.ahead, planes, x - stretch.left))
            continue;
        locate_run(warp, x, stretch.top, &run);
        sample_run(warp, input, &run, planes, x - stretch.left);
    }
}

/* In columns of planes, as a turned row touches many rows of the input, which the next one needs again. */
bool warp_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    Planes planes;
    for (int32_t left = 0; left < target->format.width; left += PLANE_LENGTH) {
        int32_t count = MIN(PLANE_LENGTH, target->format.width - left);
        for (int32_t y = rows.top; y < rows.bottom; y++) {
            warp_stretch(args, inputs, (Box){left, y, left + count, y + 1}, &planes);
            planes_store(&planes, count, surface_pixel(target, left, y), target->format.layout);
        }
    }
    return true;
}
