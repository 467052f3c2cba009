/* A raster's chunk on the CPU: the first pass, and in encoder 2 the probe that may call for a search. */
#include "pipeline/base/isa.h"
#include "pipeline/codec/deflate_avx2.h"
#include "pipeline/codec/deflate_avx512.h"
#include "pipeline/codec/deflate_host.h"
#include "pipeline/codec/deflate_search.h"
#include "pipeline/codec/longest_match.h"

typedef struct {
    const Symbols *symbols;
    const MatchRules *rules;
    uint32_t *token_starts; /* by segment, and one more */
    FlatToken *tokens;      /* of a binary raster */
    size_t count;           /* of those, or of text's sequences */
    DeflateBlock block;
} FirstPass;

static uint32_t compare_word(const Symbols *symbols, int32_t start, int32_t distance) {
    if (symbols->text_symbols || !distance || start + symbols->history < distance ||
        start + 32 > symbols->length)
        return compare_symbols(symbols, start, distance);
    const uint8_t *bytes = symbols->bytes + start;
    uint32_t equal = 0;
    for (int32_t i = 0; i < 32; i += 8)
        equal |= zero_bytes(load_eight(bytes + i) ^ load_eight(bytes + i - distance)) << i;
    return equal;
}

static uint32_t match_segment(const FirstPass *pass, uint32_t segment, Sequence *sequences) {
#ifdef __x86_64__
    if (isa_has_avx2())
        return match_segment_avx2(pass->symbols, pass->rules, segment, sequences);
#endif
    Masks masks[SEGMENT_MASKS];
    masks[SEGMENT_WORDS] = (Masks){{0}};
    for (uint32_t word = 0; word < SEGMENT_WORDS; word++)
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            masks[word].equal[k] = compare_word(
                pass->symbols, (int32_t)(segment * SEGMENT_LENGTH + 32 * word), pass->rules->distances[k]);
    return parse_segment(masks, segment_length(pass->symbols, segment), pass->rules->shortest_run, sequences,
                         1);
}

static FlatToken *match_binary_segment(const FirstPass *pass, uint32_t segment, FlatToken *end) {
    Sequence sequences[SEGMENT_LENGTH];
    const uint8_t *bytes = pass->symbols->bytes + (size_t)segment * SEGMENT_LENGTH;
    for (uint32_t i = 0, count = match_segment(pass, segment, sequences); i < count; i++) {
        for (uint32_t left = sequence_literals(sequences[i]); left > 0; left--)
            *end++ = *bytes++;
        if (sequence_run(sequences[i]))
            end = put_flat_match(end, sequence_run(sequences[i]), sequence_candidate(sequences[i]));
        bytes += sequence_run(sequences[i]);
    }
    return end;
}

static void match_binary(FirstPass *pass, FlatToken *tokens) {
#ifdef __x86_64__
    if (isa_has_avx2()) {
        (isa_has_avx512() ? match_binary_avx512 : match_binary_avx2)(pass->symbols, pass->rules, tokens,
                                                                     pass->token_starts);
        return;
    }
#endif
    uint32_t *starts = pass->token_starts;
    for (uint32_t segment = 0; segment < segment_count(pass->symbols->length); segment++)
        starts[segment + 1] =
            (uint32_t)(match_binary_segment(pass, segment, tokens + starts[segment]) - tokens);
}

static void count_text(FirstPass *pass, Sequence *sequences) {
    const Symbols symbols = *pass->symbols;
    const uint16_t *distances = pass->rules->distances;
    size_t count = 0;
    int32_t at = 0;
    for (uint32_t segment = 0; segment < segment_count(symbols.length); segment++) {
        uint32_t token_count = pass->token_starts[segment];
        for (size_t end = count + match_segment(pass, segment, sequences + count); count < end; count++) {
            at = pass_sequence(PASS_COUNT, &pass->block, NULL, &symbols, distances, sequences[count], at);
            token_count += sequence_token_count(sequences[count]);
        }
        pass->token_starts[segment + 1] = token_count;
    }
    pass->count = count;
}

static void count_binary(FirstPass *pass, FlatToken *tokens) {
    pass->tokens = tokens;
    match_binary(pass, tokens);
    pass->count = pass->token_starts[segment_count(pass->symbols->length)];
    count_flat_tokens(tokens, pass->count, pass->rules->distances, &pass->block);
}

static BitWriter write_text(FirstPass *pass, const Sequence *sequences, BitWriter writer) {
    const Symbols symbols = *pass->symbols;
    const uint16_t *distances = pass->rules->distances;
    int32_t at = 0;
    for (size_t i = 0, count = pass->count; i < count; i++)
        at = pass_sequence(PASS_WRITE, &pass->block, &writer, &symbols, distances, sequences[i], at);
    return writer;
}

