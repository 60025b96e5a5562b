"""Plays every lesson through, as a script, and tries `unrace learn` on bad input."""

from pathlib import Path

from tests.e2e.harness import DEMOS, TROUBLE, Finished, UnraceTest
from tests.e2e.terminal import SHELL_PROMPT, Terminal

LESSONS = DEMOS / "lessons"

# What a student does at each step.
PLAYS: dict[str, list[list[str]]] = {
    "1-last-writer": [
        ["answer 3"],
        ["step end"],
        ["force barrier", "compare"],
        ["assert best <= score"],
        ["verify", "accept 1", "compare"],
    ],
    "2-lost-update": [
        ["answer 2"],
        ["step end"],
        ["force barrier", "compare"],
        ["pick", "pick"],
        ["step end"],
        ["compare"],
    ],
    "3-hand-over": [
        ["answer 2"],
        ["step end"],
        ["map"],
        ["force cache", "compare"],
        ["strategy barrier", "compare"],
    ],
    "4-neighbours": [
        ["answer 2"],
        ["step end"],
        ["force barrier", "compare"],
        ["strategy stage"],
        ["compare"],
    ],
    "5-claiming-a-slot": [
        ["answer 2"],
        ["step end"],
        ["force cache", "compare"],
        ["strategy atomic", "compare"],
    ],
    # Their last steps need an editor.
    "6-between-blocks": [["answer 1"], ["step end"], ["auto"], []],
    "7-wrong-index": [["answer 2"], ["map"], ["answer 2"], []],
    "8-fence": [["answer 2"], ["step end"], ["answer 3"], []],
    "9-streams": [["answer 2"], ["answer 2"], []],
}


def edit(path: Path, old: str, new: str) -> None:
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


class Lessons(UnraceTest):
    options: tuple[str, ...] = ()

    def learn(self, lesson: str | int, *lines: str, status: int = 0) -> Finished:
        script = self.write("play", "\n".join(lines))
        return self.unrace(
            "learn", lesson, "--device=cpu", "--batch", "-x", script, *self.options, status=status
        )

    def play(self, number: int) -> str:
        """`lesson next` fails unless the step before it was done, so this checks every step."""
        steps = list(PLAYS.values())[number - 1]
        lines = [line for step in steps for line in [*step, "lesson next"]]
        story = self.learn(number, *lines[:-1]).stdout
        self.assertEqual("Lesson complete." in story, bool(steps[-1]), story)
        return story

    def test_every_lesson_is_listed_and_has_a_play(self) -> None:
        self.assertEqual(sorted(path.stem for path in LESSONS.glob("*.lesson")), list(PLAYS))
        listed = self.unrace("learn").stdout
        self.assertRegex(listed, rf"1 +The last writer wins(.*\n)+ +{len(PLAYS)} ")

    def test_last_writer(self) -> None:
        story = self.play(1)
        self.assertIn("Overwritten:", story)
        forced = story[story.index("Try a barrier") : story.index("Say what you want")]
        self.assertIn("0 of 1 race repaired and verified; 1 forced and failing", forced)
        self.assertRegex(story, r"asks: .*smallest offer.*status 1.*needs another requirement")

    def test_lost_update(self) -> None:
        story = self.play(2)
        self.assertIn("Lost update:", story)
        self.assertIn("total now holds 223.5", story)

    def test_hand_over(self) -> None:
        story = self.play(3)
        self.assertIn("Stale read:", story)
        self.assertIn("Before: 128 of 128 collide", story)

    def test_neighbours(self) -> None:
        self.assertIn("Unordered read:", self.play(4))

    def test_claiming_a_slot(self) -> None:
        self.assertIn("Lost update:", self.play(5))

    def test_between_blocks(self) -> None:
        self.assertIn("4 of 4: Repair it yourself", self.play(6))

    def test_wrong_index(self) -> None:
        self.assertIn("4 of 4: Repair it yourself", self.play(7))

    def test_fence(self) -> None:
        self.options = ("--resume",)
        self.play(8)
        self.copy(LESSONS / "ticket_sales.solution.cu", "ticket_sales.cu")
        self.assertIn("Lesson complete. Store, fence", self.learn(8, "check").stdout)

    def test_streams(self) -> None:
        self.options = ("--resume",)
        self.play(9)
        edit(self.scratch / "two_streams.cu", "0, second>>>", "0, first>>>")
        self.assertIn("Lesson complete. One stream", self.learn(9, "check").stdout)

    def test_a_wrong_answer_does_not_pass(self) -> None:
        done = self.learn(1, "answer 1", "hint", "lesson next", status=TROUBLE)
        self.assertIn("Not 1. That is what was meant", done.stdout)
        self.assertIn("hint: Nothing in the kernel", done.stdout)
        self.assertIn("this step is not done yet", done.stderr)

    def test_a_students_copy_is_never_overwritten(self) -> None:
        copy = self.write("high_score.cu", "// my work\n")
        for _ in range(2):
            self.learn(1, "hint")
        self.assertEqual(copy.read_text(), "// my work\n")
        fresh = [path.read_bytes() for path in self.scratch.glob("high_score-*.cu")]
        self.assertEqual(fresh, [(LESSONS / "high_score.cu").read_bytes()])

    def test_a_teachers_lesson(self) -> None:
        head = "title: Mine\nprogram: mine.cu\nstep: Look\nsay: Look.\nhint: Closely.\n"
        self.write("mine.lesson", head + "expect: mapped\n")
        missing = self.learn("mine.lesson", "hint", status=TROUBLE)
        self.assertIn("mine.lesson:2: there is no file mine.cu", missing.stderr)
        self.copy(LESSONS / "mirror.cu", "mine.cu")
        self.assertIn("Closely.", self.learn("mine.lesson", "hint").stdout)
        self.assertTrue((self.scratch / "mine-2.cu").exists(), "the original must not be opened")
        self.write("mine.lesson", head + "expect: magic\n")
        self.assertIn("mine.lesson:6: `magic`", self.learn("mine.lesson", status=TROUBLE).stderr)

    def test_there_is_no_such_lesson(self) -> None:
        self.assertIn("there is no lesson 99", self.unrace("learn", 99, status=TROUBLE).stderr)


