"""A few submissions of tests/classes; `make classes` grades them all."""

import json

from tests.classes.roster import hand_in
from tests.e2e.harness import RACES, UnraceTest


class Classes(UnraceTest):
    def test_slots_in_any_order_pass_and_a_lock_does_not(self) -> None:
        due = hand_in("compact", self.scratch, ["by_ballot", "one_lock"])
        options = ["--device=cpu", "--format=json", "--launcher=env"]
        done = self.unrace("grade", *options, "solution.cu", *due, status=RACES)
        rows = json.loads(done.stdout)["submissions"]
        self.assertEqual({row["file"]: row["kind"] for row in rows}, due)
