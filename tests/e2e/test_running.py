"""Building and running: bad programs, odd names and data files."""

from tests.e2e.harness import CASES, RACES, TROUBLE, needs_gpu, needs_no_gpu
from tests.e2e.programs import MOODY, RunTest, contents, programs_given

CPU = ("--device", "cpu")

# Each process has a race of its own, and the child's comes after its parent has ended.
TWO_PROCESSES = """#include <unistd.h>
__device__ int early, late;
__global__ void parent() { early = threadIdx.x; }
__global__ void child() { late = threadIdx.x; }
int main() {
    int ends[2];
    char none;
    if (pipe(ends) != 0 || fork() != 0)
        parent<<<1, 2>>>();
    else if (close(ends[1]) == 0 && read(ends[0], &none, 1) == 0)
        child<<<1, 2>>>();
    return cudaDeviceSynchronize();
}
"""


class BadInput(RunTest):
    def test_a_compile_error_names_the_users_file(self) -> None:
        self.write("my lab/bad.cu", "__global__ void k() { oops; }\nint main() {}\n")
        said = self.unrace("check", *CPU, "my lab/bad.cu", status=TROUBLE).stderr
        self.assertIn("does not compile", said)
        self.assertIn('my lab/bad.cu(1): error: identifier "oops"', said)
        self.assertNotIn("scratch", said)

    def test_a_crash_is_no_verdict(self) -> None:
        done = self.unrace("check", *CPU, self.write("m.cu", MOODY), "--", "crash", status=TROUBLE)
        self.assertIn("crashed: Segmentation fault", done.stdout + done.stderr)

    def test_an_endless_program_meets_the_time_limit(self) -> None:
        words = ("--time-limit", "1", "--", "hang", self.scratch / "pids")
        done = self.unrace("check", *CPU, self.write("m.cu", MOODY), *words, status=TROUBLE)
        self.assertIn("did not end within 1 s; --time-limit", done.stdout + done.stderr)
        self.assertEqual(programs_given(self.scratch / "pids"), [])

    def test_a_program_that_launches_nothing_is_not_clean(self) -> None:
        program = self.write("idle.cu", "__global__ void k() {}\nint main() {}\n")
        done = self.unrace("check", *CPU, program, status=TROUBLE)
        self.assertIn("launched no kernel", done.stdout + done.stderr)

    def test_a_child_that_outlives_the_program_is_checked_too(self) -> None:
        found = self.findings(*CPU, self.write("a.cu", TWO_PROCESSES))
        self.assertEqual({finding["variable"] for finding in found}, {"early", "late"})

    @needs_gpu
    def test_a_failed_launch_that_the_program_ignores_is_not_clean_on_a_gpu(self) -> None:
        program = self.write("m.cu", MOODY)
        for mood, words in ("oversize", "refused to launch fill"), ("stray", "a kernel crashed"):
            done = self.unrace("check", "--device", "gpu", program, "--", mood, status=TROUBLE)
            self.assertIn(words, done.stderr)

    @needs_no_gpu
    def test_there_is_no_gpu(self) -> None:
        done = self.unrace("check", "--device", "gpu", CASES / "peak_reading.cu", status=TROUBLE)
        self.assertIn("no GPU was found", done.stderr)


class Files(RunTest):
    def test_names_and_macros_stay_text(self) -> None:
        trap = self.scratch / "trap"
        odd = "-a b'\"é,$(touch $TRAP)`touch $TRAP`"
        text = (CASES / "peak_reading.cu").read_text()
        kernel, host = text.split("static unsigned next_random")
        self.write(f"{odd}/include {odd}/kernel.cuh", kernel)
        self.write(f"{odd}/common $x/empty.h", "")
        head = '#include <kernel.cuh>\n#include "../common $x/empty.h"\nconst char *note = NOTE;\n'
        program = self.write(f"{odd}/src/{odd}.cu", f"{head}static unsigned next_random{host}")
        (self.scratch / odd / "tmp").mkdir()
        flags = ("-I", f"include {odd}", "-D", 'NOTE="a, $(touch $TRAP)"')
        env = {"TRAP": str(trap), "TMPDIR": str(self.scratch / odd / "tmp")}
        self.unrace("fix", *CPU, *flags, "--write", program, cwd=self.scratch / odd, env=env)
        self.assertIn("peak_cache", (self.scratch / odd / f"include {odd}/kernel.cuh").read_text())
        self.assertFalse(trap.exists())

    def test_a_linked_source_gets_its_headers_arguments_input_and_files(self) -> None:
        self.write("data.txt", "file;")
        self.write("lab/moody.h", MOODY)
        (self.scratch / "lab/m.cu").symlink_to(self.write("common/m.cu", '#include "moody.h"'))
        words = ("--input", "/dev/stdin", "m.cu", "--", "echo", "../data.txt", "a 'b' $c")
        done = self.unrace("check", "-v", *CPU, *words, cwd=self.scratch / "lab", stdin="input")
        self.assertIn("[../data.txt][a 'b' $c]file;input", done.stderr)

    def test_checking_leaves_the_programs_earlier_results_alone(self) -> None:
        project = self.copy_project()
        self.write("project/out/result.txt", "precious")
        main = project / "src/main.cu"
        main.write_text(main.read_text().replace("result.txt", "out/result.txt"))
        before = contents(project)
        words = ("-Iinclude", "-DBLOCK=64", "src/main.cu", "src/total.cu", "--", "limit.txt")
        self.unrace("check", *CPU, *words, cwd=project, status=RACES)
        self.assertEqual(contents(project), before)
