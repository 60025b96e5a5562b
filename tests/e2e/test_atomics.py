"""Repairs one kernel of each idiom that the atomic strategy knows, and runs the result."""

from tests.e2e.harness import ROOT, UnraceTest


class Atomics(UnraceTest):
    def test_every_idiom_is_repaired_and_gives_its_result(self) -> None:
        program = self.copy(ROOT / "tests" / "programs" / "atomic_idioms.cu")
        self.unrace("fix", "--device", "cpu", "--strategy", "atomic", "--write", program)
        self.assert_race_free_and_passing(program)
