"""Repairs are judged as a set, and those that hold are given."""

from tests.e2e.harness import RACES, UnraceTest

# It passes only while `sum` races, and reaches its last kernel only once `hits` is right.
PROGRAM = """\
__managed__ int hits, sum, late;
__global__ void count() { hits += 1; }
__global__ void add() { sum += threadIdx.x; }
__global__ void finish() { late += 2; }
__global__ void idle() {}
int main()
{
    count<<<2, 32>>>();
    add<<<2, 32>>>();
    cudaDeviceSynchronize();
    if (hits == 64)
        finish<<<2, 32>>>();
    cudaDeviceSynchronize();
    return sum == 992;
}
"""


class Verifying(UnraceTest):
    def test_only_the_repair_that_breaks_the_program_is_withheld(self) -> None:
        words = ("--device", "cpu", "--strategy", "atomic", self.write("set.cu", PROGRAM))
        done = self.unrace("fix", *words, status=RACES)
        self.assertIn("atomicAdd(&hits", done.stdout)
        self.assertIn("atomicAdd(&late", done.stdout)
        self.assertNotIn("atomicAdd(&sum", done.stdout)
        self.assertRegex(done.stderr, r"refused: `sum`.* exited with status 1")
        self.assertRegex(done.stderr, r"further race, on `late` in finish, which is repaired too")
        self.assertIn("Never launched, so not checked: idle.", done.stderr)
