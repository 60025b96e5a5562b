"""Gives a program of generated kernels to `unrace fix`, and judges what became of each kernel.

unrace sees one launch of each and no output. A repair is then checked for races, and run under
two thread orders, on that launch and on two more with other data and shapes. With a GPU it is
also run there.
"""

import enum
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.harness import ASKS, RACES, SUCCESS, UNRACE, Finished, Word, run
from tests.generator import program
from tests.generator.kernel import Expect, Kernel


class Verdict(enum.Enum):
    REPAIRED = "repaired"
    LEFT_CLEAN = "left clean"
    REFUSED = "refused"
    NO_ANSWER = "no answer"
    FALSE_ALARM = "false alarm"
    MISSED = "missed"
    WRONG = "wrong"


FAULTS = {Verdict.NO_ANSWER, Verdict.FALSE_ALARM, Verdict.MISSED, Verdict.WRONG}


@dataclass(frozen=True)
class Judgement:
    name: str
    family: str
    expect: Expect
    verdict: Verdict
    detail: str = ""

    @property
    def falls_short(self) -> bool:
        return self.verdict in FAULTS or (self.verdict, self.expect) == (
            Verdict.REFUSED,
            Expect.REPAIR,
        )


def judged(kernel: Kernel, verdict: Verdict, detail: str = "") -> Judgement:
    return Judgement(kernel.name, kernel.family, kernel.expect, verdict, detail)


@dataclass(frozen=True)
class Bench:
    """One program, in a folder of its own."""

    kernels: Sequence[Kernel]
    folder: Path
    device: str

    def unrace(self, verb: str, *words: Word) -> Finished:
        """On a GPU each failed assert costs a new context, so racy code is built without them."""
        flags = ["-DNDEBUG"] if self.device != "cpu" else []
        flags += program.build_flags(self.kernels)
        return run([UNRACE, verb, "--device", self.device, *flags, *words], cwd=self.folder)

    def fix(self) -> Finished:
        for name in "given.cu", "repaired.cu":
            (self.folder / name).write_text(program.source(self.kernels))
        flags = [flag for kernel in self.kernels for flag in kernel.flags]
        return self.unrace("fix", *flags, "given.cu", "-o", "repaired.cu")

    def racy(self, names: Sequence[str]) -> set[str] | None:
        """The kernels that race in the repaired program, or None if there is no verdict."""
        done = self.unrace("check", "--format", "json", "repaired.cu", "--", *names)
        if done.returncode not in (SUCCESS, RACES):
            return None
        findings = json.loads(done.stdout)["findings"]
        return {re.split("[<_]", found["kernel"])[0] for found in findings}

    def faults(self, kernels: Sequence[Kernel]) -> dict[str, str] | None:
        """What goes wrong with these kernels on all their launches; None if it is unclear whose."""
        names = [kernel.name for kernel in kernels]
        racy = self.racy(names) if names else set()
        if racy is None:
            return None
        faults = dict.fromkeys(racy, "races at another launch")
        ways = ["--device=cpu --seed=1", "--device=cpu --seed=22"]
        ways += ["--device=gpu"] if self.device != "cpu" else []
        for way in ways if names else ():
            words = [*way.split(), *program.build_flags(self.kernels), "repaired.cu", "--", *names]
            printed = run([UNRACE, "run", *words], self.folder)
            wrong = (k.name for k in kernels if not program.is_right(k, printed.stdout))
            faults.update(dict.fromkeys(wrong, f"wrong result with {way}"))
        return faults

    def unanswered(self, verdict: Verdict, detail: str) -> list[Judgement]:
        return [judged(self.kernels[0], verdict, detail)] if len(self.kernels) == 1 else []

    def judge(self) -> list[Judgement]:
        """Leaves out the kernels that must be tried again without the others."""
        done = self.fix()
        if done.returncode == ASKS:
            asked = reasons(done.stderr, "asks")
            return [
                judged(k, Verdict.REFUSED, asked[k.name]) for k in self.kernels if k.name in asked
            ]
        if done.returncode not in (SUCCESS, RACES):
            return self.unanswered(Verdict.NO_ANSWER, done.stderr)
        still_racy = self.racy([]) if done.returncode == RACES else set()
        if still_racy is None:
            return self.unanswered(Verdict.WRONG, "what was saved cannot be checked")
        faults = self.faults([kernel for kernel in self.kernels if kernel.name not in still_racy])
        if faults is None:
            return self.unanswered(Verdict.WRONG, "fails at another launch")
        text = (self.folder / "repaired.cu").read_text()
        refused = reasons(done.stderr, "refused")
        return [
            left_racy(kernel, refused.get(kernel.name, ""))
            if kernel.name in still_racy
            else settled(kernel, kernel.source not in text, faults.get(kernel.name, ""))
            for kernel in self.kernels
        ]


def reasons(story: str, label: str) -> dict[str, str]:
    """For each kernel, a line of the story that has this label."""
    found = {}
    for paragraph in story.split("\n\n"):
        kernel = re.search(r"data race on .* in (k\d+)", paragraph)
        line = re.search(f"^{label}: (.*)", paragraph, re.MULTILINE)
        if kernel and line:
            found[kernel[1]] = line[1]
    return found


def left_racy(kernel: Kernel, said: str) -> Judgement:
    verdict = Verdict.FALSE_ALARM if kernel.expect is Expect.CLEAN else Verdict.REFUSED
    return judged(kernel, verdict, said)


def settled(kernel: Kernel, edited: bool, fault: str) -> Judgement:
    """Of a kernel that unrace holds to be free of races."""
    if kernel.expect is Expect.CLEAN:
        verdict = Verdict.FALSE_ALARM if edited or "races" in fault else Verdict.LEFT_CLEAN
        return judged(kernel, Verdict.WRONG if "wrong" in fault else verdict, fault)
    if not edited:
        return judged(kernel, Verdict.MISSED)
    return judged(kernel, Verdict.WRONG if fault else Verdict.REPAIRED, fault)


def programs(seeds: Sequence[int], size: int) -> list[list[int]]:
    """Keeps apart what slows a whole program: a library's header, and a question or a refusal."""
    groups = defaultdict[tuple[bool, bool], list[int]](list)
    for seed in seeds:
        kernel = program.generate(seed)
        groups["#include" in kernel.source, kernel.expect is Expect.SAFE].append(seed)
    return [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]


def judge(seeds: Sequence[int], device: str = "cpu") -> list[Judgement]:
    """A program that gives no answer for any of its kernels is tried again in halves."""
    kernels = {seed: program.generate(seed) for seed in seeds}
    with tempfile.TemporaryDirectory(prefix="test-unrace-") as folder:
        judgements = Bench(list(kernels.values()), Path(folder), device).judge()
    answered = {judgement.name for judgement in judgements}
    rest = [seed for seed, kernel in kernels.items() if kernel.name not in answered]
    if not judgements and len(seeds) == 1:
        return [judged(kernels[seeds[0]], Verdict.NO_ANSWER)]
    half = len(rest) // 2
    for part in [rest] if judgements else [rest[:half], rest[half:]]:
        judgements += judge(part, device) if part else []
    return judgements
