"""Runs the unit and end-to-end tests side by side, and ends with one line of totals.

    python3 -m tests.runner build/tests/unit/test_patch tests/e2e/test_cases.py -k peak

A path that ends in .py is a unittest module; any other is a cmocka program.
"""

import argparse
import enum
import importlib
import itertools
import os
import re
import sys
import unittest
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.e2e.harness import ROOT, run


class Verdict(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    name: str
    verdict: Verdict
    detail: str = ""


@dataclass(frozen=True)
class Task:
    """Tests that run together, in one process."""

    name: str
    perform: Callable[[], list[Result]]


CMOCKA_VERDICTS = {"OK": Verdict.PASSED, "FAILED": Verdict.FAILED, "SKIPPED": Verdict.SKIPPED}
CMOCKA_RESULT = re.compile(
    r"\[ RUN +\] (.+)\n(?:(?!\[ RUN ).*\n)*?\[ +(OK|FAILED|SKIPPED) +\] \1\n"
)


def run_cmocka(program: Path) -> list[Result]:
    done = run([program.absolute()], cwd=ROOT)
    results = [
        Result(f"{program}: {name}", CMOCKA_VERDICTS[word], done.stderr if word == "FAILED" else "")
        for name, word in CMOCKA_RESULT.findall(done.stdout)
    ]
    explained = any(result.verdict is Verdict.FAILED for result in results)
    if not results or (done.returncode != 0 and not explained):
        detail = f"{done.stdout}{done.stderr}exit status {done.returncode}"
        results.append(Result(str(program), Verdict.FAILED, detail))
    return results


class Recorder(unittest.TestResult):
    """Also remembers the tests that passed."""

    def __init__(self) -> None:
        super().__init__()
        self.successes: list[unittest.TestCase] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.successes.append(test)


def run_unittest(names: list[str]) -> list[Result]:
    recorder = Recorder()
    unittest.defaultTestLoader.loadTestsFromNames(names).run(recorder)
    outcomes = {
        Verdict.PASSED: [(test, "") for test in recorder.successes],
        Verdict.FAILED: recorder.failures + recorder.errors + recorder.expectedFailures,
        Verdict.SKIPPED: recorder.skipped,
    }
    return [
        Result(test.id(), verdict, detail)
        for verdict, tests in outcomes.items()
        for test, detail in tests
    ]


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def task_name(test: unittest.TestCase) -> str:
    """Tests that share a setUpClass stay together; each of the others is a task of its own."""
    ancestors = type(test).__mro__
    own_classes = ancestors[: ancestors.index(unittest.TestCase)]
    shares_set_up = any("setUpClass" in vars(ancestor) for ancestor in own_classes)
    return test.id().rpartition(".")[0] if shares_set_up else test.id()


def find_tasks(path: Path, pattern: str) -> Iterator[Task]:
    if path.suffix != ".py":
        yield Task(str(path), partial(run_cmocka, path))
        return
    module = importlib.import_module(".".join(path.resolve().relative_to(ROOT).parts)[:-3])
    tests = flatten(unittest.defaultTestLoader.loadTestsFromModule(module))
    for name, group in itertools.groupby((t for t in tests if pattern in t.id()), task_name):
        yield Task(name, partial(run_unittest, [test.id() for test in group]))


def perform(task: Task) -> tuple[list[Result], float]:
    """Also gives the processor seconds that it took, with those of the children it waited for."""
    start = sum(os.times()[:4])
    return task.perform(), sum(os.times()[:4]) - start


def report(task: Task, results: list[Result], seconds: float) -> None:
    verdicts = {result.verdict for result in results}
    if verdicts - {Verdict.SKIPPED}:
        word = "FAIL" if Verdict.FAILED in verdicts else "ok"
        print(f"{word:4} {seconds:5.1f} s  {task.name}", flush=True)
    for result in results:
        if result.verdict is Verdict.SKIPPED:
            print(f"{'skip':12}  {result.name}: {result.detail}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("-j", type=int, default=len(os.sched_getaffinity(0)), help="tasks at once")
    parser.add_argument("-k", default="", help="only the Python tests whose name holds this")
    options = parser.parse_args()

    tasks = [task for path in options.paths for task in find_tasks(path, options.k)]
    everything: list[Result] = []
    with ProcessPoolExecutor(options.j) as pool:
        pending = {pool.submit(perform, task): task for task in tasks}
        for future in as_completed(pending):
            results, seconds = future.result()
            report(pending[future], results, seconds)
            everything += results

    for result in everything:
        if result.verdict is Verdict.FAILED:
            print(f"\nFAILED {result.name}\n{result.detail}")
    totals = Counter(result.verdict for result in everything)
    print(", ".join(f"{totals[verdict]} {verdict.value}" for verdict in Verdict))
    return 1 if totals[Verdict.FAILED] or not everything else 0


if __name__ == "__main__":
    sys.stdout = open(sys.stdout.fileno(), "w", errors="backslashreplace", closefd=False)
    sys.exit(main())
