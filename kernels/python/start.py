"""What the daemon runs: `python start.py server|worker [LIBRARY...]`."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("warptrend needs Python 3.9 or later, and this is " + sys.version.split()[0])

    from warptrend._harness import loading, server, worker

    if sys.argv[1] == "server":
        server.serve()
    # Before the harness loads CUDA: a library needs its own version of what the two share.
    loading.preload(sys.argv[2:])
    worker.serve()
