"""Reads a class: a solution, and what its students hand in.

A file starts with the solution, whose host code begins at the line `// host`. Each submission starts
with `=== NAME KIND`, where KIND is the grade that it should get. Its text takes the place of the
solution's kernels, unless it has none. A line `s|OLD|NEW|` then edits the whole, and one of
`!windows`, `!no-main` and `!only` saves it with CRLF and a mark, drops the host code, or drops all
that is the solution's.
"""

import re
from collections.abc import Sequence
from pathlib import Path

FOLDER = Path(__file__).parent
TIME_LIMIT = "--time-limit=15"


def submission(solution: str, body: str) -> bytes:
    head, _, rest = solution.partition("// kernels\n")
    kernels, _, host = rest.partition("// host\n")
    lines = body.splitlines(keepends=True)
    own = "".join(line for line in lines if not line.startswith(("s|", "!")))
    text = head + (own if own.strip() else kernels) + ("" if "!no-main\n" in lines else host)
    text = own if "!only\n" in lines else text
    for line in lines:
        if line.startswith("s|"):
            _, old, new, _ = line.replace("\\n", "\n").split("|")
            assert old in text, old
            text = text.replace(old, new)
    return ("\ufeff" + text.replace("\n", "\r\n") if "!windows\n" in lines else text).encode()


def hand_in(name: str, folder: Path, chosen: Sequence[str] = ()) -> dict[str, str]:
    """Writes solution.cu and the chosen submissions, or all; returns each file's due grade."""
    solution, *parts = re.split(r"(?m)^=== (\S+) (\S+)\n", (FOLDER / f"{name}.txt").read_text())
    (folder / "solution.cu").write_text(solution)
    due = {}
    for student, kind, body in zip(parts[::3], parts[1::3], parts[2::3]):
        if not chosen or student in chosen:
            (folder / f"{student}.cu").write_bytes(submission(solution, body))
            due[f"{student}.cu"] = kind
    assert not chosen or len(due) == len(chosen)
    return due
