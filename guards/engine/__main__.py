"""`python -m guards.engine build|audit`."""

import argparse
import sys

from guards.engine import build
from guards.errors import UserError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m guards.engine")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="build the engine if need be, and print its path")
    parser.parse_args()
    try:
        print(build.executable())
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
