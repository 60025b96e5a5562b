"""How far the simulator reaches: a whole library's kernels, and each cause for giving up."""

from tests.e2e.harness import ROOT, TROUBLE, UnraceTest

PROGRAMS = ROOT / "tests" / "programs"
CPU = ("--device", "cpu")


class Libraries(UnraceTest):
    def test_thrust_passes_its_check_with_no_race(self) -> None:
        self.unrace("check", *CPU, PROGRAMS / "libraries.cu")


class GivingUp(UnraceTest):
    def test_each_cause_is_named_with_its_line(self) -> None:
        program = self.copy(PROGRAMS / "faults.cu")
        lines = program.read_text().splitlines()
        causes = {
            0: ("bounds", "out of bounds, at byte 128 of tile"),
            1: ("misaligned", "misaligned address"),
            2: ("divergent", "divergent barrier"),
            3: ("deadlock", "waits for lanes of its mask"),
            4: ("spin", "waits for a value that no thread will write"),
            5: ("instruction", "does not support the instruction vadd"),
            7: (None, "the launch of fail failed: its blocks are too large"),
            8: ("function", "does not support cudaIpcGetMemHandle"),
            9: (None, "no room for another 40960 MB"),
            10: (None, "hoard has more than the 48 KB of static shared memory"),
        }
        for how, (mark, words) in causes.items():
            with self.subTest(words):
                done = self.unrace("check", *CPU, program, "--", how, status=TROUBLE)
                self.assertIn(words, done.stdout + done.stderr)
                for number, line in enumerate(lines, start=1):
                    if line.endswith(f"// {mark}"):
                        self.assertIn(f"faults.cu:{number}", done.stdout + done.stderr)
