"""What the daemon runs: `python start.py server|worker`. It puts the package on the path."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("warptrend needs Python 3.9 or later, and this is " + sys.version.split()[0])

    from warptrend._harness import server, worker

    if sys.argv.pop() == "server":
        server.serve()
    worker.serve()
