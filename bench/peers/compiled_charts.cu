/* The formulas of bench/jobs/star.yaml and gabor.yaml as kernels, with the same doubles: what a tape costs.
 */
#include "pipeline/base/arithmetic.h"

enum { WIDTH = 1920, HEIGHT = 1080 };

KERNEL_FN double from_middle(uint32_t place, int side) {
    return place - (side - 1) / 2.0;
}

KERNEL_FN void store(uint8_t *images, uint32_t x, uint32_t y, double level) {
    images[((size_t)blockIdx.z * HEIGHT + y) * WIDTH + x] = (uint8_t)round_half_up(CLAMP(level, 0.0, 255.0));
}

extern "C" __global__ void star(uint8_t *images) {
    uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    double angle = angle_of(from_middle(y, HEIGHT), from_middle(x, WIDTH));
    store(images, x, y, 127.5 + 127.5 * sine_of(72 * angle + blockIdx.z, 0, true));
}

extern "C" __global__ void gabor(uint8_t *images) {
    uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    double u = from_middle(x, WIDTH);
    double v = from_middle(y, HEIGHT);
    double wave = 127.5 * sine_of(9 * (0.8 * u + 0.6 * v) + blockIdx.z, 0, true);
    store(images, x, y, 127.5 + wave * exp_of((0 - (u * u + v * v)) / 128000));
}
