"""The part of run-bench that runs the sweep, which docs/sweep.md describes."""

import subprocess
import sys
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

OURS = "gpu-ops"


class Timing(NamedTuple):
    time: float
    digest: str


def run(here: Path, patterns: list[str]) -> int:
    """Prints the best peer's time over ours. It fails only if a program does, or results differ."""
    for packed in here.glob("*/sweep*.gz"):
        subprocess.run(["gunzip", packed], check=True)
    ours = here / "benches/sweep"
    listed = subprocess.run([ours, "--list"], stdout=subprocess.PIPE, text=True, check=True)
    known = listed.stdout.split()
    rows = [row for row in known if any(fnmatchcase(row, pattern) for pattern in patterns)]
    if not rows:
        print(f"No case matches. They are: {' '.join(known)}", file=sys.stderr)
        return 2
    programs = [ours, here / "benches/sweep-rayon"]
    if any(row.startswith("sweep-gpu") for row in rows):
        programs += sorted(here.glob("peers/sweep-*"))

    failed = False
    timings: dict[str, dict[int, dict[str, Timing]]] = {row: defaultdict(dict) for row in rows}
    for program in programs:
        done = subprocess.run([program, *rows], stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            print(f"FAILED with status {done.returncode}: {program}", file=sys.stderr)
            failed = True
        for row, who, length, time, digest in map(str.split, done.stdout.splitlines()):
            timings[row][int(length)][who] = Timing(float(time), digest)

    print("From the shortest input to the longest: our microseconds, and the ratio")
    for row, lengths in timings.items():
        cells = [cell(by_program) for by_program in lengths.values()]
        failed |= not cells or not all(agrees for _, agrees in cells)
        print(f"{row:26}", *(text for text, _ in cells))
    return 2 if failed else 0


def cell(by_program: dict[str, Timing]) -> tuple[str, bool]:
    """Our time and the ratio, and whether all the results agree."""
    peers = [timing.time for who, timing in by_program.items() if who != OURS]
    if OURS not in by_program or not peers:
        return f"{'did not run':>15}", False
    if len({timing.digest for timing in by_program.values()}) > 1:
        return f"{'results differ':>15}", False
    time = by_program[OURS].time
    return f"{time:9.1f} {min(peers) / time:5.2f}", True
