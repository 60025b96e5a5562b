"""What the filter makes of each kind of access and barrier."""

import re

from tests.e2e.filtering import PROGRAMS, Filtering
from tests.e2e.harness import RACES


class Kernels(Filtering):
    def test_each_kernel_is_cleared_acquitted_or_convicted_as_its_name_says(self) -> None:
        names = re.findall(r"(?m)^KERNEL\((\w+)\)", (PROGRAMS / "kernels.cu").read_text())
        report = self.report("kernels.cu", status=RACES)
        racy = {found["kernel"] for found in report["findings"] if found["counts"]}
        self.assertEqual(racy, {name for name in names if name.startswith("racy_")})
        program = report["programs"][0]
        self.assertIsNone(program["obstacle"])
        self.assertEqual(program["narrowed_by"], [])
        ways = {kernel["name"]: kernel for kernel in program["kernels"]}
        for name in names:
            if name.startswith("racy_with_new"):
                self.assertEqual(ways[name]["repeated"], 1, name)
            elif name.startswith("repeated"):
                self.assertEqual(ways[name]["repeated"], 2, name)
            elif name not in racy:
                self.assertEqual(
                    ways[name]["filtered" if name.startswith("clear") else "run"], 1, name
                )
