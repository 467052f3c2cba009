#include "pipeline/cli/cli.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    /* CUDA maps streams onto 8 hardware queues by default, where one lane's long kernel holds up another's.
     */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    return cli_main(argc, argv);
}
