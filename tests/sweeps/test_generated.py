"""One generated kernel of each family; `make generated` runs hundreds."""

from tests.e2e.harness import ROOT, UnraceTest
from tests.generator import program
from tests.generator.judge import judge, programs
from tests.generator.kernel import Expect


def one_of_each_family() -> list[int]:
    seeds: dict[str, int] = {}
    for seed in range(1, 1000):
        seeds.setdefault(program.family_of(seed), seed)
    return list(seeds.values())


class Generated(UnraceTest):
    def test_a_kernel_of_each_family_gets_its_answer(self) -> None:
        batches = programs(one_of_each_family(), len(program.FAMILIES))
        judgements = [judgement for seeds in batches for judgement in judge(seeds)]
        self.assertEqual(len(judgements), len(program.FAMILIES))
        self.assertEqual([judgement for judgement in judgements if judgement.falls_short], [])

    def test_the_checks_pass_correct_kernels_and_fail_most_racy_ones(self) -> None:
        kernels = [program.generate(seed) for seed in range(1, 61)]
        self.write("given.cu", program.source(kernels))
        names = [kernel.name for kernel in kernels]
        flags = ["--device=cpu", "--seed=1", *program.build_flags(kernels)]
        printed = self.unrace("run", *flags, "given.cu", "--", *names).stdout
        right = {kernel.name for kernel in kernels if program.is_right(kernel, printed)}
        correct = {kernel.name for kernel in kernels if kernel.expect is Expect.CLEAN}
        self.assertLessEqual(correct, right)
        self.assertLess(len(right - correct), len(kernels) / 4)

    def test_a_seed_always_gives_the_same_kernel(self) -> None:
        words = ["python3", "-m", "tests.generator", "--print", "1-40"]
        first, second = (self.command(*words, cwd=ROOT, env={"PYTHONHASHSEED": s}) for s in "12")
        self.assertEqual(first.stdout, second.stdout)
