"""Plays every lesson through, as a script, and tries `unrace learn` on bad input."""

from tests.e2e.harness import DEMOS, TROUBLE, Finished, UnraceTest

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
    # Its last step needs an editor, so test_screen.py plays it to the end.
    "6-between-blocks": [["answer 1"], ["step end"], ["auto"], []],
}


class Lessons(UnraceTest):
    def learn(self, lesson: str | int, *lines: str, status: int = 0) -> Finished:
        script = self.write("play", "\n".join(lines))
        return self.unrace("learn", lesson, "--device=cpu", "--batch", "-x", script, status=status)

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

    def test_a_wrong_answer_does_not_pass(self) -> None:
        done = self.learn(1, "answer 1", "hint", "lesson next", status=TROUBLE)
        self.assertIn("Not 1.", done.stdout)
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
