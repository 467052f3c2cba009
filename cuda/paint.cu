/* Fused chains and literal launches on the GPU, each a thin wrapper round the shared kernel bodies. */
#include "cuda/kernels.h"
#include "pipeline/plan/literal.h"

enum {
    WARP = 32,
    TILE_WARPS = 4,
    TILE_MAX_WIDTH = 64,
    TILE_ROW_NBYTES = 192,
    TILE_ROW_WORDS = TILE_ROW_NBYTES / 4,
    TILE_PITCH_WORDS = TILE_ROW_WORDS + 1, /* odd, so that a column's pixels lie in different banks */
    PLANE_PITCH = TILE_MAX_WIDTH + 2,      /* likewise */
};

/* The tile's rows are aligned only to words, whatever the image's. */
template <typename Unit>
KERNEL_FN void move_units(uint32_t *tile, uint8_t *corner, size_t pitch, uint32_t nbytes, uint32_t row_count,
                          bool to_image, uint32_t lane) {
    enum { PER_ROW = TILE_ROW_NBYTES / sizeof(Unit), WORDS = sizeof(Unit) / 4 };
#pragma unroll 4
    for (uint32_t at = lane; at < row_count * PER_ROW; at += WARP) {
        uint32_t row = at / PER_ROW;
        if (at % PER_ROW * sizeof(Unit) >= nbytes)
            continue;
        Unit *outside = (Unit *)(corner + row * pitch) + at % PER_ROW;
        uint32_t *inside = tile + (at * WORDS + row);
        union {
            Unit whole;
            uint32_t words[WORDS];
        } unit;
        if (!to_image)
            unit.whole = *outside;
        UNROLL
        for (int word = 0; word < WORDS; word++) {
            if (to_image)
                unit.words[word] = inside[word];
            else
                inside[word] = unit.words[word];
        }
        if (to_image)
            *outside = unit.whole;
    }
}

/* The warp copies a tile between an image and shared memory, in the widest units that the image's rows allow.
 */
KERNEL_FN void move_tile(uint32_t *tile, const Surface *image, Box box, bool to_image, uint32_t lane) {
    uint8_t *corner = surface_pixel(image, box.left, box.top);
    size_t pitch = (size_t)image->pitch;
    uint32_t nbytes = (uint32_t)(box.right - box.left) * image->format.layout.pixel_nbytes;
    uint32_t row_count = (uint32_t)(box.bottom - box.top);
    size_t alignment = (uintptr_t)corner | pitch | nbytes;
    if (alignment % 4 == 0) {
        if (alignment % sizeof(uint4) == 0)
            move_units<uint4>(tile, corner, pitch, nbytes, row_count, to_image, lane);
        else
            move_units<uint32_t>(tile, corner, pitch, nbytes, row_count, to_image, lane);
        return;
    }
    for (size_t row = 0; row < row_count; row++) {
        uint8_t *inside = (uint8_t *)(tile + row * TILE_PITCH_WORDS);
        for (uint32_t at = lane; at < nbytes; at += WARP) {
            if (to_image)
                corner[row * pitch + at] = inside[at];
            else
                inside[at] = corner[row * pitch + at];
        }
    }
}

KERNEL_FN bool may_paint_in(const Mark *mark, const uint64_t *args, Box box) {
    return !box_is_empty(box_overlap(mark->bounds, box)) &&
           !surely_misses(mark->kernel, args + mark->args, box);
}

/* A tile, and beside it a 16-bit plane through which pictures are laid on. The plane holds one mark's
 * coverage. Or, for marks that hide what is under them, it holds each pixel's last mark, which is then the
 * only one whose picture is read. */
typedef struct {
    uint8_t *tile;
    uint16_t *plane;
    Box box;
    Layout layout;
    const Mark *first_numbered; /* NULL unless the plane holds numbers */
} PictureTile;