class OnTheScreen(UnraceTest):
    def open(self, lesson: int) -> Terminal:
        terminal = Terminal(self.scratch)
        self.addCleanup(terminal.close)
        terminal.start("learn", lesson, "--device=cpu")
        terminal.wait_for("1 of", "Checked")
        return terminal

    def test_a_saved_repair_is_judged_at_any_step_and_can_be_reset(self) -> None:
        terminal = self.open(2)
        terminal.type(":lesson skip\r")
        terminal.wait_for("2 of 6")
        program, racy = self.scratch / "rainfall.cu", "total += gauges[threadIdx.x];"
        serial = "for (int i = 0; i < 64 && threadIdx.x == 0; i++) total += gauges[i];"
        edit(program, racy, serial)
        terminal.wait_for("Not yet: not parallel", "2 of 6")
        edit(program, serial, "atomicAdd(&total, gauges[threadIdx.x]);")
        terminal.wait_for("Lesson complete. Your own repair is right")
        terminal.type(":lesson reset\r")
        terminal.wait_for("1 of 6", "kept in rainfall-old.cu")
        self.assertIn("atomicAdd", (self.scratch / "rainfall-old.cu").read_text())
        self.assertIn(racy, program.read_text())

    def test_a_lesson_is_taken_up_with_its_decisions(self) -> None:
        terminal = self.open(4)
        terminal.type(":lesson skip\r" * 3 + ":strategy stage\r")
        terminal.wait_for("4 of 5", "Enter go on")
        terminal.type("\r:quit!\r")
        terminal.wait_for(SHELL_PROMPT)
        self.assertRegex(self.unrace("learn").stdout, r"running_total.cu +step 5 of 5")
        terminal.start("learn", 4, "--device=cpu")
        terminal.wait_for("5 of 5", "untested")
