"""Grades every class, and lists the submissions that get another grade than they should.

python3 -m tests.classes [CLASS[/SUBMISSION]...]
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.classes.roster import FOLDER, TIME_LIMIT, hand_in
from tests.e2e.harness import UNRACE, run


def main() -> int:
    wanted = [word.partition("/") for word in sys.argv[1:]]
    total = wrong = 0
    for name in sorted({name for name, _, _ in wanted} or {p.stem for p in FOLDER.glob("*.txt")}):
        with tempfile.TemporaryDirectory() as folder:
            chosen = [student for own, _, student in wanted if own == name and student]
            due = hand_in(name, Path(folder), chosen)
            words = ["grade", "-j1", "--format=json", TIME_LIMIT, "solution.cu", *due]
            done = run([UNRACE, *words], cwd=Path(folder), timeout=3600)
        if not done.stdout:
            sys.exit(done.stderr)
        for row in json.loads(done.stdout)["submissions"]:
            kind = due[row["file"]]
            remark = "" if row["kind"] == kind else f"  EXPECTED {kind}"
            print(f"{name}/{row['file']}: {row['reason']}{remark}", flush=True)
            total += 1
            wrong += (row["kind"] == "pass") != (kind == "pass")
    print(f"{total - wrong} of {total} pass or fail as they should")
    return wrong > 0


sys.exit(main())
