#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes) {
    fuzz_language(expr_parse, bytes, nbytes);
    return 0;
}
