"""`python -m clinic.eval` is `clinic eval`."""

import sys

from clinic.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
