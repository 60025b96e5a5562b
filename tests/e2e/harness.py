"""What the end-to-end tests share: where things are, a scratch folder, and running unrace.

The program under test is build/unrace, or the one that the environment variable UNRACE names.
"""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
LOGS = ROOT / "tests" / "logs"
DEMOS = ROOT / "demos"
UNRACE = Path(os.environ.get("UNRACE", ROOT / "build" / "unrace")).absolute()

# Seconds after which a command counts as hung; far above what any test needs.
PATIENCE = 900

# unrace's exit statuses.
SUCCESS, RACES, TROUBLE, ASKS = range(4)

Word = str | int | Path
Finished = subprocess.CompletedProcess[str]


def run(
    words: Sequence[Word],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = PATIENCE,
) -> Finished:
    """Runs a command to its end, with `env` added to the environment.

    Its output keeps its line ends, and bytes that are not UTF-8 survive as surrogates.
    """
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin.encode(errors="surrogateescape"),
        capture_output=True,
        timeout=timeout,
        check=False,
    )
    stdout, stderr = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(done.args, done.returncode, stdout, stderr)


@functools.cache
def has_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None and "GPU " in run(["nvidia-smi", "-L"]).stdout


needs_gpu = unittest.skipUnless(has_gpu(), "needs an NVIDIA GPU")
needs_no_gpu = unittest.skipIf(has_gpu(), "needs a machine without a GPU")


class UnraceTest(unittest.TestCase):
    """A test with a scratch folder of its own, in which its commands run."""

    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="test-unrace-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name).resolve()

    def write(self, name: str, content: str | bytes) -> Path:
        """Makes a file in the scratch folder, and the folders above it."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def copy(self, source: Path, name: str | None = None) -> Path:
        return self.write(name or source.name, source.read_bytes())

    def copy_case(self, name: str) -> Path:
        """Copies a sample program, named as "peak_reading" or "fixed/dot_product"."""
        return self.copy(CASES / f"{name}.cu", f"{name}.cu")

    def command(
        self,
        *words: Word,
        status: int | None = SUCCESS,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
    ) -> Finished:
        """Runs a command, and fails unless it exits with `status`; None accepts any."""
        done = run(words, cwd or self.scratch, env, stdin)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{done.args}\n{done.stdout}{done.stderr}")
        return done

    def unrace(
        self,
        *words: Word,
        status: int | None = SUCCESS,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
    ) -> Finished:
        """As command(), with unrace as the first word."""
        return self.command(UNRACE, *words, status=status, cwd=cwd, env=env, stdin=stdin)

    def findings(self, *words: Word, status: int = RACES) -> list[dict[str, Any]]:
        """The findings of `unrace check --format json WORDS`."""
        report = json.loads(self.unrace("check", "--format", "json", *words, status=status).stdout)
        return list(report["findings"])

    def assert_race_free_and_passing(self, program: Path, *words: Word) -> None:
        """On the simulator: no finding, and the program prints PASS under each thread order."""
        said = self.unrace("check", "-v", "--device", "cpu", program, *words).stderr
        self.assertIn("PASS", said)
        self.assertNotIn("FAIL", said)
