"""Measures large inputs at two sizes, ten times apart, to show that cost grows in proportion.

Each command runs under a cap on its address space. The figures count unrace and all that it starts:
CPU time is their sum, and memory is the largest of them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.e2e.harness import CASES, LOGS, RACES, SUCCESS, UNRACE, Word

MEMORY_CAP = 8 << 30
KERNEL = """// Reverses a row of 64 values in shared memory.
__global__ void reverse{n}(int *values)
{{
    __shared__ int row[64];
    const int lane = threadIdx.x;
    const int index = blockIdx.x * 64 + lane;
    int value = values[index];
    for (int round = 0; round < 3; round++) {{
        value ^= value >> 3;
        value += {n};
    }}
    if (value < 0)
        value = -value;
    row[lane] = value;
    value = row[63 - lane];
    value %= 1000;
    values[index] = value;
}}

"""
RACE = """========= Error: Race reported between Write access at reverse{n}(int *)+0x70 in many.cu:{write}
=========     and Read access at reverse{n}(int *)+0x90 in many.cu:{read} [256 hazards]
"""


def write_kernels(folder: Path, count: int) -> None:
    """Writes many.cu, with twenty lines and one race for each kernel, and its report, many.log."""
    launches = "".join(f"    reverse{n}<<<1, 64>>>(values);\n" for n in range(count))
    (folder / "many.cu").write_text(
        "".join(KERNEL.format(n=n) for n in range(count))
        + "int main()\n{\n    int *values;\n    cudaMalloc(&values, 256);\n"
        + f"    cudaMemset(values, 0, 256);\n{launches}}}\n"
    )
    length = KERNEL.count("\n")
    races = (RACE.format(n=n, write=n * length + 14, read=n * length + 15) for n in range(count))
    summary = f"========= RACECHECK SUMMARY: {count} hazards displayed ({count} errors, 0 warnings)"
    (folder / "many.log").write_text("".join(["========= COMPUTE-SANITIZER\n", *races, summary]))


def write_hazards(path: Path, megabytes: int) -> None:
    """Repeats the records of a real report."""
    banner, *records, summary = (LOGS / "dot_product.hazards.txt").read_text().splitlines(True)
    body = "".join(records)
    with path.open("w") as log:
        log.writelines([banner, *[body] * ((megabytes << 20) // len(body)), summary])


def measure(title: str, folder: Path, words: list[Word], status: int) -> str:
    """Prints a row, and returns the command's output."""
    command = ["prlimit", f"--as={MEMORY_CAP}", str(UNRACE), *map(str, words)]
    with (folder / "output").open("w+") as output:
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        _, ending, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(ending) != status:
            sys.exit(f"{command} ended with {os.waitstatus_to_exitcode(ending)}")
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10
        print(f"{title:40}{seconds:8.1f} s{megabytes:8} MB", flush=True)
        output.seek(0)
        return output.read()


def measure_check(title: str, folder: Path, words: list[Word], findings: int) -> None:
    report = json.loads(measure(title, folder, ["check", "--format=json", *words], RACES))
    if len(report["findings"]) != findings:
        sys.exit(f"{len(report['findings'])} findings, not {findings}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for megabytes in 10, 100:
            write_hazards(folder / "hazards.log", megabytes)
            words: list[Word] = ["--log", "hazards.log", CASES / "dot_product.cu"]
            measure_check(f"check --log, {megabytes} MB of hazards", folder, words, 1)
        for count in 50, 500:
            write_kernels(folder, count)
            measure_check(
                f"check --log, {count} kernels", folder, ["--log=many.log", "many.cu"], count
            )
            measure_check(f"check, {count} kernels", folder, ["--device=cpu", "many.cu"], count)
            measure(f"fix, {count} kernels", folder, ["fix", "--device=cpu", "many.cu"], SUCCESS)


if __name__ == "__main__":
    main()
