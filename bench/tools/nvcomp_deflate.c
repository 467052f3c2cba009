/* Times nvCOMP's Deflate on files that are already in device memory, after one run to warm up.
 * Prints a line per timed run: algorithm, bytes in, bytes out, seconds. */
#include <cuda_runtime_api.h>
#include <nvcomp/deflate.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The largest chunk that nvCOMP advises. */
#define CHUNK_NBYTES ((size_t)65536)
#define CHECK(call) check((call) == 0, #call)

typedef struct {
    size_t nbytes, chunk_count;
    const void **chunks; /* on the device, as are the sizes */
    size_t *sizes;
} Input;

static void check(int ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "nvcomp-deflate: failed: %s\n", what);
        exit(1);
    }
}

static void *host_memory(size_t nbytes) {
    void *memory = malloc(nbytes + 1);
    check(memory != NULL, "malloc");
    return memory;
}

static void *device_memory(size_t nbytes) {
    void *memory = NULL;
    CHECK(cudaMalloc(&memory, nbytes + 1));
    return memory;
}

static void *move_to_device(void *host, size_t nbytes) {
    void *device = device_memory(nbytes);
    CHECK(cudaMemcpy(device, host, nbytes, cudaMemcpyHostToDevice));
    free(host);
    return device;
}

static void *chunk_pointers(uint8_t *first, size_t stride, size_t count) {
    void **pointers = host_memory(count * sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        pointers[i] = first + i * stride;
    return move_to_device(pointers, count * sizeof *pointers);
}

static Input upload_files(char **paths, int count) {
    Input input = {0};
    for (int i = 0; i < count; i++) {
        struct stat status;
        check(stat(paths[i], &status) == 0, paths[i]);
        input.nbytes += (size_t)status.st_size;
    }
    uint8_t *bytes = host_memory(input.nbytes);
    size_t filled = 0;
    for (int i = 0; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        check(file != NULL, paths[i]);
        filled += fread(bytes + filled, 1, input.nbytes - filled, file);
        fclose(file);
    }
    check(filled == input.nbytes, "reading the files");
    input.chunk_count = (input.nbytes + CHUNK_NBYTES - 1) / CHUNK_NBYTES;
    input.chunks = chunk_pointers(move_to_device(bytes, input.nbytes), CHUNK_NBYTES, input.chunk_count);
    size_t *sizes = host_memory(input.chunk_count * sizeof *sizes);
    for (size_t i = 0; i < input.chunk_count; i++)
        sizes[i] = i + 1 < input.chunk_count ? CHUNK_NBYTES : input.nbytes - i * CHUNK_NBYTES;
    input.sizes = move_to_device(sizes, input.chunk_count * sizeof *sizes);
    return input;
}

static size_t compressed_nbytes(const size_t *device_sizes, const nvcompStatus_t *device_statuses,
                                size_t count) {
    size_t *sizes = host_memory(count * sizeof *sizes);
    nvcompStatus_t *statuses = host_memory(count * sizeof *statuses);
    CHECK(cudaMemcpy(sizes, device_sizes, count * sizeof *sizes, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(statuses, device_statuses, count * sizeof *statuses, cudaMemcpyDeviceToHost));
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK(statuses[i]);
        total += sizes[i];
    }
    free(sizes);
    free(statuses);
    return total;
}

static void time_algorithm(const Input *input, int algorithm, long runs) {
    nvcompBatchedDeflateCompressOpts_t options = {.algorithm = algorithm};
    size_t count = input->chunk_count;
    size_t work_nbytes = 0;
    size_t stride = 0;
    CHECK(nvcompBatchedDeflateCompressGetTempSizeAsync(count, CHUNK_NBYTES, options, &work_nbytes,
                                                       input->nbytes));
    CHECK(nvcompBatchedDeflateCompressGetMaxOutputChunkSize(CHUNK_NBYTES, options, &stride));
    stride = (stride + 255) / 256 * 256;
    void *work = device_memory(work_nbytes);
    uint8_t *output = device_memory(count * stride);
    void **outputs = chunk_pointers(output, stride, count);
    size_t *sizes = device_memory(count * sizeof *sizes);
    nvcompStatus_t *statuses = device_memory(count * sizeof *statuses);
    CHECK(cudaMemset(statuses, 0, count * sizeof *statuses));
    cudaEvent_t began;
    cudaEvent_t ended;
    CHECK(cudaEventCreate(&began));
    CHECK(cudaEventCreate(&ended));
    for (long run = 0; run <= runs; run++) {
        float milliseconds = 0;
        CHECK(cudaEventRecord(began, NULL));
        CHECK(nvcompBatchedDeflateCompressAsync(input->chunks, input->sizes, CHUNK_NBYTES, count, work,
                                                work_nbytes, outputs, sizes, options, statuses, NULL));
        CHECK(cudaEventRecord(ended, NULL));
        CHECK(cudaEventSynchronize(ended));
        CHECK(cudaEventElapsedTime(&milliseconds, began, ended));
        if (run > 0)
            printf("%d %zu %zu %.9f\n", algorithm, input->nbytes, compressed_nbytes(sizes, statuses, count),
                   (double)milliseconds / 1e3);
    }
    CHECK(cudaFree(work));
    CHECK(cudaFree(output));
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: nvcomp-deflate RUNS FILE...\n", stderr);
        return 2;
    }
    Input input = upload_files(argv + 2, argc - 2);
    for (int algorithm = 1; algorithm <= 2; algorithm++)
        time_algorithm(&input, algorithm, strtol(argv[1], NULL, 10));
    return 0;
}
