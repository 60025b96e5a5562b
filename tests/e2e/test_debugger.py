"""The debugger on the real screen. tests/sweeps/test_debugger.py goes through its commands."""

from tests.e2e import test_screen
from tests.e2e.harness import DEMOS


class Walk(test_screen.ScreenTest):
    def test_the_tutorial_loses_an_update_by_hand(self) -> None:
        terminal = self.open(self.copy(DEMOS / "frame_energy.cu").name, "--device", "cpu")
        terminal.wait_for("1 race")
        for keys, *words in (
            ("b13\r", "Breakpoint 1 in frame_energy"),
            ("r", "● ▶13", "(with 127 others)", "i=0  frame_length=1000", "n next"),
            ("Tframe[i] * frame[i]\r", "min 0 (thread 0)", "q close"),
            ("q:display energy\r", "2: energy = 0"),
            ("t4\riii", "It read 0 from energy.", "* thread 4 "),
            ("t40\rn", "2: energy = 0.90", "▶12", "● ▷13"),
            ("t4\ri", "It wrote 0.23", "2: energy = 0.23"),
            ("N", "2: energy = 0 ", "* threads 0-127"),
            ("pi\r", "i = 4"),
            ("pi = 1\r", "has a side effect", "(unrace) print i = 1"),
        ):
            terminal.type(keys)
            terminal.wait_for(*words)
        terminal.press("Escape")
        terminal.wait_gone("(unrace)")
        terminal.type(":watch energy\rc")
        terminal.wait_for("Watchpoint 3: energy was 0 and is now")
        terminal.type("Q")
        terminal.wait_for("Variables", "r run")
