"""`python -m bench [--size SHARE] [NAME...]` runs the measurements, or the named ones, and prints each."""

import argparse
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from bench.measure import DATA, Row


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(row: Row) -> str:
    theirs = ratio = ""
    if row.theirs is not None:
        theirs = f"{row.peer}: {_number(row.theirs)} {row.unit}"
        ratio = f"{_number(row.theirs / row.ours)}x" if row.ours else ""
    return f"| {row.job} | {_number(row.ours)} {row.unit} | {theirs} | {ratio} | {row.target} |"


def _measure(name: str, size: float) -> list[Row]:
    return list(import_module(f"bench.{name}").measure(size))


def main(names: list[str], size: float) -> None:
    files = Path(__file__).parent.glob("[!_]*.py")
    known = sorted(file.stem for file in files if b"\ndef measure(" in file.read_bytes())
    if unknown := set(names).difference(known):
        sys.exit(f"There is no measurement named {min(unknown)}. The names are {', '.join(known)}.")
    if not 0 < size <= 1:
        sys.exit(f"--size {size:g}: it must be above 0, and at most 1.")
    if not DATA.is_dir():
        sys.exit(f"{DATA} is missing. Run `lgbench fetch tau2-runs agentdojo-runs`.")
    print(platform.system(), platform.machine(), f"{os.cpu_count()} cores, Python", platform.python_version())
    for name in names or known:
        # Each in a process of its own, so that what one has loaded does not slow the next.
        with ProcessPoolExecutor(1) as process:
            rows = process.submit(_measure, name, size).result()
        print(f"\n## {name}\n\n| Job | Ours | Against | Ratio | Target |\n|---|--:|---|--:|---|")
        print(*map(_line, rows), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--size", type=float, default=1, help="the share of the full work to do, such as 0.1")
    main(**vars(parser.parse_args()))
