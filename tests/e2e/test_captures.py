"""Captured launches, and their replay without the host program."""

from tests.e2e import preload
from tests.e2e.harness import ROOT, UNRACE, UnraceTest

REPLAY = UNRACE.with_name("unrace-replay")
MISFIT = 87


class Captures(UnraceTest):
    def test_a_replay_sees_what_the_launch_saw(self) -> None:
        program, edited = self.scratch / "program", self.scratch / "edited.ptx"
        source = ROOT / "tests" / "programs" / "captured.cu"
        preload.build(source, program)
        preload.build(self.copy(source, "other.cu"), edited, "-ptx", "-DEDITED")
        capture = self.scratch / "capture"
        env = {"LD_PRELOAD": str(preload.LIBRARY), "UNRACE_SIM_CAPTURE": f"1,{capture}"}
        whole = self.command(program, env=env)
        self.assertIn("block 2,1: 10 6 3 42 4 9 700002 5\n", whole.stdout)
        # Of 4 GB that it can reach, 4 MB hold something; 16 MB more are out of its reach.
        self.assertLess(capture.stat().st_size, 4.1 * 2**20)

        for code in (program, self.scratch):
            again = self.command(REPLAY, capture, code)
            self.assertEqual((again.stdout, again.stderr), (whole.stdout, whole.stderr))

        clean = self.command(REPLAY, capture, edited, "0,1")
        self.assertEqual(clean.stdout + clean.stderr, "block 0,1: 10 6 3 42 4 9 700000 1005\n")
        self.assertIn("race", self.command(REPLAY, capture, edited, "1").stderr)
        self.assertIn("byte 4 of", self.command(REPLAY, capture, edited, "2").stderr)

        cut = self.write("cut", capture.read_bytes()[:-40])
        self.assertIn("damaged", self.command(REPLAY, cut, edited, status=MISFIT).stderr)
        self.assertIn("no kernel", self.command(REPLAY, capture, source, status=MISFIT).stderr)
