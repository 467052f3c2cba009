/* Encoder 2's second pass, a block to a chunk. It is a kernel of its own because most blocks end at the
 * probe, and the first pass should not pay for its registers. */
#include "cuda/block_coder.cuh"
#include "cuda/kernels.h"
#include "cuda/probe.cuh"

typedef struct {
    const Symbols *symbols;
    const MatchRules *rules;
    uint32_t *slots;
    uint16_t *near_links, *long_links; /* by chain_place */
    Chain chain;
    Phrase *phrases;
    uint32_t stretch_room;
    uint32_t *phrase_counts;
} Search;

/* A tile's pixels take their slots in order: warp by warp, and within a warp from the nearest lane before. */
KERNEL_FN void link_tile(const Search *search, uint32_t bits, int32_t offset, bool hashed, uint16_t *links) {
    uint32_t lane = threadIdx.x % WARP;
    uint32_t slots[TABLE_COUNT] = {~0U, ~0U, ~0U};
    uint32_t peers[TABLE_COUNT];
    uint32_t seen[TABLE_COUNT] = {0, 0, 0};
    if (hashed)
        find_slots(search->symbols->bytes + offset, bits, slots);
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        peers[table] = __match_any_sync(~0U, slots[table]);
    for (uint32_t turn = 0; turn < BLOCK_WARPS; turn++) {
        if (turn == threadIdx.x / WARP) {
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                seen[table] = hashed ? search->slots[slots[table]] : 0;
            __syncwarp();
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                if (hashed && peers[table] >> lane == 1)
                    search->slots[slots[table]] = (uint32_t)offset;
        }
        __syncthreads();
    }
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        uint32_t before = peers[table] & ((1U << lane) - 1);
        uint32_t nearest = __shfl_sync(~0U, (uint32_t)offset, (int)highest_bit(before | 1));
        links[table] = hashed ? link_to(offset, before ? nearest : seen[table]) : 0;
    }
}

KERNEL_FN void link_pixels(const Search *search) {
    const Symbols *symbols = search->symbols;
    const MatchRules *rules = search->rules;
    uint32_t bits = table_bits(symbols->history + symbols->length);
    for (uint32_t slot = threadIdx.x; slot < (uint32_t)TABLE_COUNT << bits; slot += BLOCK_THREADS)
        search->slots[slot] = 0x01010101U * EMPTY_SLOT_BYTE;
    __syncthreads();
    uint32_t per_row = (rules->row_length - rules->lead) / rules->step;
    uint32_t count = (uint32_t)(symbols->history + symbols->length) / rules->row_length * per_row;
    for (uint32_t first = 0; first < count; first += BLOCK_THREADS) {
        uint32_t pixel = MIN(first + threadIdx.x, count - 1);
        bool exists = first + threadIdx.x < count;
        int32_t at = (int32_t)(pixel * rules->step + (pixel / per_row + 1) * rules->lead) - symbols->history;
        int32_t offset = symbol_offset(symbols, at);
        uint16_t links[TABLE_COUNT];
        link_tile(search, bits, offset, exists && is_hashed(symbols, rules, offset), links);
        if (!exists)
            continue;
        uint32_t place = chain_place(&search->chain, symbols, offset);
        search->near_links[place] = near_link(symbols, offset, links[SHORT_TABLE], links[MIDDLE_TABLE]);
        search->long_links[place] = links[LONG_TABLE];
    }
    __syncthreads();
}

KERNEL_FN void pass_part(Pass pass, DeflateBlock *block, BitWriter *writer, const Search *search,
                         uint32_t stretch) {
    const uint8_t *bytes =
        search->symbols->bytes + symbol_offset(search->symbols, (int32_t)(stretch * STRETCH_LENGTH));
    const Phrase *phrase = search->phrases + (size_t)stretch * search->stretch_room;
    for (const Phrase *end = phrase + search->phrase_counts[stretch]; phrase < end; phrase++)
        bytes = pass_phrase(pass, block, writer, bytes, *phrase);
}

/* Parsers go their own ways, so the few stretches are dealt out over all the warps. */
KERNEL_FN void parse_and_count(DeflateBlock *block, const Search *search, const Prices *prices) {
    const Symbols symbols = *search->symbols;
    uint32_t stretch = threadIdx.x % WARP * BLOCK_WARPS + threadIdx.x / WARP;
    for (; stretch < stretch_count(symbols.length); stretch += BLOCK_THREADS) {
        Phrase *phrases = search->phrases + (size_t)stretch * search->stretch_room;
        Parser parser = parser_start(&symbols, search->rules, stretch, phrases);
        while (parser.pixel.at < parser.end) {
            uint32_t place = chain_place(&search->chain, &symbols, symbol_offset(&symbols, parser.pixel.at));
            parser_step(&parser, &symbols, search->rules, prices, &search->chain, search->near_links[place]);
        }
        search->phrase_counts[stretch] = (uint32_t)(parser_finish(&parser) - phrases);
        pass_part(PASS_COUNT, block, NULL, search, stretch);
    }
    __syncthreads();
}

__global__ void __launch_bounds__(BLOCK_THREADS, 4) search_kernel(const ChunkTask *chunks, Piece *pieces) {
    __shared__ FirstPassNotes notes;
    __shared__ DeflateBlock block;
    const ChunkTask *task = &chunks[blockIdx.x];
    Piece piece = pieces[blockIdx.x];
    if (!task->raster.deflates || task->raster.encoder < 2 ||
        !is_worth_probing(piece.nbytes, piece.raw_nbytes))
        return;
    uint8_t *scratch = task->scratch;
    ChunkLayout layout = chunk_layout(&task->raster, task->rows.bottom - task->rows.top);
    for (uint32_t word = threadIdx.x; word < sizeof notes / 4; word += BLOCK_THREADS)
        ((uint32_t *)&notes)[word] = ((const uint32_t *)(scratch + layout.notes))[word];
    __syncthreads();
    if (!probe_calls_for_search(&notes, (const Sequence *)(scratch + layout.sequences),
                                (uint32_t *)(scratch + layout.token_starts), piece.nbytes))
        return;
    if (threadIdx.x == 0)
        notes.rules = search_rules(notes.rules, &notes.prices);
    __syncthreads();
    uint16_t *long_links = (uint16_t *)(scratch + layout.long_links);
    Search search = {&notes.symbols,
                     &notes.rules,
                     (uint32_t *)(scratch + layout.slots),
                     (uint16_t *)(scratch + layout.near_links),
                     long_links,
                     {long_links, highest_bit(notes.rules.step), ~0U},
                     (Phrase *)(scratch + layout.sequences),
                     max_stretch_phrases(task->raster.kind == RASTER_TEXT),
                     (uint32_t *)(scratch + layout.sequence_counts)};
    clear_block(&block);
    link_pixels(&search);
    parse_and_count(&block, &search, &notes.prices);
    Coding coding = {stretch_count(notes.symbols.length), (uint32_t *)(scratch + layout.bit_offsets),
                     scratch};
    piece.nbytes = code_block(&block, &search, coding, allows_fixed_codes(2, piece.raw_nbytes), piece.nbytes);
    if (threadIdx.x == 0)
        pieces[blockIdx.x] = piece;
}

cudaError_t launch_search(const ChunkTask *chunks, uint32_t count, Piece *pieces, cudaStream_t stream) {
    void *arguments[] = {&chunks, &pieces};
    return cudaLaunchKernel((const void *)search_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                            stream);
}
