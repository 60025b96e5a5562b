"""A comment accepts one bad access, and nothing else."""

import json

from tests.e2e.harness import RACES, UnraceTest

KERNELS = """\
__global__ void peek(const int *a, const int *b, int *out)
{
    // unrace: allow b the last value is dropped
    int sum = a[threadIdx.x] + b[threadIdx.x + 1];
    out[threadIdx.x] = threadIdx.x < 63 ? sum : 0;
}
__global__ void shift(int *v)
{
    int next = v[threadIdx.x + 1]; // unrace: allow v the last value is dropped
    v[threadIdx.x] = threadIdx.x < 63 ? next : 0;
}
"""


class Allowing(UnraceTest):
    def check(self, launch: str, *words: str, status: int) -> str:
        options = ("--device", "cpu", "--nvcc-flags=-arch=sm_80", "--launch", launch, *words)
        done = self.unrace("check", *options, self.write("a.cu", KERNELS), status=status)
        return done.stdout + done.stderr

    def test_the_access_is_listed_and_does_not_count(self) -> None:
        said = self.check("peek<<<1, 64>>>(int[64], int[64], int[64])", "--format=json", status=0)
        program = json.loads(said)["programs"][0]
        self.assertEqual(program["faults"], [])
        allowed = [(fault["line"], fault["allowed"]) for fault in program["allowed_faults"]]
        self.assertEqual(allowed, [(4, "the last value is dropped")])

    def test_sarif_notes_it_in_its_place(self) -> None:
        said = self.check("peek<<<1, 64>>>(int[64], int[64], int[64])", "--format=sarif", status=0)
        (run,) = json.loads(said)["runs"][0]["invocations"]
        fault, coverage = run["toolExecutionNotifications"]
        self.assertIn("allows it: the last value is dropped", fault["message"]["text"])
        self.assertEqual(fault["locations"][0]["physicalLocation"]["region"], {"startLine": 4})
        self.assertIn("Never launched, so not checked: shift", coverage["message"]["text"])

    def test_another_variable_on_the_line_and_a_race_still_count(self) -> None:
        launches = "peek<<<1, 64>>>(int[63], int[64], int[64]); shift<<<1, 64>>>(int[64])"
        said = self.check(launches, status=RACES)
        self.assertRegex(said, r"a.cu:4:5: note: .*a comment allows it: the last value")
        self.assertRegex(said, r"a.cu:4:5: error: .*which has 252")
        self.assertIn("a.cu: 1 race, 2 allowed", said)
