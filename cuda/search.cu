/* Encoder 2's second pass, in four kernels: a block probes a chunk, a block links it, a warp parses each of
 * its stretches, and a block codes the phrases. Most chunks end at the probe. */
#include "cuda/block_coder.cuh"
#include "cuda/kernels.h"
#include "cuda/links.cuh"
#include "cuda/probe.cuh"

enum {
    PARSING_WARPS = 2,
    PARSING_BLOCKS = 16, /* for a chunk; so in one of the usual size, no warp has two stretches */
    STRETCH_PARTS = STRETCH_LENGTH / SEGMENT_LENGTH,
};

typedef struct {
    const Symbols *symbols;
    Phrase *phrases;
    uint32_t stretch_room;
    uint32_t *counts;      /* by stretch */
    uint32_t *part_starts; /* in bytes */
} Parse;

KERNEL_FN ChunkLayout layout_of(const ChunkTask *task) {
    return chunk_layout(&task->raster, task->rows.bottom - task->rows.top);
}

KERNEL_FN Parse parse_in(const ChunkTask *task, const ChunkLayout *layout, const Symbols *symbols) {
    return {symbols, (Phrase *)(task->scratch + layout->sequences),
            max_stretch_phrases(task->raster.kind == RASTER_TEXT),
            (uint32_t *)(task->scratch + layout->sequence_counts),
            (uint32_t *)(task->scratch + layout->token_starts)};
}

/* False, in every thread, unless the chunk has reached this stage. */
KERNEL_FN bool load_notes(const ChunkTask *task, const ChunkLayout *layout, SearchStage stage,
                          FirstPassNotes *notes) {
    const FirstPassNotes *stored = (const FirstPassNotes *)(task->scratch + layout->notes);
    if (!task->raster.deflates || task->raster.encoder < 2 || stored->stage != stage)
        return false;
    for (uint32_t word = threadIdx.x; word < sizeof *notes / 4; word += blockDim.x)
        ((uint32_t *)notes)[word] = ((const uint32_t *)stored)[word];
    __syncthreads();
    return true;
}

/* It mostly waits, so it takes few registers, which leaves room for other batches' kernels. */
__global__ void __launch_bounds__(BLOCK_THREADS, 6)
    probe_kernel(const ChunkTask *chunks, const Piece *pieces) {
    __shared__ FirstPassNotes notes;
    const ChunkTask *task = &chunks[blockIdx.x];
    uint8_t *scratch = task->scratch;
    ChunkLayout layout = layout_of(task);
    if (!load_notes(task, &layout, STAGE_PROBE, &notes))
        return;
    Verdict verdict = probe(&notes, (const Sequence *)(scratch + layout.sequences),
                            (const uint32_t *)(scratch + layout.sequence_counts),
                            (uint32_t *)(scratch + layout.token_starts), pieces[blockIdx.x].nbytes);
    FirstPassNotes *stored = (FirstPassNotes *)(scratch + layout.notes);
    if (verdict != PROBE_KEEP && threadIdx.x == 0) {
        stored->rules = search_rules(notes.rules, &notes.prices, verdict);
        stored->stage = STAGE_SEARCH;
    }
}

__global__ void __launch_bounds__(BLOCK_THREADS, 4) link_kernel(const ChunkTask *chunks) {
    __shared__ FirstPassNotes notes;
    const ChunkTask *task = &chunks[blockIdx.x];
    uint8_t *scratch = task->scratch;
    ChunkLayout layout = layout_of(task);
    if (!load_notes(task, &layout, STAGE_SEARCH, &notes))
        return;
    FirstPassNotes *stored = (FirstPassNotes *)(scratch + layout.notes);
    uint32_t count = list_anchors(&notes.symbols, &notes.rules, (Anchor *)(scratch + layout.anchors));
    if (threadIdx.x == 0)
        stored->anchor_count = count;
}

/* Eight lanes compare the bytes at each distance. */
KERNEL_FN uint32_t glance(const Lookout *lookout) {
    uint32_t lane = threadIdx.x % WARP;
    uint32_t distances[GLANCE_DISTANCES];
    list_glance(lookout, distances);
    uint32_t distance = distances[0];
    UNROLL
    for (uint32_t k = 1; k < GLANCE_DISTANCES; k++)
        distance = lane / 8 == k ? distances[k] : distance;
    uint32_t most_nbytes = MIN(lookout->most_nbytes, (uint32_t)GLANCE_NBYTES);
    uint32_t at = MIN(lane % 8 * 8, (most_nbytes - 1) & ~7U);
    uint64_t difference = load_eight(lookout->bytes + at) ^ load_eight(lookout->bytes + at - distance);
    uint32_t nbytes = difference ? MIN(at + lowest_bit64(difference) / 8, most_nbytes) : most_nbytes;
    uint32_t differing = __ballot_sync(~0U, difference != 0) >> (lane & 24);
    nbytes = __shfl_sync(~0U, nbytes, (int)lowest_bit(differing | 128), 8);
    uint32_t rank = glance_rank({nbytes, distance});
    UNROLL
    for (int flipped = 8; flipped < WARP; flipped *= 2) {
        uint32_t other = __shfl_xor_sync(~0U, rank, flipped);
        rank = MAX(rank, other);
    }
    return rank;
}

