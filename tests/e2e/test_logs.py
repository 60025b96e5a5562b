"""Saved racecheck reports: each of tests/logs, and logs as people really keep them."""

import csv

from tests.e2e.harness import CASES, LOGS, SUCCESS, TROUBLE, UnraceTest

with open(CASES / "index.tsv", encoding="utf-8") as index:
    VARIABLES = {row["name"]: row["variable"] for row in csv.DictReader(index, delimiter="\t")}

WITHOUT_FINDINGS = {
    "take_turns.txt": (SUCCESS, "no races"),
    "tiled_matmul.crashed.txt": (TROUBLE, "didn't terminate successfully"),
    "tiled_matmul.no-lines.txt": (TROUBLE, "-lineinfo"),
}


class Logs(UnraceTest):
    def test_each_log_gives_its_programs_races(self) -> None:
        for log in sorted(LOGS.iterdir()):
            name = log.name.partition(".")[0]
            words = ("--log", log, CASES / f"{name}.cu")
            with self.subTest(log.name):
                if log.name in WITHOUT_FINDINGS:
                    status, expected = WITHOUT_FINDINGS[log.name]
                    done = self.unrace("check", *words, status=status)
                    self.assertIn(expected, done.stdout + done.stderr)
                    continue
                found = {finding["variable"] for finding in self.findings(*words)}
                self.assertTrue(found)
                if VARIABLES[name] != "-":  # else a false alarm, which a log cannot refute
                    self.assertLessEqual(found, set(VARIABLES[name].split(",")))

    def test_a_log_of_another_version(self) -> None:
        text = "\n" * 30 + (CASES / "peak_reading.cu").read_text()
        words = ("--log", LOGS / "peak_reading.txt", self.write("peak_reading.cu", text))
        self.assertIn("version", self.unrace("check", *words, status=TROUBLE).stderr)

    def test_what_is_no_log(self) -> None:
        program = CASES / "peak_reading.cu"
        for log, expected in (program, "not a report"), (self.scratch / "gone", "No such file"):
            done = self.unrace("check", "--log", log, program, status=TROUBLE)
            self.assertIn(expected, done.stderr)
