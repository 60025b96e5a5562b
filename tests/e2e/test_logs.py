"""Saved racecheck reports that do not fit the program."""

from tests.e2e.harness import CASES, LOGS, TROUBLE, UnraceTest


class Logs(UnraceTest):
    def test_a_log_of_another_version(self) -> None:
        text = "\n" * 30 + (CASES / "peak_reading.cu").read_text()
        words = ("--log", LOGS / "peak_reading.txt", self.write("peak_reading.cu", text))
        self.assertIn("version", self.unrace("check", *words, status=TROUBLE).stderr)

    def test_what_is_no_log(self) -> None:
        program = CASES / "peak_reading.cu"
        for log, expected in (program, "not a report"), (self.scratch / "gone", "No such file"):
            done = self.unrace("check", "--log", log, program, status=TROUBLE)
            self.assertIn(expected, done.stderr)
