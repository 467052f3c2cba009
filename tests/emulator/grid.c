/* The fortified longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE
#include "tests/emulator/grid.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WARP = 32, MAX_THREADS = 1024, STACK_NBYTES = 128 * 1024, GUARD_NBYTES = 64 * 1024 };

typedef enum { READY, AT_WARP, AT_BLOCK, DONE } State;

typedef struct {
    jmp_buf resume;
    bool started;
    State state;
    uint3 place;
    uint32_t mask, source_lane;
    uint64_t value;
    WarpResult result;
} Fiber;

uint3 threadIdx, blockIdx, blockDim, gridDim;

/* The linker's marks round every __shared__ variable. */
extern char __start_emulated_shared[], __stop_emulated_shared[];

static struct {
    const Kernel *kernel;
    const void *arguments;
    Fiber fibers[MAX_THREADS], *current;
    unsigned thread_count, votes, counted_votes;
    bool backwards; /* every other block, so that a missing barrier shows whichever way it points */
    jmp_buf scheduler;
} block;

static _Noreturn void stop(const char *why) {
    fprintf(stderr, "emulated GPU: %s, in block (%u, %u)\n", why, blockIdx.x, blockIdx.y);
    abort();
}

/* swapcontext makes a system call each time, so contexts only start the fibers. */
static void yield(State state) {
    block.current->state = state;
    if (!_setjmp(block.current->resume))
        _longjmp(block.scheduler, 1);
}

static void fiber_main(void) {
    for (;;) {
        block.kernel->call(block.arguments);
        yield(DONE);
    }
}

static void start_fiber(Fiber *fiber) {
    static ucontext_t context;
    char *stack = mmap(NULL, GUARD_NBYTES + STACK_NBYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_NBYTES, PROT_NONE) || getcontext(&context))
        stop("there is no memory for a thread's stack");
    /* Stacks that all end on a page would share a few sets of the cache. */
    size_t skew = (size_t)(fiber - block.fibers) % 64 * 64;
    context.uc_stack = (stack_t){.ss_sp = stack + GUARD_NBYTES, .ss_size = STACK_NBYTES - skew};
    fiber->started = true;
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

static void resume(Fiber *fiber) {
    block.current = fiber;
    threadIdx = fiber->place;
    if (_setjmp(block.scheduler))
        return;
    if (block.current->started)
        _longjmp(block.current->resume, 1);
    start_fiber(block.current);
}

/* Lets the lanes of `mask` go on if all that still run have come. */
static bool release_lanes(Fiber *lanes, unsigned lane_count, uint32_t mask) {
    uint32_t come = 0;
    uint32_t ballot = 0;
    for (unsigned lane = 0; lane < lane_count; lane++) {
        if (!(mask >> lane & 1) || lanes[lane].state == DONE)
            continue;
        if (lanes[lane].state != AT_WARP || lanes[lane].mask != mask)
            return false;
        come |= 1U << lane;
        ballot |= (uint32_t)(lanes[lane].value != 0) << lane;
    }
    for (uint32_t left = come; left; left &= left - 1) {
        Fiber *fiber = &lanes[__builtin_ctz(left)];
        bool defined = (uint64_t)come >> fiber->source_lane & 1;
        fiber->result = (WarpResult){defined ? lanes[fiber->source_lane].value : 0xa5a5a5a5a5a5a5a5, ballot};
        for (unsigned lane = 0; fiber->source_lane == MATCH_LANES && lane < lane_count; lane++)
            fiber->result.equal |= (uint32_t)(lanes[lane].value == fiber->value) << lane & come;
        fiber->state = READY;
    }
    return true;
}

/* Until each lane has ended or waits for the block. */
static void run_warp(Fiber *lanes, unsigned lane_count) {
    for (bool waiting = true; waiting;) {
        for (unsigned turn = 0; turn < lane_count; turn++) {
            Fiber *fiber = &lanes[block.backwards ? lane_count - 1 - turn : turn];
            if (fiber->state == READY)
                resume(fiber);
        }
        bool released = waiting = false;
        for (unsigned lane = 0; lane < lane_count; lane++) {
            if (lanes[lane].state == AT_WARP) {
                waiting = true;
                released |= release_lanes(lanes, lane_count, lanes[lane].mask);
            }
        }
        if (waiting && !released)
            stop("a warp waits for a lane that is at another barrier");
    }
}

static void run_block(void) {
    unsigned warp_count = (block.thread_count + WARP - 1) / WARP;
    block.backwards = !block.backwards;
    for (unsigned thread = 0; thread < block.thread_count; thread++)
        block.fibers[thread].state = READY;
    for (bool running = true; running;) {
        for (unsigned turn = 0; turn < warp_count; turn++) {
            unsigned first = WARP * (block.backwards ? warp_count - 1 - turn : turn);
            run_warp(block.fibers + first,
                     first + WARP < block.thread_count ? WARP : block.thread_count - first);
        }
        block.counted_votes = block.votes;
        block.votes = 0;
        running = false;
        for (unsigned thread = 0; thread < block.thread_count; thread++) {
            if (block.fibers[thread].state == AT_BLOCK) {
                block.fibers[thread].state = READY;
                running = true;
            }
        }
    }
}

void run_grid(const Kernel *kernel, const void *arguments) {
    gridDim = kernel->grid;
    blockDim = kernel->block;
    block.kernel = kernel;
    block.arguments = arguments;
    block.thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned thread = 0; thread < block.thread_count; thread++)
        block.fibers[thread].place =
            (uint3){thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y};
    memset(__start_emulated_shared, 0xa5,
           (uintptr_t)__stop_emulated_shared - (uintptr_t)__start_emulated_shared);
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
                run_block();
}

unsigned meet_block(bool vote) {
    block.votes += vote;
    yield(AT_BLOCK);
    return block.counted_votes;
}

unsigned own_lane(void) {
    return (unsigned)(block.current - block.fibers) % WARP;
}

WarpResult meet_warp(uint32_t mask, uint64_t value, unsigned source_lane) {
    Fiber *fiber = block.current;
    if (!(mask >> own_lane() & 1))
        stop("a lane is not in the mask that it gave");
    fiber->mask = mask;
    fiber->value = value;
    fiber->source_lane = source_lane;
    yield(AT_WARP);
    return fiber->result;
}
