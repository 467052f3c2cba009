#include "pipeline/output/manifest_reader.h"
#include "tests/fuzz/harness.h"

static void require_in_folder(const char *path) {
    REQUIRE(*path && *path != '/' && !strchr(path, '\n'));
    REQUIRE(!has_prefix(path, "../") && !strstr(path, "/../"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes) {
    ManifestReader reader;
    Error error = {0};
    bool more = manifest_open(&reader, memory_file(bytes, nbytes), "fuzz", "manifest.jsonl", &error);
    REQUIRE(more || *error.text);
    while (more) {
        ManifestEntry entry;
        if (!manifest_next(&reader, &entry, &error)) {
            more = error.kind == ERROR_INPUT;
            continue;
        }
        require_in_folder(entry.path);
        if (entry.into)
            require_in_folder(entry.into);
    }
    manifest_close(&reader);
    return 0;
}
