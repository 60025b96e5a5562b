"""Holds each program of tests/cases to its row of index.tsv.

`fix` names the racy variable and gives the index's answer. It works blind, with the program's output
and exit status hidden as most real programs have none, unless only that check can decide.
A repair leaves main() and the asserts alone, and passes under a thread order that `fix` has not tried.
"""

import csv
import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.harness import ASKS, CASES, RACES, SUCCESS, UnraceTest, Word

STATUSES = {
    "repair": {SUCCESS},
    "clean": {SUCCESS},
    "refuse": {RACES},
    "ask": {ASKS},
    "safe": {SUCCESS, RACES, ASKS},
}
BLINDFOLD = '\nint main() { if (freopen("/dev/null", "w", stdout)) checked_main(); return 0; }\n'
CPU = ["--device", "cpu"]


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    expect: str
    variables: frozenset[str]
    answer: str

    @property
    def path(self) -> Path:
        return CASES / f"{self.name}.cu"

    @property
    def reference(self) -> Path:
        return CASES / "fixed" / self.path.name

    @property
    def needs_its_check(self) -> bool:
        """The code alone allows two readings."""
        return "private across a barrier" in self.answer


def read_index() -> list[Case]:
    with open(CASES / "index.tsv", newline="") as index:
        rows = list(csv.reader(index, delimiter="\t"))[1:]
    return [Case(n, g, e, frozenset(v.split(",")), answer) for n, g, e, v, answer in rows]


def blindfolded(source: str) -> str:
    return source.replace("int main(", "int checked_main(") + BLINDFOLD


def unblindfolded(source: str) -> str:
    return source.replace(BLINDFOLD, "").replace("int checked_main(", "int main(")


def changed_lines(before: str, after: str) -> int:
    """Not counting functions that were inserted whole, between the file's own."""
    old, new = before.splitlines(), after.splitlines()
    return sum(
        old_end - old_start + new_end - new_start
        for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes()
        if tag != "equal" and not (tag == "insert" and "}" in new[new_start:new_end])
    )


class Cases(UnraceTest):
    def assert_names_variable(self, case: Case, text: str) -> None:
        self.assertTrue(case.variables & set(re.findall(r"\w+", text)), text)

    def fix(self, case: Case, source: str, statuses: set[int], *flags: Word) -> str | None:
        """The file that `fix` saves, or None if it leaves the race to the user."""
        saved = self.scratch / "saved.cu"
        given = self.write(case.path.name, source)
        done = self.unrace("fix", *CPU, *flags, given, "-o", saved, status=None)
        self.assertIn(done.returncode, statuses, done.stderr)
        racy = " ".join(re.findall(r"error: data race on `(.*?)`", done.stderr))
        if case.expect != "clean":
            self.assert_names_variable(case, racy)
        return saved.read_text() if done.returncode == SUCCESS else None

    def assert_right(self, case: Case, before: str, after: str) -> None:
        if case.expect == "clean":
            self.assertEqual(after, before)
            return
        self.assertTrue(after.endswith(before[before.index("int main(") :]), "changed main()")
        for requirement in re.findall(r"assert\(.*\);", before):
            self.assertIn(requirement, after)
        if case.reference.exists():
            allowed = 2 * changed_lines(before, case.reference.read_text()) + 4
            self.assertLessEqual(changed_lines(before, after), allowed, after)
        done = self.unrace("run", "--seed", 22, self.write("repaired.cu", after))
        self.assertIn("PASS", done.stdout)

    def hold(self, case: Case) -> None:
        before = case.path.read_text()
        flags = ["--strategy", "cache"] if case.group == "cache" else []
        given = before if case.needs_its_check else blindfolded(before)
        after = self.fix(case, given, STATUSES[case.expect], *flags)
        if after is not None:
            self.assert_right(case, before, unblindfolded(after))


def holding(case: Case) -> Callable[[Cases], None]:
    return lambda test: test.hold(case)


for row in read_index():
    setattr(Cases, f"test_{row.name}", holding(row))
