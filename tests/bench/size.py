"""Times `check` and `fix` without a GPU on the programs in big/, against nvcc on a small case.

It runs on two cores. Memory is the peak of all of unrace's processes together.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from tests.bench.tool import measure, processor_seconds
from tests.e2e.harness import CASES, UNRACE

BUILDS = {"first": 5, "check": 15, "fix": 30}
MOST_BYTES = 2e9
CLEAN = {"ink_spread"}


@dataclass
class Cost:
    first: float = 0  # until a race is named
    elapsed: float = 0
    processor: float = 0
    memory: int = 0
    status: int = 0


def resident_bytes(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return own + sum(resident_bytes(int(child)) for child in " ".join(lists).split())


def watch_memory(child: "subprocess.Popen[str]", cost: Cost) -> None:
    while child.returncode is None:
        cost.memory = max(cost.memory, resident_bytes(child.pid))
        time.sleep(0.1)


def cost_of(verb: str, case: Path) -> Cost:
    cost = Cost()
    with tempfile.TemporaryDirectory() as folder:
        start, used = time.monotonic(), processor_seconds()
        child = subprocess.Popen(
            [UNRACE, verb, "--device", "cpu", case],
            env={**os.environ, "XDG_CACHE_HOME": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        threading.Thread(target=watch_memory, args=(child, cost)).start()
        for line in child.stdout or []:
            if "race on" in line and not cost.first:
                cost.first = time.monotonic() - start
        cost.status = child.wait()
        cost.elapsed, cost.processor = time.monotonic() - start, processor_seconds() - used
    return cost


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    builds = [measure(["nvcc", CASES / "dot_product.cu"]) for _ in range(3)]
    build = sorted(builds, key=lambda cost: cost.elapsed)[1]
    print(
        f"One nvcc build takes {build.elapsed:.2f} s, {build.processor:.2f} s of processor time. In builds:"
    )
    print(f"{'':16}{'first':>8}{'check':>8}{'fix':>8}   processor: check, fix      MB")
    short = []
    for case in sorted(Path(__file__).with_name("big").glob("*.cu")):
        check, fix = cost_of("check", case), cost_of("fix", case)
        seconds = {"first": check.first, "check": check.elapsed, "fix": fix.elapsed}
        memory = max(check.memory, fix.memory)
        print(
            f"{case.stem:16}"
            + "".join(f"{value / build.elapsed:8.1f}" for value in seconds.values())
            + f"{check.processor / build.processor:19.1f}{fix.processor / build.processor:5.1f}{memory / 1e6:8.0f}",
            flush=True,
        )
        is_slow = any(seconds[name] > most * build.elapsed for name, most in BUILDS.items())
        is_wrong = (check.status, fix.status) != (int(case.stem not in CLEAN), 0)
        if is_slow or is_wrong or memory > MOST_BYTES:
            short.append(case.stem + (" (its exit status)" if is_wrong else ""))
    if short:
        sys.exit("Short of the targets: " + ", ".join(short))


if __name__ == "__main__":
    main()
