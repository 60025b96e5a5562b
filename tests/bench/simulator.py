"""Times the simulator, with race detection on, by the processor time of the whole process.

It is loaded as engine/sim/protocol.h describes, so that the build is not timed.
"""

import os
import struct
import subprocess
import tempfile
from pathlib import Path

from tests.e2e.preload import LIBRARY, build, read_records

JOBS = [
    ("matmul", 256),
    ("matmul", 560),
    ("reduction", 1_000_000),
    ("reduction", 10_000_000),
    ("cub_scan", 1_000_000),
    ("blur", 10_000_000),
]
RUNS = 3


def instructions_in(records: Path) -> int:
    return sum(
        struct.unpack_from("<Q", data)[0] for kind, data in read_records(records) if kind == "END"
    )


def measure(program: Path, kernel: str, size: int) -> tuple[float, int, int, int]:
    """Seconds, thread-instructions, bytes of device memory, and peak bytes of the process."""
    records = program.with_name("records")
    records.unlink(missing_ok=True)
    env = {**os.environ, "LD_PRELOAD": str(LIBRARY), "UNRACE_SIM_RECORDS": str(records)}
    child = subprocess.Popen([program, kernel, str(size)], env=env, stdout=subprocess.PIPE)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0 and child.stdout is not None
    seconds, device_bytes = usage.ru_utime + usage.ru_stime, int(child.stdout.read())
    return seconds, instructions_in(records), device_bytes, usage.ru_maxrss * 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "simulated")
        build(Path(__file__).with_name("simulated.cu"), program)
        print("kernel         size  seconds  million/s  device MB  process MB")
        for kernel, size in JOBS:
            runs = sorted(measure(program, kernel, size) for _ in range(RUNS))
            seconds, instructions, device_bytes, peak = runs[RUNS // 2]
            print(
                f"{kernel:10}{size:9}{seconds:9.2f}{instructions / seconds / 1e6:11.0f}"
                f"{device_bytes / 1e6:11.1f}{peak / 1e6:12.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
