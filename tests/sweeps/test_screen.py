"""The screen at 80x24, on the paths that need several builds."""

import re

from tests.e2e.harness import DEMOS
from tests.e2e.test_screen import ScreenTest

TILE = """#include <cstdio>
#include <cstdlib>
__global__ void flip(int *out)
{
    __shared__ int tile[SIDE][SIDE];
    tile[threadIdx.y][threadIdx.x] = threadIdx.x;
    out[threadIdx.y * SIDE + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
int main(int argc, char **argv)
{
    int *out;
    cudaMallocManaged(&out, SIDE * SIDE * sizeof *out);
    if (argc < 2)
        return puts("how many blocks?"), 2;
    flip<<<atoi(argv[1]), dim3(SIDE, SIDE)>>>(out);
    cudaDeviceSynchronize();
}
"""


class SmallScreen(ScreenTest):
    def test_a_typed_assert_replaces_a_rejected_one(self) -> None:
        terminal = self.open(self.copy(DEMOS / "hottest_sensor.cu").name, "--device=cpu")
        terminal.wait_for("Checked")
        terminal.type("ahottest < reading\rV")
        terminal.wait_for("needs another requirement")
        terminal.type("ahottest >= reading\r")
        terminal.wait_for("It replaces what the run rejected: hottest < reading")
        terminal.type("V")
        terminal.wait_for("1 race, 1 repaired")

    def test_flags_arguments_and_an_edit_of_ones_own(self) -> None:
        self.write("flip.cu", TILE)
        editor = self.editor("""sed -i '6a __syncthreads();' "$3" """)
        terminal = self.open("flip.cu", "--device=cpu", env=editor)
        terminal.wait_for('"SIDE" is undefined')
        terminal.type(":set flags -DSIDE=8\r")
        terminal.wait_for("Checked: no verdict")
        terminal.type(":set args 1\r")
        screen = terminal.wait_for("Checked: 1 race")
        self.assertRegex(screen, r"Thread \(\d,\d\) of block 0 ")
        terminal.type("e")
        terminal.wait_for("Checked: no races")
        terminal.type("c")
        self.assertRegex(terminal.wait_for("[Compare]", "after is your edit"), r"races +1 +0")

    def test_the_map_of_the_hand_over_lesson_has_two_diagonals(self) -> None:
        terminal = self.open("learn", 3, "--device=cpu")
        terminal.wait_for("Checked")
        terminal.type("m")
        rows = re.findall(r"\[\d+\] ([·XR]+)", terminal.wait_for("racing read"))
        self.assertGreaterEqual(len(rows), 4)
        writes, reads = ([row.index(mark) for row in rows] for mark in "XR")
        self.assertEqual(writes, sorted(set(writes)))
        self.assertEqual(reads, sorted(set(reads), reverse=True))
