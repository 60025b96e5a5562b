"""A git repository in a test's scratch folder."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from tests.e2e.harness import RACES, UnraceTest, Word

NO_SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}


def program(kernels: Mapping[str, str], launches: str = "", top: str = "") -> str:
    """Kernels with these bodies, and a main() that launches each, unless `launches` says how."""
    text = top + "".join(
        f"__global__ void {name}(int *in, int *out)\n{{\n    {body}\n}}\n"
        for name, body in kernels.items()
    )
    launches = launches or " ".join(f"{name}<<<1, 64>>>(in, out);" for name in kernels)
    return (
        f"{text}int main()\n{{\n    int *in, *out;\n"
        "    cudaMallocManaged(&in, 1024);\n    cudaMallocManaged(&out, 1024);\n"
        "    for (int i = 0; i < 256; i++)\n        in[i] = i % 7, out[i] = 0;\n"
        f"    {launches}\n    cudaDeviceSynchronize();\n}}\n"
    )


class RepositoryTest(UnraceTest):
    def setUp(self) -> None:
        super().setUp()
        self.git("init", "-q", "-b", "main")
        self.write(".git/info/exclude", ".tmux\n.state\nmy editor\nreview.*\n")

    def git(self, *words: Word) -> str:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return self.command("git", *author, *words, env=NO_SETTINGS).stdout

    def commit(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "A change")

    def fingerprint(self) -> dict[str, str]:
        """Of every file in the working tree and in .git, but those that the test itself makes."""
        return {
            str(path): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self.scratch.rglob("*")
            if path.is_file() and ".state" not in path.parts and path.stem != "review"
        }

    def since(self, base: str, *words: Word, status: int = RACES) -> dict[str, Any]:
        """The JSON of `check --since`, which must change no file."""
        before = self.fingerprint()
        words = ("--device=cpu", "--format=json", "--since", base, *words)
        report: dict[str, Any] = json.loads(self.unrace("check", *words, status=status).stdout)
        self.assertEqual(self.fingerprint(), before)
        return report


def ages(report: Mapping[str, Any]) -> dict[str, list[str]]:
    """For each kernel, the ages of its races in the report: the present ones, then the former."""
    found: dict[str, list[str]] = {}
    for race in [*report["findings"], *report["since"]["former"]]:
        found.setdefault(race["kernel"], []).append(race["age"])
    return found
