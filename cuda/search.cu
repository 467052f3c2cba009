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
    uint32_t *part_starts; /* in bytes */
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
        bool hashed = exists && is_hashed(symbols, rules, offset);
        uint16_t links[TABLE_COUNT] = {0, 0, 0};
        if (__syncthreads_or(hashed))
            link_tile(search, bits, offset, hashed, links);
        if (!exists)
            continue;
        uint32_t place = chain_place(&search->chain, symbols, offset);
        search->near_links[place] = near_link(symbols, offset, links[SHORT_TABLE], links[MIDDLE_TABLE]);
        search->long_links[place] = links[LONG_TABLE];
    }
    __syncthreads();
}

/* A part is an even share of a stretch's phrases. There is one for each of the first pass's segments. */
enum { STRETCH_PARTS = STRETCH_LENGTH / SEGMENT_LENGTH };

typedef struct {
    const Phrase *first, *end;
} PhraseRange;

KERNEL_FN PhraseRange part_phrases(const Search *search, uint32_t part) {
    uint32_t stretch = part / STRETCH_PARTS;
    uint32_t part_count =
        MIN(segment_count(search->symbols->length) - stretch * STRETCH_PARTS, (uint32_t)STRETCH_PARTS);
    const Phrase *phrases = search->phrases + (size_t)stretch * search->stretch_room;
    uint32_t count = search->phrase_counts[stretch];
    uint32_t place = part % STRETCH_PARTS;
    PhraseRange range = {phrases + count * place / part_count, phrases + count * (place + 1) / part_count};
    return range;
}

KERNEL_FN void pass_part(Pass pass, DeflateBlock *block, BitWriter *writer, const Search *search,
                         uint32_t part) {
    const uint8_t *bytes =
        search->symbols->bytes + symbol_offset(search->symbols, 0) + search->part_starts[part];
    PhraseRange range = part_phrases(search, part);
    for (const Phrase *phrase = range.first; phrase < range.end; phrase++)
        bytes = pass_phrase(pass, block, writer, bytes, *phrase);
}

KERNEL_FN void count_parts(DeflateBlock *block, const Search *search, uint32_t part_count) {
    for (uint32_t part = threadIdx.x; part < part_count; part += BLOCK_THREADS) {
        PhraseRange range = part_phrases(search, part);
        uint32_t nbytes = 0;
        for (const Phrase *phrase = range.first; phrase < range.end; phrase++)
            nbytes += phrase_nbytes(*phrase);
        search->part_starts[part] = nbytes;
    }
    counts_to_starts(search->part_starts, part_count);
    for (uint32_t part = threadIdx.x; part < part_count; part += BLOCK_THREADS)
        pass_part(PASS_COUNT, block, NULL, search, part);
    __syncthreads();
}

/* Stretches take very different times, so each warp asks for the next. */
KERNEL_FN void parse_stretches(const Search *search, const Symbols symbols, const Prices *prices,
                               uint32_t *taken_count) {
    for (uint32_t stretch = threadIdx.x / WARP; stretch < stretch_count(symbols.length);) {
        Phrase *phrases = search->phrases + (size_t)stretch * search->stretch_room;
        Parser parser = parser_start(&symbols, search->rules, stretch, phrases);
        while (parser.pixel.at < parser.end) {
            uint32_t place = chain_place(&search->chain, &symbols, symbol_offset(&symbols, parser.pixel.at));
            parser_step(&parser, &symbols, search->rules, prices, &search->chain, search->near_links[place]);
        }
        search->phrase_counts[stretch] = (uint32_t)(parser_finish(&parser) - phrases);
        stretch = __shfl_sync(~0U, threadIdx.x % WARP ? 0 : atomicAdd(taken_count, 1), 0);
    }
}

/* Two calls, so that each is compiled for one kind of symbol. */
KERNEL_FN void parse(const Search *search, const Prices *prices) {
    __shared__ uint32_t taken_count;
    if (threadIdx.x == 0)
        taken_count = BLOCK_WARPS;
    __syncthreads();
    const Symbols *symbols = search->symbols;
    Symbols binary = {symbols->bytes, NULL, NULL, symbols->length, symbols->history};
    if (symbols->text_offsets)
        parse_stretches(search, *symbols, prices, &taken_count);
    else
        parse_stretches(search, binary, prices, &taken_count);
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
                     (uint32_t *)(scratch + layout.sequence_counts),
                     (uint32_t *)(scratch + layout.token_starts)};
    clear_block(&block);
    link_pixels(&search);
    parse(&search, &notes.prices);
    Coding coding = {segment_count(notes.symbols.length), (uint32_t *)(scratch + layout.bit_offsets),
                     scratch};
    count_parts(&block, &search, coding.part_count);
    piece.nbytes = code_block(&block, &search, coding, allows_fixed_codes(2, piece.raw_nbytes), piece.nbytes);
    if (threadIdx.x == 0)
        pieces[blockIdx.x] = piece;
}

cudaError_t launch_search(const ChunkTask *chunks, uint32_t count, Piece *pieces, cudaStream_t stream) {
    void *arguments[] = {&chunks, &pieces};
    return cudaLaunchKernel((const void *)search_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                            stream);
}
