"""How fast the debugger answers on each demo, by the times at which --batch prints its answers."""

import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.e2e.harness import DEMOS, UNRACE

SCRIPT = [
    "run 1",
    *["next all"] * 2,
    *["reverse-next", "next"] * 2,
    "print threadIdx.x + 1",
    "table threadIdx.x + 1",
    "stepi",
]


def time_commands(demo: Path) -> list[float]:
    """An answer is written whole, and a blank line goes before each but the first."""
    words = [word for line in SCRIPT for word in ("-ex", line)]
    command = [str(UNRACE), "--batch", "--device=cpu", *words, demo.name]
    ends = [time.perf_counter()]
    with subprocess.Popen(command, cwd=DEMOS, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        is_new = True
        for line in process.stdout:
            if is_new:
                ends.append(time.perf_counter())
            is_new = line == b"\n"
    if process.returncode != 0 or len(ends) != len(SCRIPT) + 1:
        raise RuntimeError(f"{demo.name} answered {len(ends) - 1} commands")
    return [end - start for start, end in zip(ends, ends[1:])]


def time_build(demo: Path) -> float:
    flags = ["-rdc=true"] if demo.stem == "quicksort" else []
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(["nvcc", *flags, "-o", f"{folder}/program", demo], check=True)
        return time.perf_counter() - start


def main() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    builds = []
    for demo in sorted(DEMOS.glob("*.cu")):
        for line, seconds in zip(SCRIPT, time_commands(demo), strict=True):
            times[line.split()[0]].append(seconds * 1000)
        builds.append(times["print"][-1] / 1000 / time_build(demo))
    for name, all_times in times.items():
        median, worst = statistics.median(all_times), max(all_times)
        print(
            f"{name:<14} {len(all_times):3} times  median {median:7.1f} ms  worst {worst:7.1f} ms"
        )
    print(f"a new print: median {statistics.median(builds):.2f} builds, worst {max(builds):.2f}")


if __name__ == "__main__":
    main()
