"""What several commands share."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Done(NamedTuple):
    """How a command ended. The Python API returns `result`, and `failed` makes the exit status 1."""

    result: object = None
    failed: bool = False


def done(result: object, problems: Sequence[str]) -> Done:
    """Print the problems. The command has failed if there is one."""
    for problem in problems:
        print(problem, file=sys.stderr)
    return Done(result, bool(problems))


def collect_garbage_rarely() -> None:
    """Speeds up big imports and the exit. It affects the whole process, which must be the command's own."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_overrides(parser: argparse.ArgumentParser, text: str) -> None:
    """Accept Hydra overrides, whose help is `text`, and a folder of configs."""
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=text)
    add_config_dir(parser)


def add_source(parser: argparse.ArgumentParser) -> None:
    text = "a checkout of the benchmark or of a fork, in place of the installed package"
    parser.add_argument("--source", metavar="DIR", help=text)


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    text = "a folder with your own configs (arm/, model/, ...) and the modules that they name"
    parser.add_argument("--config-dir", "-cd", type=Path, metavar="DIR", help=text)


def add_server_command(parser: argparse.ArgumentParser, usage: str) -> None:
    """Take all that follows `--` as `command`, which starts an MCP server."""
    parser.usage = f"%(prog)s {usage}"
    parser.set_defaults(command=[])


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    if parser.get_default("command") is None or "--" not in words:
        return parser.parse_intermixed_args(words)
    end = words.index("--")
    return parser.parse_intermixed_args(words[:end], argparse.Namespace(command=words[end + 1 :]))
