/* Encodes a chunk per block, and gathers the finished bytes for one copy to the host. */
#include "cuda/checksum.cuh"
#include "cuda/deflate.cuh"
#include "cuda/pack.cuh"

KERNEL_FN Symbols pack_binary_symbols(const ChunkTask *task, PngFilter filter, ChunkLayout layout,
                                      Symbols symbols, int32_t first_row) {
    const Raster *raster = &task->raster;
    symbols.bytes = surface_row(&task->source, task->rows.top);
    if (raster_is_read_in_place(raster))
        return symbols;
    symbols.bytes = task->scratch + layout.raster;
    pack_rows(task, filter, first_row, task->scratch + layout.raster - symbols.history);
    return symbols;
}

KERNEL_FN Symbols pack_text_symbols(const ChunkTask *task, ChunkLayout layout, Symbols symbols,
                                    int32_t first_row) {
    uint8_t *text = task->scratch + layout.raster - (size_t)symbols.history * task->raster.symbol_nbytes;
    uint32_t *notes = (uint32_t *)(task->scratch + layout.text_symbols);
    uint32_t *offsets = (uint32_t *)(task->scratch + layout.text_offsets);
    __builtin_assume(notes && offsets); /* format_rows also takes NULL */
    format_rows(task, first_row, text, notes, offsets);
    symbols.bytes = text;
    symbols.text_symbols = notes + symbols.history;
    symbols.text_offsets = offsets + symbols.history;
    return symbols;
}

KERNEL_FN void leave_notes(const Deflation *work, const DeflateBlock *block, Piece piece,
                           FirstPassNotes *notes) {
    if (threadIdx.x == 0) {
        notes->symbols = work->symbols;
        notes->rules = *work->rules;
        notes->stage = is_worth_probing(piece.nbytes, piece.raw_nbytes) ? STAGE_PROBE : STAGE_DONE;
    }
    for (uint32_t symbol = threadIdx.x; symbol < ALL_SYMBOLS; symbol += BLOCK_THREADS)
        notes->prices.bits[symbol] = symbol_price(block, symbol);
}

KERNEL_FN Piece encode_deflated(const ChunkTask *task, PngFilter filter, bool text, SharedRoom *room,
                                MatchRules *rules, const CrcTables *tables) {
    const Raster *raster = &task->raster;
    int32_t row_count = task->rows.bottom - task->rows.top;
    int32_t first_row = chunk_first_row(raster, task->rows);
    ChunkLayout layout = chunk_layout(raster, row_count);
    Symbols symbols = {NULL, NULL, NULL, row_count * (int32_t)raster->row_length,
                       (task->rows.top - first_row) * (int32_t)raster->row_length};
    if (text)
        symbols = pack_text_symbols(task, layout, symbols, first_row);
    else
        symbols = pack_binary_symbols(task, filter, layout, symbols, first_row);
    if (threadIdx.x == 0)
        *rules = match_rules(raster, filter);
    __syncthreads();
    Deflation work = {symbols,
                      rules,
                      segment_count(symbols.length),
                      (Masks *)task->scratch,
                      (Sequence *)(task->scratch + layout.sequences),
                      (uint32_t *)(task->scratch + layout.sequence_counts),
                      (uint32_t *)(task->scratch + layout.token_starts)};
    Coding coding = {work.segments, task->scratch, layout.out_nbytes};
    const uint8_t *raw = symbols.bytes + symbol_offset(&symbols, 0);
    Piece piece;
    piece.raw_nbytes = symbols_nbytes(&symbols);
    piece.checksum = raster->kind == RASTER_PNG
                         ? block_adler32(raw, piece.raw_nbytes)
                         : block_crc32(tables, &room->crc_tables, raw, piece.raw_nbytes);
    piece.nbytes = deflate_chunk(room, &work, coding, text, raw, piece.raw_nbytes);
    if (raster->encoder >= 2)
        leave_notes(&work, &room->block, piece, (FirstPassNotes *)(task->scratch + layout.notes));
    return piece;
}

KERNEL_FN Piece encode_plain(const ChunkTask *task, PngFilter filter) {
    uint32_t nbytes = (uint32_t)(task->rows.bottom - task->rows.top) * task->raster.row_length;
    if (task->raster.kind == RASTER_TEXT)
        nbytes = format_rows(task, task->rows.top, task->scratch, NULL, NULL);
    else
        pack_rows(task, filter, task->rows.top, task->scratch);
    Piece piece = {nbytes, nbytes, 0};
    return piece;
}

__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    encode_kernel(const ChunkTask *chunks, const CrcTables *tables, Piece *pieces) {
    __shared__ ChunkTask task;
    __shared__ SharedRoom room;
    __shared__ MatchRules rules;
    if (threadIdx.x == 0)
        task = chunks[blockIdx.x];
    __syncthreads();
    PngFilter filter = pick_chunk_filter(&task);
    Piece piece;
    /* Two calls, so that each is compiled for one kind of symbol. */
    if (!task.raster.deflates)
        piece = encode_plain(&task, filter);
    else if (task.raster.kind == RASTER_TEXT)
        piece = encode_deflated(&task, filter, true, &room, &rules, tables);
    else
        piece = encode_deflated(&task, filter, false, &room, &rules, tables);
    if (threadIdx.x == 0)
        pieces[blockIdx.x] = piece;
}

__global__ void gather_kernel(const ChunkTask *chunks, const uint32_t *order, const Piece *pieces,
                              uint4 *out) {
    uint32_t before = 0;
    for (uint32_t turn = threadIdx.x; turn < blockIdx.x; turn += BLOCK_THREADS)
        before += (pieces[order[turn]].nbytes + 15) / 16;
    out += block_sum(before);
    uint32_t chunk = order[blockIdx.x];
    const uint4 *source = (const uint4 *)chunks[chunk].scratch;
    for (uint32_t at = threadIdx.x, count = (pieces[chunk].nbytes + 15) / 16; at < count; at += BLOCK_THREADS)
        out[at] = source[at];
}

__global__ void crc_tables_kernel(CrcTables *tables) {
    uint32_t crc = threadIdx.x;
    for (int slice = 0; slice < 4; slice++) {
        for (int bit = 0; bit < 8; bit++)
            crc = crc_times_x(crc);
        tables->slices[slice][threadIdx.x] = crc;
    }
    uint32_t power = crc_times_x(1U << 31);
    for (int k = 0; threadIdx.x == 0 && k < 32; k++) {
        tables->powers[k] = power;
        power = crc_multiply(power, power);
    }
}

cudaError_t launch_crc_tables(CrcTables *tables, cudaStream_t stream) {
    void *arguments[] = {&tables};
    return cudaLaunchKernel((const void *)crc_tables_kernel, dim3(1), dim3(256), arguments, 0, stream);
}

cudaError_t launch_encode(const ChunkTask *chunks, uint32_t count, const CrcTables *tables, Piece *pieces,
                          cudaStream_t stream) {
    void *arguments[] = {&chunks, &tables, &pieces};
    return cudaLaunchKernel((const void *)encode_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                            stream);
}

cudaError_t launch_gather(const ChunkTask *chunks, const uint32_t *order, uint32_t count, const Piece *pieces,
                          uint8_t *out, cudaStream_t stream) {
    void *arguments[] = {&chunks, &order, &pieces, &out};
    return cudaLaunchKernel((const void *)gather_kernel, dim3(count), dim3(BLOCK_THREADS), arguments, 0,
                            stream);
}
