/* warptrend-worker: the program that loads a compiled benchmark, or asks CUDA about the GPUs. */
#include "harness/channel.h"
#include "harness/requests.h"

#include <fcntl.h>
#include <stdio.h>

int main(void)
{
    if (fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("warptrend-worker is started by warptrend, not by hand\n", stderr);
        return 2;
    }
    requests_serve(&compiled_language);
}
