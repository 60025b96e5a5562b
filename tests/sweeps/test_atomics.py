"""Repairs one kernel of each idiom that the atomic strategy knows, and runs the result."""

from tests.e2e.harness import ROOT, UnraceTest


class Atomics(UnraceTest):
    def test_every_idiom_is_repaired_and_gives_its_result(self) -> None:
        program = self.copy(ROOT / "tests" / "programs" / "atomic_idioms.cu")
        done = self.unrace("fix", "-v", "--device", "cpu", "--strategy", "atomic", program)
        self.assertIn("PASS", done.stderr)
        self.assertIn("31 of 31 races repaired", done.stderr)
