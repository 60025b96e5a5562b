"""The simulator: what it computes against a GPU's recorded answers, and what it finds."""

import re

from tests.e2e.harness import RACES, ROOT, UnraceTest, Word, needs_gpu
from tests.instructions import answers
from tests.instructions.forms import FORMS

PROGRAMS = ROOT / "tests" / "programs"
CPU = ("--device", "cpu")
RECORDED: dict[str, list[Word]] = {
    "language": ["--nvcc-flags=-rdc=true"],
    "runtime": [],
}


class Agreement(UnraceTest):
    def assert_instructions_agree(self, device: str) -> None:
        lines = (answers.HERE / "gpu.txt").read_text().splitlines()
        recorded = dict(line.split("\t") for line in lines)
        pairs = zip(FORMS, answers.results_on(device), strict=True)
        wrong = [
            form.name for form, got in pairs if not answers.agrees(form, got, recorded[form.name])
        ]
        self.assertEqual(wrong, [])

    def assert_output_agrees(self, name: str, device: str) -> None:
        done = self.unrace(
            "run", "--device", device, *RECORDED[name], PROGRAMS / f"{name}.cu", status=None
        )
        self.assertEqual(done.stdout, (PROGRAMS / f"{name}.txt").read_text(), done.stderr)

    def test_instructions(self) -> None:
        self.assert_instructions_agree("cpu")

    def test_the_language(self) -> None:
        self.assert_output_agrees("language", "cpu")

    def test_the_runtime(self) -> None:
        self.assert_output_agrees("runtime", "cpu")

    def test_shared_traffic_is_counted_as_by_ncu(self) -> None:
        program = PROGRAMS / "banks.cu"
        conflicts = [int(count) for count in re.findall(r"; +// (\d+)", program.read_text())]
        table = self.unrace("compare", *CPU, program, program).stdout
        self.assertRegex(table, rf"bank conflicts +{sum(conflicts)} ")
        self.assertRegex(table, rf"shared loads +{2 * len(conflicts)} ")

    @needs_gpu
    def test_this_gpu_gives_the_recorded_answers(self) -> None:
        self.assert_instructions_agree("gpu")
        for name in RECORDED:
            self.assert_output_agrees(name, "gpu")


class Detection(UnraceTest):
    def test_every_kind_of_order_counts_and_nothing_less(self) -> None:
        program = PROGRAMS / "orders.cu"
        patterns = re.findall(r"^PATTERN\((\w+)\)", program.read_text(), re.MULTILINE)
        found = self.findings(*CPU, program)
        expected = {f"racy_{name}" for name in (*patterns, "same_value", "after_many_blocks")}
        self.assertEqual({finding["kernel"] for finding in found}, expected)

    def test_every_order_between_launches_counts_and_nothing_less(self) -> None:
        program = PROGRAMS / "launches.cu"
        patterns = re.findall(r"^PATTERN\((\w+)\)", program.read_text(), re.MULTILINE)
        done = self.unrace("check", *CPU, "--nvcc-flags=-rdc=true", program, status=RACES)
        said = done.stdout + done.stderr
        self.assertEqual(
            set(re.findall(r"race on `(\w+)`", said)), {f"racy_{name}" for name in patterns}
        )
        self.assertRegex(said, r"\d+ \| +cudaMemcpy.* // copy")
        self.assertIn("signal to each other", said)

    def test_races_before_it_gives_up_are_shown(self) -> None:
        found = self.findings(*CPU, PROGRAMS / "faults.cu", "--", 6)
        self.assertEqual([finding["variable"] for finding in found], ["tile"])

    def test_a_seed_repeats_and_some_order_breaks_lockstep(self) -> None:
        program = self.write("lockstep.cu", LOCKSTEP)
        first, again, other = (
            self.unrace("run", *CPU, "--seed", seed, program).stdout for seed in (1, 1, 2)
        )
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)


LOCKSTEP = """#include <cstdio>
__global__ void sum()
{
    __shared__ volatile int cell[64];
    cell[threadIdx.x] = 1 << threadIdx.x % 8;
    __syncwarp();
    for (int step = 16; step > 0; step /= 2)
        cell[threadIdx.x] += cell[threadIdx.x + step];
    if (threadIdx.x == 0)
        printf("%d\\n", cell[0]);
}
int main()
{
    sum<<<4, 32>>>();
    return cudaDeviceSynchronize();
}
"""
