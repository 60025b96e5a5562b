"""Takes each demo through `fix`, and follows the tutorial's script."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.harness import DEMOS, RACES, ROOT, UNRACE, UnraceTest, needs_gpu

CPU = ["--device", "cpu"]


@dataclass(frozen=True)
class Demo:
    name: str
    shows: str  # a pattern that the added lines match
    choices: tuple[str, ...] = ()
    running: tuple[str, ...] = ()  # how to build and run it


REPAIRED = [
    Demo("hottest_sensor", r"assert\(hottest >= reading\)", ("--assert", "hottest >= reading")),
    Demo("frame_energy", "energy_cache"),
    Demo("cheapest_fare", "best_fare_cache"),
    Demo("free_berth", "berth_cache"),
    Demo("meeting_hour", "hour_cache"),
    Demo("unsorted_rows", r"atomic.*\(&unsorted"),
    Demo("median_filter", r"(?m)^\+ +int window\[3\];"),
    Demo("thumbnail", "kept_cache", ("--keep", "kept=first")),
    Demo("seat_booking", "atomicCAS"),
    Demo("running_total", r"total_old = .*total\[day - span\]"),
    Demo("nbody_tiles", "__syncthreads"),
    Demo("follower_counts", "atomicAdd"),
    Demo("heat_step", r"rod_old\[i - 1\]"),
    Demo("spmv", "atomicAdd"),
    Demo("quicksort", r"atomicAdd\(&smaller"),
    Demo("worklist", r"atomicAdd\(&tail"),
    Demo("word_hits", "hits_cache", ("--reference", "./word_hits_cpu")),
]


class Demos(UnraceTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(DEMOS, self.scratch, dirs_exist_ok=True)

    def repair(self, demo: Demo, *device: str) -> Path:
        if "--reference" in demo.choices:
            self.command("cc", "-O2", f"{demo.name}_cpu.c", "-o", f"{demo.name}_cpu")
        words = [*device, *demo.choices, f"{demo.name}.cu", "-o", "repaired.cu", *demo.running]
        diff = self.unrace("fix", *words).stdout
        added = [line for line in diff.splitlines() if re.match(r"\+(?!\+\+ )", line)]
        self.assertRegex("\n".join(added), demo.shows)
        return self.scratch / "repaired.cu"

    def test_loan_balance_is_refused_and_the_redesign_named(self) -> None:
        done = self.unrace("fix", *CPU, "loan_balance.cu", status=RACES)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"refused: `debt`.*scan")

    def test_order_alone_repairs_none_of_the_elections(self) -> None:
        for name in "free_berth", "meeting_hour", "median_filter":
            words = ["--strategy", "stage,barrier,atomic", f"{name}.cu"]
            self.assertEqual(self.unrace("fix", *CPU, *words, status=RACES).stdout, "")

    def test_reordering_the_rows_changes_the_map(self) -> None:
        words = ["--batch", *CPU, "-ex", "map y", "spmv.cu", "--", "spmv.mtx"]
        shuffled = self.unrace(*words, status=None).stdout
        self.assertIn("accesses to `y`", shuffled)
        self.assertNotEqual(self.unrace(*words, "--reorder", status=None).stdout, shuffled)

    def test_make_demo_tells_the_story_without_a_terminal(self) -> None:
        (self.scratch / "unrace").symlink_to(UNRACE)
        words = ["make", "-o", "all", "demo", f"BUILD={self.scratch}"]
        story = self.command(*words, cwd=ROOT, env={"MAKEFLAGS": ""}).stdout
        self.assertRegex(
            story, r"(?si)write/write.*\+ +assert\(hottest >= reading\).*before.*after"
        )

    def test_each_is_tested_and_in_the_table(self) -> None:
        names = {path.stem for path in DEMOS.glob("*.cu")}
        self.assertEqual(names, {demo.name for demo in REPAIRED} | {"loan_balance"})
        page = (DEMOS / "README.md").read_text().partition("## The demos")[2]
        page = page.partition("\n## ")[0]
        table = re.findall(r"(?m)^\| `(\w+)`", page)
        self.assertEqual(set(table), names)


def on_simulator(demo: Demo) -> Callable[[Demos], None]:
    """A demo checks itself, so `fix` succeeds only if it passes under each thread order."""
    return lambda test: test.assertTrue(test.repair(demo, *CPU).exists())


def on_gpu(demo: Demo) -> Callable[[Demos], None]:
    def test(self: Demos) -> None:
        done = self.unrace("run", "--device", "gpu", self.repair(demo), *demo.running)
        self.assertIn("PASS", done.stdout)

    return needs_gpu(test)


for row in REPAIRED:
    setattr(Demos, f"test_{row.name}", on_simulator(row))
    setattr(Demos, f"test_{row.name}_on_gpu", on_gpu(row))
