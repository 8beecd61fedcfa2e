"""A program that ends a fetching git, and its children, when the guard's input closes.

That also happens when the process that started both is killed, and so can end nothing itself. Giving git a process
group of its own would be simpler, but ssh could then not ask for a passphrase at the terminal.
"""

import sys
from contextlib import suppress

if __name__ == "__main__":
    sys.stdin.read()
    import psutil  # Most guards are dismissed before they get here.

    git = psutil.Process(int(sys.argv[1]))
    for process in (git, *git.children(recursive=True)):
        with suppress(psutil.Error):
            process.kill()
