"""A race that only shows another bug is named as that, and is repaired only on evidence."""

from dataclasses import dataclass

from tests.e2e.harness import ASKS, RACES, SUCCESS, UnraceTest, Word
from tests.mutants.mutate import HERE, Kernel, program, shape

CPU = ["--device", "cpu"]

# Its check wants each element to be made from the old values, or from the new ones.
DIFFERENCES = """#include <cstdio>
__global__ void step(int *a) {
    if (threadIdx.x > 0) a[threadIdx.x] += a[threadIdx.x - 1];
}
int main() {
    int *a;
    cudaMallocManaged(&a, 64 * sizeof(int));
    for (int i = 0; i < 64; i++) a[i] = 1;
    step<<<1, 64>>>(a);
    cudaDeviceSynchronize();
    int bad = 0;
    for (int i = 1; i < 64; i++) bad += a[i] != WANTED;
    return CHECKS && bad;
}
"""

ROTATION = """__global__ void mix(const unsigned *in, unsigned *state) {
    *state = __brev(*state) ^ in[threadIdx.x];
}
"""

STALE_READS = """__global__ void shift(int *__restrict__ a, int *b) {
    a[threadIdx.x] = threadIdx.x;
    b[threadIdx.x] = __ldg(&a[(threadIdx.x + 1) % 64]);
}
"""


@dataclass(frozen=True)
class Example:
    kernel: Kernel
    symptom: str
    underlined: str


def read_examples() -> list[Example]:
    examples = []
    for section in (HERE / "symptoms.txt").read_text().split("\n== ")[1:]:
        head, _, body = section.partition("\n")
        launch, _, symptom = head.partition(":")
        name, grid, block = launch.split()
        underlined = ""
        if body.startswith("^ "):
            underlined, _, body = body[2:].partition("\n")
        kernel = Kernel(name, name, shape(grid), shape(block), body.rstrip())
        examples.append(Example(kernel, symptom.strip(), underlined))
    return examples


class Symptoms(UnraceTest):
    def test_each_bug_is_named_and_no_idiom_is_taken_for_one(self) -> None:
        examples = read_examples()
        source = program([example.kernel for example in examples])
        findings = self.findings(*CPU, self.write("symptoms.cu", source))
        for example in examples:
            with self.subTest(example.kernel.name):
                own = [f["symptom"] for f in findings if f["kernel"] == example.kernel.name]
                self.assertNotEqual(own, [])
                named = {s["kind"] + "?" * (s["question"] is not None) for s in own if s}
                self.assertEqual(named, {example.symptom} - {""})
                if example.underlined:
                    line = source.splitlines()[own[0]["line"] - 1]
                    self.assertTrue(line[own[0]["column"] - 1 :].startswith(example.underlined))

    def test_without_a_check_it_asks_and_takes_yes_for_an_answer(self) -> None:
        words: list[Word] = [*CPU, "-DCHECKS=0", "-DWANTED=2", self.write("step.cu", DIFFERENCES)]
        asked = self.unrace("fix", *words, status=ASKS)
        self.assertEqual(asked.stdout, "")
        self.assertIn("Should `a[threadIdx.x - 1]` be the value from before", asked.stderr)
        self.assertIn("--confirm a", asked.stderr)
        done = self.unrace("fix", "--confirm", "a", *words, status=SUCCESS)
        self.assertIn("__syncthreads();", done.stdout)
        self.assertIn("rests on: your answer", done.stderr)

    def test_a_script_records_the_answer(self) -> None:
        words: list[Word] = [*CPU, "-DCHECKS=0", "-DWANTED=2", self.write("step.cu", DIFFERENCES)]
        script = self.write("answers", "")
        self.unrace("--batch", "-ex", "accept 1", "-ex", f"script! {script}", *words)
        self.assertIn("a_old", self.unrace("--batch", "-x", script, "-ex", "diff", *words).stdout)

    def test_the_programs_own_check_settles_the_question(self) -> None:
        words: list[Word] = [*CPU, "-DCHECKS=1", self.write("step.cu", DIFFERENCES)]
        old = self.unrace("fix", "-DWANTED=2", *words, status=SUCCESS)
        self.assertIn("rests on: the program's check", old.stderr)
        new = self.unrace("fix", "-DWANTED=i+1", *words, status=RACES)
        self.assertEqual(new.stdout, "")
        self.assertIn("no barrier repairs a recurrence", new.stderr)

    def test_results_that_follow_the_thread_order_veto_an_atomic(self) -> None:
        launch = "mix<<<1, 64>>>(unsigned[64], unsigned[1])"
        done = self.unrace(
            "fix", *CPU, "--launch", launch, self.write("mix.cu", ROTATION), status=RACES
        )
        self.assertIn("the results depend on the order of the threads", done.stderr)

    def test_a_barrier_in_global_memory_takes_restrict_and_ldg_away(self) -> None:
        path = self.write("shift.cu", STALE_READS)
        self.unrace("fix", *CPU, "--launch", "shift<<<1, 64>>>(int[64], int[64])", "--write", path)
        self.assertIn("shift(int *a, int *b)", path.read_text())
        self.assertIn("b[threadIdx.x] = a[(threadIdx.x + 1) % 64];", path.read_text())