static void write_block(FirstPass *pass, const void *tokens, uint8_t *out) {
    BitWriter writer = start_coded_block(&pass->block, out);
    if (pass->symbols->text_symbols)
        writer = write_text(pass, tokens, writer);
    else
        write_flat_tokens(tokens, pass->count, pass->rules->distances, &pass->block, &writer);
    put_block_end(&pass->block, &writer);
}

static uint32_t try_needle(const FirstPass *pass, const Prices *prices, uint32_t number) {
    uint32_t segments = segment_count(pass->symbols->length);
    uint32_t token = needle_token(number, pass->token_starts[segments]);
    uint32_t segment = segment_of_token(pass->token_starts, segments, token);
    Sequence sequences[SEGMENT_LENGTH];
    const uint32_t *start = pass->token_starts + segment;
    if (pass->tokens)
        unflatten_tokens(pass->tokens + start[0], start[1] - start[0], sequences);
    else
        match_segment(pass, segment, sequences);
    Needle needle = needle_make(pass->symbols, pass->rules, segment, sequences, token - *start);
    Match match = find_longest_match(pass->symbols->bytes + needle.offset, needle.most_nbytes, needle.reach);
    return needle_saving(pass->symbols, pass->rules, prices, &needle, match);
}

static Verdict probe(const FirstPass *pass, const Prices *prices, size_t nbytes) {
    uint32_t besides = segment_saving(pass->symbols, (uint32_t)nbytes);
    Verdict verdict = first_verdict(besides);
    for (uint32_t count = 0, saving = 0; verdict == PROBE_AGAIN;
         verdict = probe_verdict(saving, count, besides))
        for (uint32_t end = count + NEEDLES_PER_ROUND; count < end; count++)
            saving += besides + try_needle(pass, prices, count);
    return verdict;
}

/* Returns `nbytes`, the first pass's size, unless a search has written a smaller chunk. */
static size_t try_search(const FirstPass *pass, size_t nbytes, Buffer *scratch, uint8_t *out) {
    if (pass->rules->encoder < 2 || !is_worth_probing((uint32_t)nbytes, symbols_nbytes(pass->symbols)))
        return nbytes;
    Prices prices;
    for (uint32_t symbol = 0; symbol < ALL_SYMBOLS; symbol++)
        prices.bits[symbol] = symbol_price(&pass->block, symbol);
    Verdict verdict = probe(pass, &prices, nbytes);
    if (verdict == PROBE_KEEP)
        return nbytes;
    MatchRules second = search_rules(*pass->rules, &prices, verdict);
    return deflate_by_search(pass->symbols, &second, &prices, nbytes, scratch, out);
}

size_t deflate_raster(const Symbols *symbols, const MatchRules *rules, Buffer *scratch, uint8_t *out) {
    size_t segments = segment_count(symbols->length);
    size_t starts_nbytes = (segments + 1) * sizeof(uint32_t);
    size_t tokens_nbytes = symbols->text_symbols
                               ? segments * max_segment_sequences(true) * sizeof(Sequence)
                               : ((size_t)symbols->length + FLAT_TOKEN_SLACK) * sizeof(FlatToken);
    buffer_clear(scratch);
    FirstPass pass = {symbols, rules, buffer_extend(scratch, round_up(starts_nbytes + tokens_nbytes, 8))};
    if (!pass.token_starts)
        return 0;
    pass.token_starts[0] = 0;
    if (symbols->text_symbols)
        count_text(&pass, (void *)(scratch->bytes + starts_nbytes));
    else
        count_binary(&pass, (void *)(scratch->bytes + starts_nbytes));
    uint32_t raw_nbytes = symbols_nbytes(symbols);
    size_t coded_nbytes = plan_coded_block(&pass.block, allows_fixed_codes(rules->encoder, raw_nbytes));
    size_t nbytes = MIN(coded_nbytes, stored_chunk_nbytes(raw_nbytes));
    size_t searched_nbytes = try_search(&pass, nbytes, scratch, out);
    if (searched_nbytes < nbytes)
        return searched_nbytes;
    if (nbytes == stored_chunk_nbytes(raw_nbytes))
        return deflate_stored(symbols->bytes + symbol_offset(symbols, 0), raw_nbytes, out);
    write_block(&pass, scratch->bytes + starts_nbytes, out); /* a search may have moved the scratch */
    return nbytes;
}