KERNEL_FN void parse_stretches(const Search search, const Parse *parse) {
    for (uint32_t stretch = blockIdx.y * PARSING_WARPS + threadIdx.x / WARP;
         stretch < stretch_count(search.symbols.length); stretch += PARSING_BLOCKS * PARSING_WARPS) {
        Phrase *phrases = parse->phrases + (size_t)stretch * parse->stretch_room;
        Parser parser = parser_start(&search, stretch, phrases);
        while (parser.offset < parser.end) {
            Lookout lookout = parser_lookout(&parser, &search);
            parser_step(&parser, &search, lookout, parser_glances(&parser, &search) ? glance(&lookout) : 0);
        }
        parse->counts[stretch] = (uint32_t)(parser_finish(&parser) - phrases);
    }
}

__global__ void __launch_bounds__(PARSING_WARPS *WARP, 16) parse_kernel(const ChunkTask *chunks) {
    __shared__ FirstPassNotes notes;
    const ChunkTask *task = &chunks[blockIdx.x];
    ChunkLayout layout = layout_of(task);
    if (!load_notes(task, &layout, STAGE_SEARCH, &notes))
        return;
    Parse parse = parse_in(task, &layout, &notes.symbols);
    Search search = {notes.symbols, &notes.rules, &notes.prices,
                     (const Anchor *)(task->scratch + layout.anchors), notes.anchor_count};
    Search binary = search;
    binary.symbols.text_offsets = NULL;
    /* Two calls, so that each is compiled for one kind of symbol. */
    if (notes.symbols.text_offsets)
        parse_stretches(search, &parse);
    else
        parse_stretches(binary, &parse);
}

typedef struct {
    const Phrase *first, *end;
} Part;

/* A part is an even share of a stretch's phrases. There is one for each of the first pass's segments. */
KERNEL_FN Part part_of(const Parse *parse, uint32_t number) {
    uint32_t stretch = number / STRETCH_PARTS;
    uint32_t part_count =
        MIN(segment_count(parse->symbols->length) - stretch * STRETCH_PARTS, (uint32_t)STRETCH_PARTS);
    const Phrase *phrases = parse->phrases + (size_t)stretch * parse->stretch_room;
    uint32_t count = parse->counts[stretch];
    uint32_t place = number % STRETCH_PARTS;
    return {phrases + count * place / part_count, phrases + count * (place + 1) / part_count};
}

KERNEL_FN void pass_part(Pass pass, DeflateBlock *block, BitWriter *writer, const Parse *parse,
                         uint32_t number) {
    const uint8_t *bytes =
        parse->symbols->bytes + symbol_offset(parse->symbols, 0) + parse->part_starts[number];
    for (Part part = part_of(parse, number); part.first < part.end; part.first++)
        bytes = pass_phrase(pass, block, writer, bytes, *part.first);
}

KERNEL_FN void take_codes(DeflateBlock *, const Parse *) {}

KERNEL_FN void count_parts(DeflateBlock *block, const Parse *parse, uint32_t part_count) {
    clear_block(block);
    for (uint32_t number = threadIdx.x; number < part_count; number += BLOCK_THREADS) {
        uint32_t nbytes = 0;
        for (Part part = part_of(parse, number); part.first < part.end; part.first++)
            nbytes += phrase_nbytes(*part.first);
        parse->part_starts[number] = nbytes;
    }
    counts_to_starts(parse->part_starts, part_count);
    for (uint32_t number = threadIdx.x; number < part_count; number += BLOCK_THREADS)
        pass_part(PASS_COUNT, block, NULL, parse, number);
    __syncthreads();
}

__global__ void __launch_bounds__(BLOCK_THREADS, 4) recode_kernel(const ChunkTask *chunks, Piece *pieces) {
    __shared__ FirstPassNotes notes;
    __shared__ DeflateBlock block;
    const ChunkTask *task = &chunks[blockIdx.x];
    Piece piece = pieces[blockIdx.x];
    ChunkLayout layout = layout_of(task);
    if (!load_notes(task, &layout, STAGE_SEARCH, &notes))
        return;
    Parse parse = parse_in(task, &layout, &notes.symbols);
    Coding coding = {segment_count(notes.symbols.length), task->scratch, layout.out_nbytes};
    count_parts(&block, &parse, coding.part_count);
    piece.nbytes = code_block(&block, &parse, coding, allows_fixed_codes(2, piece.raw_nbytes), piece.nbytes);
    if (threadIdx.x == 0)
        pieces[blockIdx.x] = piece;
}

cudaError_t launch_search(const ChunkTask *chunks, uint32_t count, Piece *pieces, cudaStream_t stream) {
    void *arguments[] = {&chunks, &pieces};
    cudaError_t status =
        cudaLaunchKernel((const void *)probe_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0, stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)link_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                                  stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)parse_kernel, dim3(count, PARSING_BLOCKS),
                                  dim3(PARSING_WARPS * WARP), arguments, 0, stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)recode_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                                  stream);
    return status;
}
