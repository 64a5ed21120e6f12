/* Pushes and pops COUNT ranges, and writes the nanoseconds of one, and of two clock reads, to FILE.
 */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)(time.tv_sec % 100000) * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    FILE *file = count ? fopen(argv[2], "w") : NULL;
    if (!file) {
        return 2;
    }
    nvtxMarkA("loads the probe");
    const double start = now();
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("forward");
        nvtxRangePop();
    }
    const double middle = now();
    for (long i = 0; i < 2 * count; i++) {
        now();
    }
    fprintf(file, "[%f, %f]", (middle - start) / (double)count, (now() - middle) / (double)count);
    return fclose(file);
}
