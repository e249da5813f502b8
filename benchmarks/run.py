#!/usr/bin/env python3
"""Builds Poise, races it against its peers and prints the tables of docs/performance.md."""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import compare
import jobs
import steps
from bench import CORES, ROOT, Bench, Row, markdown

PAGE = ROOT / "docs" / "performance.md"


@dataclass(frozen=True)
class Table:
    header: Row
    parts: Sequence[str]
    measure: Callable[[Bench, str], Iterable[Row]]
    blas_threads: int = 1

    def rows(self, bench: Bench, parts: Sequence[str]) -> list[Row]:
        return [row for part in parts for row in self.measure(bench, part)]

    def text(self, bench: Bench, parts: Sequence[str]) -> str:
        """Measures in a new process, since OpenBLAS reads its settings only as it loads."""
        os.environ["OPENBLAS_NUM_THREADS"] = str(self.blas_threads)
        # Older kernels, forced through these, would slow the peers.
        for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            os.environ.pop(variable, None)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return markdown(self.header, pool.apply(self.rows, (bench, parts)))


def kernels_in_use(bench: Bench) -> str:
    return str(bench.result("sample", "softplus.poise", "--steps", 1, "--burn", 0)["cpu"])


def processor_fact(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else "unknown"


def describe_machine(bench: Bench, _: str) -> Iterator[Row]:
    commit = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True, capture_output=True).stdout
    go = subprocess.check_output(["go", "env", "GOVERSION"], cwd=ROOT, text=True).strip()
    peers = ", ".join(f"{name} {version(name)}" for name in ("numba", "jax", "numpy", "scipy", "pandas", "statsmodels"))
    yield f"{processor_fact('model name')}, {CORES} cores", kernels_in_use(bench), commit.strip(), go, peers


TABLES = {
    "sample": Table(compare.SAMPLE_HEADER, list(compare.SAMPLE_GOALS), compare.compare_sample),
    "solve": Table(compare.SOLVE_HEADER, list(compare.SOLVE_GOALS), compare.compare_solve, CORES),
    "start": Table(compare.START_HEADER, ["start"], compare.time_start),
    "steps": Table(steps.HEADER, list(steps.GROUPS), steps.measure),
    "jobs": Table(jobs.HEADER, list(jobs.GROUPS), jobs.measure),
    "machine": Table(("Processor", "Kernels", "Commit", "Go", "Peers"), ["machine"], describe_machine),
}


def rewrite(name: str, kernels: str, table: str) -> None:
    """Replaces the table that follows the comment with its name, the processor's family and the kernels."""
    comment = f"<!-- {name}, {processor_fact('vendor_id')} {processor_fact('cpu family')}, {kernels} -->"
    page, found = re.subn(rf"{comment}\n\n(\|.*\n)*", lambda _: f"{comment}\n\n{table}\n", PAGE.read_text())
    if found:
        PAGE.write_text(page)
    else:
        print(f"{PAGE} has no line {comment}, so that table is only printed", file=sys.stderr)


def main() -> None:
    known = list(dict.fromkeys([*TABLES, *(part for table in TABLES.values() for part in table.parts)]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"tables or parts to run, of: {', '.join(known)}")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each side, of which the best counts")
    parser.add_argument("--write", action="store_true", help="put each table that ran in full into the page")
    args = parser.parse_args()
    if unknown := set(args.names) - set(known):
        parser.error(f"nothing is called {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")

    with tempfile.TemporaryDirectory(prefix="poise-benchmarks-") as folder:
        bench = Bench(Path(folder), args.repeats)
        bench.prepare()
        for name, table in TABLES.items():
            parts = [part for part in table.parts if not args.names or {name, part} & set(args.names)]
            if not parts:
                continue
            text = table.text(bench, parts)
            print(text, end="\n\n", flush=True)
            if args.write and parts == list(table.parts):
                rewrite(name, kernels_in_use(bench), text)


if __name__ == "__main__":
    main()
