"""What the filter cannot vouch for is no verdict, and what it can is enough for a repair."""

import unittest
from importlib.util import find_spec
from shutil import copytree

from tests.e2e.filtering import Filtering
from tests.e2e.harness import DEMOS, RACES, SUCCESS, TROUBLE, needs_gpu


class Verdicts(Filtering):
    def assert_no_verdict(self, argument: str, cause: str) -> None:
        report = self.report("gaps.cu", "--", argument, status=TROUBLE)
        self.assertEqual(report["findings"], [])
        self.assertRegex(report["programs"][0]["obstacle"], cause)

    def test_streams_in_order_are_clean(self) -> None:
        report = self.report("gaps.cu", "--", "ordered", status=SUCCESS)
        self.assertIn("under the filter", report["programs"][0]["coverage"])
        self.assertIn("Never launched, so not checked: fetch", report["programs"][0]["coverage"])

    def test_streams_out_of_order(self) -> None:
        self.assert_no_verdict("unordered", "bump may share memory .* another stream")

    def test_a_copy_that_does_not_wait(self) -> None:
        self.assert_no_verdict("early-copy", "bump may share memory .* another stream")

    def test_managed_memory(self) -> None:
        self.assert_no_verdict("managed", "fill uses managed")

    def test_an_instruction_that_it_does_not_follow(self) -> None:
        self.assert_no_verdict("texture", "what fetch does with tex")

    def test_an_acquittal_does_not_speak_for_a_later_launch(self) -> None:
        self.assert_no_verdict("many-fences", r"gaps.cu:\d+: unconfirmed race in last_block")

    def test_a_program_that_ends_behind_its_back(self) -> None:
        self.assert_no_verdict("no-end", "did not end in a way")

    @needs_gpu
    def test_graphs(self) -> None:
        self.report("gaps.cu", "--", "graph", status=SUCCESS)
        self.assertEqual(
            self.report("gaps.cu", "--", "graph-racy", status=RACES)["findings"][0]["kernel"],
            "bump",
        )
        self.assert_no_verdict("graph-unordered", "another stream")
        self.assert_no_verdict("graph-updated", "could not watch")

    def test_a_repair(self) -> None:
        diff = self.filter("fix", "tallies.cu", status=SUCCESS).stdout
        self.assertRegex(diff, r"(?s)\+ *__syncthreads\(\);.*\+.*atomicAdd")


@needs_gpu
@unittest.skipUnless(find_spec("torch"), "needs PyTorch")
class PythonHost(Filtering):
    def assert_repairs(self, build: str) -> None:
        folder = copytree(DEMOS / "torch_bags", self.scratch / "bags")
        env = {"TORCH_EXTENSIONS_DIR": str(self.scratch / "extensions")}
        commands = ("--build", build, "--run", "python test_bags.py")
        done = self.unrace("fix", *commands, "bags.cu", cwd=folder, env=env)
        self.assertRegex(done.stdout, r"\+.*atomicAdd\(&bags\[")
        self.assertEqual(
            sorted(path.name for path in folder.iterdir()),
            sorted(path.name for path in (DEMOS / "torch_bags").iterdir()),
        )

    def test_setuptools(self) -> None:
        self.assert_repairs("python setup.py build_ext --inplace")

    def test_load(self) -> None:
        self.assert_repairs("python -c 'import bags'")