KERNEL_FN void fill_plane(uint16_t *plane, uint16_t value, uint32_t lane) {
    for (uint32_t at = lane; at < WARP * PLANE_PITCH / 2; at += WARP)
        ((uint32_t *)plane)[at] = value * 0x10001U;
}

KERNEL_FN void lay_pixel(const Mark *mark, const PicturePaint *paint, const Surface *picture, Layout from,
                         uint32_t coverage, uint8_t *pixel, Layout layout, int32_t x, int32_t y) {
    paint_picture_color(mark, picture_color(paint, picture, from, x, y), from, coverage, pixel, layout);
}

/* Where one mark covers all of the tile with a picture's own pixels, as a background does, they are copied.
 */
KERNEL_FN bool copy_picture(const Task *task, const PictureTile *work, const Mark *covered) {
    uint32_t lane = threadIdx.x % WARP;
    uint32_t value = work->plane[0];
    if (covered ? value != WHOLE_COVERAGE : !value)
        return false;
    const Mark *mark = covered ? covered : work->first_numbered + (value - 1);
    const PicturePaint *paint = mark_picture_paint(mark, task->args);
    const Surface *picture = paint_picture(paint, task_pictures(task));
    const Box box = work->box;
    double left = box.left + paint->to_picture.m[0][2];
    double top = box.top + paint->to_picture.m[1][2];
    int32_t width = box.right - box.left;
    int32_t height = box.bottom - box.top;
    if (!paint->aligned || mark->opacity != OPAQUE || work->layout.alpha ||
        !same_layout(picture->format.layout, work->layout) || mark->flags & MARK_INSTANCE || left < 0 ||
        top < 0 || left + width > picture->format.width || top + height > picture->format.height)
        return false;
    uint16_t *row = work->plane + (size_t)lane * PLANE_PITCH;
    uint32_t others = 0;
    for (int32_t x = 0; (int32_t)lane < height && x < width; x++)
        others |= row[x] ^ value;
    if (__any_sync(~0U, others != 0))
        return false;
    fill_plane(work->plane, 0, lane);
    move_tile((uint32_t *)work->tile, picture,
              {(int32_t)left, (int32_t)top, (int32_t)left + width, (int32_t)top + height}, false, lane);
    return true;
}

/* The lanes share out the pixels of `part`, so that their loads lie side by side, and leave the plane zeroed.
 */
RARE_KERNEL_FN void lay_pictures(const Task *task, const PictureTile work, const Mark *covered, Box part) {
    const Layout cut_out = layout_make(IMAGE_RGB, 255, true);
    const Layout rgb = layout_make(IMAGE_RGB, 255, false);
    int32_t width = part.right - part.left;
    int32_t lane = (int32_t)(threadIdx.x % WARP);
    int32_t step_x = WARP % width;
    int32_t step_y = WARP / width;
    const Mark *mark = NULL;
    const PicturePaint *paint = NULL;
    Surface picture = {NULL};
    __syncwarp();
    bool is_copied = copy_picture(task, &work, covered);
    __syncwarp();
    for (int32_t x = part.left + lane % width, y = part.top + lane / width; !is_copied;
         x += step_x, y += step_y) {
        y += x >= part.right;
        x -= x >= part.right ? width : 0;
        if (y >= part.bottom)
            break;
        int32_t row = y - work.box.top;
        int32_t column = x - work.box.left;
        uint32_t value = work.plane[row * PLANE_PITCH + column];
        if (!value)
            continue;
        work.plane[row * PLANE_PITCH + column] = 0;
        const Mark *own = covered ? covered : work.first_numbered + (value - 1);
        if (!paint || own != mark) {
            mark = own;
            paint = mark_picture_paint(mark, task->args);
            picture = *paint_picture(paint, task_pictures(task));
        }
        uint32_t coverage = covered ? value : (uint32_t)WHOLE_COVERAGE;
        uint8_t *pixel = work.tile + (row * TILE_PITCH_WORDS * 4 + column * work.layout.pixel_nbytes);
        Layout from = picture.format.layout;
        if (same_layout(from, cut_out) && mark->flags & MARK_INSTANCE) /* so that only alphas are summed */
            paint_picture_number(mark, picture_color(paint, &picture, cut_out, x, y), cut_out, coverage,
                                 pixel, work.layout);
        else if (same_layout(from, cut_out))
            lay_pixel(mark, paint, &picture, cut_out, coverage, pixel, work.layout, x, y);
        else if (same_layout(from, rgb))
            lay_pixel(mark, paint, &picture, rgb, coverage, pixel, work.layout, x, y);
        else
            lay_pixel(mark, paint, &picture, from, coverage, pixel, work.layout, x, y);
    }
    __syncwarp();
}

