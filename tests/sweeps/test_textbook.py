"""Breaks the correct kernels of tests/orders/textbook.txt, and holds `fix` to their results.

All the broken kernels go into one program, which says nothing while unrace repairs it.
"""

import re
from dataclasses import dataclass

from tests.e2e.harness import ASKS, ROOT, SUCCESS, UnraceTest

ORDERS = ROOT / "tests" / "orders"
CHOICE = re.compile(r"«(.*?)¦(.*?)»", re.DOTALL)


@dataclass(frozen=True)
class Example:
    name: str
    launch: str
    refusal: str
    broken: str
    correct: str


def read_examples(topic: str = "textbook") -> list[Example]:
    examples = []
    for section in (ORDERS / f"{topic}.txt").read_text().split("\n== ")[1:]:
        head, _, code = section.partition("\n")
        title, _, refusal = head.partition(" refused: ")
        name, blocks, block, *is_list = title.split()
        launch = f"{name}<<<{blocks}, dim3({block}), 4096>>>(in, out, aux, 250);"
        launch += f' report("{name}", argc, {len(is_list)});'
        broken, correct = (CHOICE.sub(side, code) for side in (r"\1", r"\2"))
        examples.append(Example(name, launch, refusal, broken, correct))
    return examples


def program(examples: list[Example], broken: bool) -> str:
    kernels = (example.broken if broken else example.correct for example in examples)
    runs = (f"    prepare(); {example.launch}\n" for example in examples)
    main = "int main(int argc, char **)\n{\n" + "".join(runs) + "}\n"
    return "\n".join([(ORDERS / "textbook.cuh").read_text(), *kernels, main])


def tokens(code: str) -> str:
    return " ".join(re.sub(r"//.*|/\*.*?\*/", "", code).split())


class Textbook(UnraceTest):
    def results(self, name: str, seed: int) -> list[str]:
        done = self.unrace("run", "--device", "cpu", "--seed", seed, name, "--", "say")
        return done.stdout.splitlines()

    def test_repairs_give_the_results_of_the_correct_kernels(self) -> None:
        examples = [example for example in read_examples() if not example.refusal]
        self.write("correct.cu", program(examples, broken=False))
        self.write("broken.cu", program(examples, broken=True))
        said = self.unrace("fix", "--device", "cpu", "--write", "broken.cu", status=SUCCESS).stderr
        for example in examples:
            self.assertIn(f" in {example.name}: ", said)
        expected = self.results("correct.cu", 1)
        self.assertEqual(len(expected), len(examples))
        self.assertEqual(self.results("broken.cu", 7), expected)

    def test_fences_and_waits_are_put_back_where_they_were(self) -> None:
        examples = read_examples("signals")
        broken = self.write("broken.cu", program(examples, broken=True))
        said = self.unrace("fix", "--device", "cpu", "--write", broken, status=SUCCESS).stderr
        repaired = tokens(broken.read_text())
        self.assertEqual([e.name for e in examples if tokens(e.correct) not in repaired], [])
        self.assertIn("in narrow_fence: missing fence", said)
        self.assertIn("in reports_too_soon: signal without a barrier", said)
        self.assertIn("in waits_for_too_few: missing wait", said)

    def test_code_with_no_sure_repair_is_refused_or_asked_about(self) -> None:
        examples = [example for example in read_examples() if example.refusal]
        self.write("broken.cu", program(examples, broken=True))
        done = self.unrace("fix", "--device", "cpu", "broken.cu", status=ASKS)
        self.assertEqual(done.stdout, "")
        for example in examples:
            self.assertRegex(done.stderr, f"(refused|asks): .*{re.escape(example.refusal)}")

    def test_a_kernel_in_a_header_below_other_code_is_repaired(self) -> None:
        example = read_examples()[0]
        header = self.write("kernel.cuh", example.broken)
        source = program([example], broken=True).replace(example.broken, '#include "kernel.cuh"')
        self.unrace("fix", "--device", "cpu", "--write", self.write("main.cu", source))
        self.assertIn("__syncthreads();", header.read_text())

    def test_forty_arrays_and_forty_steps_get_one_barrier_for_each_hand_over(self) -> None:
        arrays = "".join(
            f"__shared__ int s{i}[64];\ns{i}[t] = v;\nv += s{i}[63 - t];\n" for i in range(40)
        )
        steps = "".join(f"s[t] = v;\nv += s[(t + {i + 1}) % 64];\n" for i in range(40))
        body = f"__shared__ int s[64];\nint t = threadIdx.x, v = in[t];\n{arrays}{steps}out[t] = v;"
        code = f"__global__ void k(ARGS) {{\n{body}\n}}\n"
        example = Example("k", "k<<<1, 64>>>(in, out, aux, 0);", "", code, code)
        source = self.write("many.cu", program([example], broken=True))
        self.unrace("fix", "--device", "cpu", "--write", source)
        self.assertEqual(source.read_text().count("__syncthreads();"), 40 + 79)
