"""What every measurement needs: a folder with the programs and the data, and a fair stopwatch."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import data

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))

type Row = Sequence[str]


class Disagreement(Exception):
    """Two sides did not compute the same thing, so their times say nothing."""


@dataclass(frozen=True)
class Job:
    """A call on one thread, which both the command and the program in ./api can make."""

    command: str
    files: list[str]
    flags: dict[str, Any] = field(default_factory=dict)

    def arguments(self) -> list[str]:
        flags = self.flags | ({} if self.command in ("check", "merge") else {"threads": 1})
        if "sweep" in flags:
            flags["sweep"] = "p=" + ",".join(map(str, flags["sweep"]))
        if self.command == "sample":
            flags["burn"] = 0
        if self.command == "study":
            flags["json"] = "true"  # Its figures need somewhere to go.
        return [self.command, *self.files, *(f"--{flag}={value}" for flag, value in flags.items())]


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int

    def prepare(self) -> None:
        subprocess.run(["go", "build", "-o", self.folder, "./cmd/poise", "./benchmarks/api"], cwd=ROOT, check=True)
        for name in ("softplus", "cournot", "portfolio"):
            shutil.copy(ROOT / "examples" / f"{name}.poise", self.folder)
        shutil.copytree(ROOT / "benchmarks" / "models", self.folder, dirs_exist_ok=True)
        data.save_all(self.folder / "data")

    def clicks(self, rows: int) -> Path:
        path = self.folder / "data" / f"clicks_{rows}.csv"
        if not path.exists():
            data.save_clicks(path, rows)
        return path

    def run(self, program: str, *arguments: object, cpu: str = "", cores: int = CORES) -> bytes:
        """Runs a whole process. Status 1 is a result too, such as that of chains too short to mix."""
        command = [str(self.folder / program), *map(str, arguments)]
        env = os.environ | {"POISE_CPU": cpu, "GOMAXPROCS": str(cores)}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{' '.join(command)}: {done.stderr.decode()}")
        return done.stdout

    def result(self, *arguments: object, cpu: str = "") -> dict[str, Any]:
        return json.loads(self.run("poise", *arguments, "--json", cpu=cpu))

    def race(self, sides: Mapping[str, Callable[[], object]], repeats: int = 0, pause: float = 0) -> dict[str, float]:
        """Each side's best time in seconds. They take turns, so that all meet the same machine."""
        best = dict.fromkeys(sides, float("inf"))
        for _ in range(repeats or self.repeats):
            for name, side in sides.items():
                time.sleep(pause)
                began = time.perf_counter()
                side()
                best[name] = min(best[name], time.perf_counter() - began)
        return best

    @cached_property
    def start_time(self) -> float:
        """What a process that does nothing takes."""
        return self.race({"start": partial(self.run, "poise", "--version", cores=1)}, repeats=20)["start"]

    def time_both_ways(self, job: Job) -> tuple[float, float]:
        """The best times through the command and through the Go API."""
        repeats = (self.repeats + 1) // 2
        command = self.race({"command": partial(self.run, "poise", *job.arguments(), cores=1)}, repeats)["command"]
        request = job.flags | {"command": job.command, "files": job.files, "repeats": repeats}
        return command, float(self.run("api", json.dumps(request), cores=1))


def gap(seconds: float, floor: float) -> str:
    ratio = seconds / floor
    return f"**{ratio:.1f}**" if ratio > 3 else f"{ratio:.1f}" if ratio >= 0.1 else f"{ratio:.2f}"


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(header: Row, rows: Sequence[Row]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)