KERNEL_FN void lay_numbered_pictures(const Task *task, PictureTile *work) {
    if (work->first_numbered)
        lay_pictures(task, *work, NULL, work->box);
    work->first_numbered = NULL;
}

/* Returns false for a mark of one colour, once the tile is ready for it. */
KERNEL_FN bool paint_if_picture(const Task *task, PictureTile *work, const Mark *mark, uint32_t lane) {
    bool hides = picture_mark_hides(mark, task->args, task_pictures(task));
    if (!hides || (work->first_numbered && mark - work->first_numbered >= MAX_MAXVAL))
        lay_numbered_pictures(task, work);
    if (!(mark->flags & MARK_PICTURE))
        return false;
    Mark plain = coverage_mark(mark);
    if (hides) {
        work->first_numbered = work->first_numbered ? work->first_numbered : mark;
        mark_set_color(&plain, color_gray((int32_t)(mark - work->first_numbered) + 1));
    }
    Box row = {work->box.left, work->box.top + (int32_t)lane, work->box.right,
               work->box.top + (int32_t)lane + 1};
    Box part = box_overlap(row, mark->bounds);
    if (mark->flags & MARK_COVERS) {
        fill_plane(work->plane, plain.color[0], lane);
    } else if (!box_is_empty(part)) {
        Brush brush = brush_start(&plain, (uint8_t *)(work->plane + (size_t)lane * PLANE_PITCH),
                                  layout_make(IMAGE_GRAY, MAX_MAXVAL, false), 0, row, part);
        paint_shape_row(plain.kernel, task->args + plain.args, &brush);
    }
    if (!hides)
        lay_pictures(task, *work, mark, box_overlap(work->box, mark->bounds));
    return true;
}

/* A warp owns a tile and each lane one of its rows, so paint order needs no atomics. The warp bins 32 marks
 * at a time with a ballot, whose bits keep the job's order. `plane` is NULL if no mark has a picture. */
KERNEL_FN void paint_tile(const Task *tasks, uint32_t *tile, uint16_t *plane) {
    const Task *task = &tasks[blockIdx.y];
    const Surface target = task->target;
    uint32_t lane = threadIdx.x % WARP;
    Layout layout = target.format.layout;
    int32_t tile_width = MIN(TILE_ROW_NBYTES / layout.pixel_nbytes, (int)TILE_MAX_WIDTH);
    int32_t across = (target.format.width + tile_width - 1) / tile_width;
    int32_t number = (int32_t)(blockIdx.x * TILE_WARPS + threadIdx.x / WARP);
    if (number / across * (int64_t)WARP >= target.rows.bottom - target.rows.top)
        return;
    Box box = {number % across * tile_width, target.rows.top + number / across * WARP, 0, 0};
    box.right = MIN(box.left + tile_width, target.format.width);
    box.bottom = MIN(box.top + WARP, target.rows.bottom);

    const Surface base = task->base;
    if (base.pixels)
        move_tile(tile, &base, box, false, lane);
    else
        for (uint32_t at = lane; at < WARP * TILE_PITCH_WORDS; at += WARP)
            tile[at] = 0;
    if (plane)
        fill_plane(plane, 0, lane);
    __syncwarp();
    PictureTile work = {(uint8_t *)tile, plane, box, layout, NULL};
    uint8_t *row = (uint8_t *)(tile + (size_t)lane * TILE_PITCH_WORDS);
    const Mark *marks = task->marks;
    const uint64_t *args = task->args;
    __builtin_assume(__isGlobal(marks) && __isGlobal(args));
    for (uint32_t first = 0, count = task->mark_count; first < count; first += WARP) {
        uint32_t hits =
            __ballot_sync(~0U, first + lane < count && may_paint_in(&marks[first + lane], args, box));
        for (; hits; hits &= hits - 1) {
            const Mark *mark = &marks[first + lowest_bit(hits)];
            if (!plane || !paint_if_picture(task, &work, mark, lane))
                paint_solid_mark(mark, args, row, layout, box.left, box.right, box.top + (int32_t)lane);
            __syncwarp();
        }
    }
    if (plane)
        lay_numbered_pictures(task, &work);
    __syncwarp();
    move_tile(tile, &target, box, true, lane);
}

