"""Runs the cmocka programs, as `make test` builds them under the sanitizers."""

from pathlib import Path

import pytest

from tests.e2e.harness import ROOT, UNRACE, run

BUILT = UNRACE.parent / "sanitized" / "tests" / "unit"


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("*.c")))
def test_program(name: str) -> None:
    # G_SLICE lets LeakSanitizer see GLib's small objects.
    done = run([BUILT / name], cwd=ROOT, env={"G_SLICE": "always-malloc"})
    assert done.returncode == 0, done.stderr
    assert "[       OK ]" in done.stdout
