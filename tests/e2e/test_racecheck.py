"""What is believed of racecheck, which knows no locks. A script stands in for it and its GPU."""

import json
import os
import sys

from tests.e2e.harness import RACES, Finished, UnraceTest, Word

# It reports each marked line of the version that was built, however that line is guarded.
RACECHECK = r"""
import sys
from pathlib import Path

lines = ["COMPUTE-SANITIZER"]
for source in Path(sys.argv[-1]).parent.rglob("a.cu") if "racecheck" in sys.argv else ():
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if "/* met */" in line:
            at = f"access at k(int *)+0x10 in {source}:{number}"
            lines += [f"Error: Race reported between Write {at}", f"    and Read {at} [8 hazards]"]
count = len(lines) // 2
lines += [f"RACECHECK SUMMARY: {count} hazards displayed ({count} errors, 0 warnings)"]
report = Path(sys.argv[sys.argv.index("--log-file") + 1])
report.write_text("".join(f"========= {line}\n" for line in lines))
"""

# The simulator never takes the second branch, and so cannot speak for it.
OWN_LOCK = """__device__ int lock;
__global__ void k(int *out) {
    __shared__ int guarded, unseen;
    while (atomicCAS(&lock, 0, 1) != 0) {}
    __threadfence();
    guarded += 1; /* met */
    __threadfence();
    atomicExch(&lock, 0);
    if (out[0] != 0)
        unseen += 1; /* met */
}
"""

NEEDS_A_LOCK = """__global__ void k(int *out) {
    __shared__ longlong2 sums;
    if (threadIdx.x == 0) sums = {0, 0};
    __syncthreads();
    longlong2 old = sums; old.x += threadIdx.x; old.y += 1; sums = old; /* met */
    __syncthreads();
    out[threadIdx.x] = sums.x + sums.y;
}
"""


class Locks(UnraceTest):
    def beside_racecheck(self, source: str, *words: Word, status: int) -> Finished:
        self.write("bin/nvidia-smi", "#!/bin/sh\necho Stand-in\n").chmod(0o755)
        self.write("bin/compute-sanitizer", f"#!{sys.executable}{RACECHECK}").chmod(0o755)
        env = {"PATH": f"{self.scratch}/bin:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0"}
        options = ("--launch", "k<<<1, 64>>>(int[64])", "--nvcc-flags=-arch=sm_80")
        return self.unrace(*words, *options, self.write("a.cu", source), env=env, status=status)

    def test_only_what_the_simulator_saw_in_order_is_a_note(self) -> None:
        said = self.beside_racecheck(OWN_LOCK, "check", "--format=json", status=RACES).stdout
        counts = {found["variable"]: found["counts"] for found in json.loads(said)["findings"]}
        self.assertEqual(counts, {"guarded": False, "unseen": True})

    def test_a_lock_around_shared_memory_is_verified(self) -> None:
        done = self.beside_racecheck(NEEDS_A_LOCK, "fix", status=0)
        self.assertEqual(done.stdout.count("unrace::locked("), 1)
        self.assertIn("1 of 1 race repaired and verified", done.stderr)