__global__ void __launch_bounds__(TILE_WARPS *WARP, 5) fused_kernel(const Task *tasks) {
    __shared__ uint32_t tiles[TILE_WARPS][WARP * TILE_PITCH_WORDS];
    paint_tile(tasks, tiles[threadIdx.x / WARP], NULL);
}

__global__ void __launch_bounds__(TILE_WARPS *WARP, 4) fused_picture_kernel(const Task *tasks) {
    __shared__ uint32_t tiles[TILE_WARPS][WARP * TILE_PITCH_WORDS];
    __shared__ __align__(4) uint16_t planes[TILE_WARPS][WARP * PLANE_PITCH];
    paint_tile(tasks, tiles[threadIdx.x / WARP], planes[threadIdx.x / WARP]);
}

/* A job may ask for any block that CUDA allows. */
__global__ void __launch_bounds__(1024) literal_kernel(const __grid_constant__ Task task) {
    ThreadPlace place = {blockIdx.x, blockIdx.y, threadIdx.x, threadIdx.y};
    run_literal_thread(&task, place);
}

static uint32_t parts(int32_t whole, int32_t part) {
    return (uint32_t)((whole + part - 1) / part);
}

cudaError_t launch_fused(const Task *tasks, uint32_t count, Extent extent, bool has_pictures,
                         cudaStream_t stream) {
    uint32_t across = MAX(parts(extent.width, TILE_MAX_WIDTH), parts(extent.row_nbytes, TILE_ROW_NBYTES));
    void *arguments[] = {&tasks};
    dim3 grid((across * parts(extent.rows, WARP) - 1) / TILE_WARPS + 1, count);
    if (has_pictures)
        return cudaLaunchKernel((const void *)fused_picture_kernel, grid, dim3(TILE_WARPS * WARP), arguments,
                                0, stream);
    return cudaLaunchKernel((const void *)fused_kernel, grid, dim3(TILE_WARPS * WARP), arguments, 0, stream);
}

cudaError_t launch_literal(const Task *task, cudaStream_t stream) {
    Task copy = *task;
    dim3 grid(copy.launch.grid_x, copy.launch.grid_y);
    /* The largest legal grid would run for days. Blocks past the work change nothing, so they can be left
     * off. */
    if ((uint64_t)copy.launch.grid_x * copy.launch.grid_y > 1U << 26)
        grid = dim3((uint32_t)MAX(copy.busy_blocks.right, 1), (uint32_t)MAX(copy.busy_blocks.bottom, 1));
    void *arguments[] = {&copy};
    return cudaLaunchKernel((const void *)literal_kernel, grid,
                            dim3(copy.launch.block_x, copy.launch.block_y), arguments, 0, stream);
}

KernelShape fused_shape(void) {
    return {(const void *)fused_kernel, TILE_WARPS * WARP};
}

KernelShape literal_shape(int block_threads) {
    return {(const void *)literal_kernel, block_threads};
}
