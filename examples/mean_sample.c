/* Renders the first items of a job into memory, and prints the size and the mean sample of each array.
 *
 *     cc mean_sample.c $(pkg-config --cflags --libs render) && ./a.out job.yaml
 */
#include <render.h>

#include <stdio.h>
#include <stdlib.h>

static bool finish(RenderTask *task) {
    bool done = render_wait(task, RENDER_FOREVER) == RENDER_DONE;
    fprintf(stderr, "%s%s", render_warnings(task), render_errors(task));
    render_task_free(task);
    return done;
}

static void print_mean(const char *name, const RenderArray *array) {
    size_t count = array->nbytes / (size_t)array->sample_nbytes;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += array->sample_nbytes == 1 ? ((uint8_t *)array->data)[i] : ((uint16_t *)array->data)[i];
    printf("%s: %d x %d x %d, mean %.3f\n", name, array->width, array->height, array->channels,
           sum / (double)count);
}

int main(int argc, char **argv) {
    RenderJob *job = NULL;
    if (!finish(render_load(argc > 1 ? argv[1] : "job.yaml", NULL, &job)))
        return EXIT_FAILURE;
    const uint64_t indices[] = {0, 1, 2, 3};
    size_t count = render_item_count(job) < 4 ? 1 : 4;
    RenderArray *arrays = calloc(render_array_count(job) + 1, sizeof *arrays);
    bool done = arrays && finish(render_draw(job, indices, count, RENDER_HOST, arrays));
    for (size_t k = 0; done && k < render_array_count(job); k++) {
        print_mean(render_array_name(job, k), &arrays[k]);
        render_memory_free(arrays[k].memory);
    }
    free(arrays);
    render_job_free(job);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
