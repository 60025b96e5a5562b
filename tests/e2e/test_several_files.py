"""With several files each line number carries its file, and a race in a helper shows its calls."""

import json
import re

from tests.e2e.harness import RACES, UnraceTest
from tests.e2e.terminal import Terminal

# The store, the load and the first call each stand on a line 4.
FILES = {
    "in/slots.cuh": """\
#pragma once
__device__ inline void put(int *slots, int at, int value)
{
    slots[at] = value;
}
""",
    "out/slots.cuh": """\
#pragma once
__device__ inline int get(const int *slots, int at)
{
    return slots[at];
}
__device__ inline int get_next(const int *slots, int at)
{
    return get(slots, (at + 1) % blockDim.x);
}
""",
    "main.cu": """\
#include "in/slots.cuh"
#include "out/slots.cuh"
__global__ void rotate(int *out) { __shared__ int ring[64]; int t = threadIdx.x;
    put(ring, t, 0);
    __syncthreads();
    put(ring, t, t);
    out[t] = get_next(ring, t);
}
__global__ void count(int *total) { *total += 1; }
int main()
{
    int *out;
    cudaMalloc(&out, 64 * sizeof(int));
    rotate<<<1, 64>>>(out);
    count<<<1, 64>>>(out);
    return cudaDeviceSynchronize();
}
""",
}
STORE = [("put", "in/slots.cuh", 4), ("rotate", "main.cu", 6)]
LOAD = [("get", "out/slots.cuh", 4), ("get_next", "out/slots.cuh", 8), ("rotate", "main.cu", 7)]
BARE_LINE = r"\b[Ll]ines? \d"
PROGRAM = ("--device", "cpu", "main.cu")


class SeveralFiles(UnraceTest):
    def setUp(self) -> None:
        super().setUp()
        for name, text in FILES.items():
            self.write(name, text)

    def assert_tells_both_stacks(self, text: str) -> None:
        for verb, stack in ("written", STORE), ("read", LOAD):
            calls = ", called from ".join(
                f"{file}:{line} in {name}()" for name, file, line in stack
            )
            self.assertRegex(" ".join(text.split()), rf"{verb} by thread \d+ on {re.escape(calls)}")

    def test_text_and_the_note(self) -> None:
        said = self.unrace("fix", "--report", "note.md", *PROGRAM).stderr
        note = (self.scratch / "note.md").read_text()
        for text in said, note:
            self.assertNotRegex(text, BARE_LINE)
            self.assertIn("add __syncthreads() after main.cu:6", text.replace("\\", ""))
            self.assert_tells_both_stacks(text)
            self.assertEqual(text.count("stack: "), 2, "the race in count() is in no helper")
        self.assertIn("::: in/slots.cuh:4", note)

    def test_json(self) -> None:
        findings = self.findings(*PROGRAM)
        self.assertNotRegex(json.dumps(findings), BARE_LINE)
        sides = {side["kind"]: side for side in findings[0]["witness"]}
        for kind, stack in ("write", STORE), ("read", LOAD):
            frames = [(at["function"], at["file"], at["line"]) for at in sides[kind]["stack"]]
            self.assertEqual(frames, stack)
            self.assertEqual(sides[kind]["file"], stack[0][1])

    def test_sarif(self) -> None:
        text = self.unrace("check", "--format", "sarif", *PROGRAM, status=RACES).stdout
        self.assertNotRegex(text, BARE_LINE)
        in_helper, in_kernel = json.loads(text)["runs"][0]["results"]
        self.assertNotIn("stacks", in_kernel)
        stacks = {
            stack["message"]["text"].split()[0]: [
                (
                    frame["location"]["logicalLocations"][0]["name"],
                    frame["location"]["physicalLocation"]["artifactLocation"]["uri"],
                    frame["location"]["physicalLocation"]["region"]["startLine"],
                )
                for frame in stack["frames"]
            ]
            for stack in in_helper["stacks"]
        }
        self.assertEqual(stacks, {"written": STORE, "read": LOAD})

    def test_the_screen(self) -> None:
        terminal = Terminal(self.scratch)
        self.addCleanup(terminal.close)
        terminal.start(*PROGRAM)
        screen = terminal.wait_for("Checked")
        self.assertRegex(screen, r"│ ?in/slots.cuh .*\n.* 1 ring .*\n│ ?main.cu .*\n.* 2 total ")
        self.assert_tells_both_stacks(re.sub("[│┃]", "", screen))
        self.assertNotRegex(screen, BARE_LINE)

    def test_a_launch_line_is_no_second_file(self) -> None:
        self.write("one.cu", "__global__ void count(int *total) { *total += 1; }\n")
        (finding,) = self.findings(
            "--device", "cpu", "one.cu", "--launch", "count<<<1,2>>>(int[1])"
        )
        self.assertIn(" on line 1,", finding["seen"])
