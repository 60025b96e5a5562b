"""The code that is checked is the code that the user builds: architectures, macros and flags."""

import json
import os
import shutil
from typing import Any

from tests.e2e.harness import RACES, SUCCESS, TROUBLE, UnraceTest, Word

CPU = ("--device", "cpu")

# It races only where RACY holds, and only for a parser that has nvcc's macros.
BRANCHES = """__device__ int total;
__global__ void add() {
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 12 && (RACY)
    total += threadIdx.x;
#else
    atomicAdd(&total, threadIdx.x);
#endif
}
int main() { add<<<1, 64>>>(); }
"""

STEPS = """NVCC = {nvcc} -DRACY='__CUDA_ARCH__ == 750'
BOTH = -gencode arch=compute_75,code=lto_75 -gencode arch=compute_90,code=lto_90
app: a.o a.ptx a.cubin
	$(NVCC) -dlto -arch=sm_90 -o $@ a.o
a.o: a.cu
	$(NVCC) $(BOTH) -dc -o $@ $<
a.ptx a.cubin: a.cu
	$(NVCC) -arch=sm_90 -$(subst .,,$(suffix $@)) -o $@ $<
"""

# The compute-sanitizer of CUDA 12.0, which knows fewer options and leaves out the folders.
OLD_SANITIZER = r"""#!/bin/sh
case "$*" in
--help) echo '  --kernel-regex arg'; exit ;;
*--strip-paths* | *--kernel-name*) echo 'unrecognised option'; exit 255 ;;
*'--kernel-regex kns=3add'*) ;;
*) exit 255 ;;
esac
while [ "$1" != --log-file ]; do shift; done
at="access at 0x10 in $(basename "$(find "$(dirname "$2")/.." -type f -name '*.cu' | head -1)"):4:add()"
printf '========= %s\n' COMPUTE-SANITIZER "Error: Race reported between Write $at" \
    "    and Read $at [8 hazards]" 'RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)' >"$2"
"""


class Architectures(UnraceTest):
    def report(self, *words: Word, status: int, env: dict[str, str] | None = None) -> Any:
        done = self.unrace("check", "--format=json", *words, status=status, env=env)
        return json.loads(done.stdout)

    def test_each_target_is_checked_and_named(self) -> None:
        targets = "-gencode arch=compute_90a,code=sm_90a -gencode=arch=compute_75,code=compute_75"
        words = (*CPU, "--nvcc-flags", targets, "-DRACY=__CUDA_ARCH__==750", "a.cu")
        self.write("a.cu", BRANCHES)
        said = self.unrace("fix", "--strategy=atomic", "--write", *words).stderr
        self.assertEqual((self.scratch / "a.cu").read_text().count("atomicAdd"), 2, said)
        coverage = self.report(*words, status=SUCCESS)["programs"][0]["coverage"]
        self.assertIn("the code for sm_90a and sm_75.", coverage)

    def test_with_no_flag_what_nvcc_would_build_is_checked_too(self) -> None:
        found = self.findings(*CPU, "-DRACY=__CUDA_ARCH__<800", self.write("a.cu", BRANCHES))
        self.assertEqual([finding["variable"] for finding in found], ["total"])

    def test_a_gpu_decides_and_its_old_sanitizer_is_understood(self) -> None:
        smi = "#!/bin/sh\ncase $* in *compute_cap*) echo 8.9 ;; *) echo Stand-in ;; esac\n"
        self.write("bin/nvidia-smi", smi).chmod(0o755)
        self.write("bin/compute-sanitizer", OLD_SANITIZER).chmod(0o755)
        env = {"PATH": f"{self.scratch}/bin:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0"}
        program = self.write("my sum.cu", BRANCHES.replace("__device__", "__shared__"))
        words = ("--device=gpu", "--kernel", "add", "-DRACY=__CUDA_ARCH__==890", program)
        (found,) = self.report(*words, status=RACES, env=env)["findings"]
        self.assertEqual((found["variable"], found["accesses"][0]["line"]), ("total", 4))

    def test_an_architecture_that_nvcc_lacks(self) -> None:
        words = ("--nvcc-flags=-arch=sm_20", self.write("a.cu", BRANCHES))
        self.assertIn("sm_20", self.unrace("check", *CPU, *words, status=TROUBLE).stderr)

    def test_a_project_with_ptx_cubin_and_lto_steps(self) -> None:
        folder = self.write("$(a) `b`/a.cu", BRANCHES).parent
        (folder / "Makefile").write_text(STEPS.format(nvcc=shutil.which("nvcc")))
        words = ("check", "--format=json", *CPU, "--build", "make", "--run", "./app", "a.cu")
        (found,) = json.loads(self.unrace(*words, cwd=folder, status=RACES).stdout)["findings"]
        self.assertEqual((found["variable"], found["accesses"][0]["line"]), ("total", 4))


class Flags(UnraceTest):
    def test_a_database_gives_its_host_compiler_and_forced_includes(self) -> None:
        self.write("tools/g++", '#!/bin/sh\nexec g++ -DFROM_CCBIN "$@"\n').chmod(0o755)
        self.write("include/racy.h", "#define RACY (__CUDA_ARCH__ == 860)\n")
        needs = "#if defined(__CUDA_ARCH__) || defined(FROM_CCBIN) && defined(_OPENMP)\n"
        self.write("a.cu", f"{needs}std::array<int, 1> unused;\n{BRANCHES}#endif\n")
        flags = "-ccbin tools/g++ -Xcompiler=-fopenmp,-Wall -Iinclude -include array,racy.h"
        entry = {"directory": ".", "file": "a.cu", "command": f"nvcc {flags} -arch=sm_86 -c a.cu"}
        self.write("compile_commands.json", json.dumps([entry]))
        found = self.findings(*CPU, "-p", ".", "a.cu")
        self.assertEqual([finding["variable"] for finding in found], ["total"])

    def test_a_header_that_the_build_makes_is_parsed(self) -> None:
        self.write("a.cu", f'#include "config.h"\n{BRANCHES}')
        build = "mkdir made; echo '#define RACY 1' >made/config.h; nvcc -Imade a.cu"
        found = self.findings(*CPU, "--build", build, "--run", "./a.out", "a.cu")
        self.assertEqual([finding["kind"] for finding in found], ["lost update"])

    def test_the_first_error_is_shown_and_blamed_on_its_file(self) -> None:
        warnings = "".join(f"struct S{n} {{ __device__ S{n}() = default; }};\n" for n in range(20))
        kernel = "template <int N> __global__ void k(int *p) { *p = oops + N; }\n"
        launch = ("--launch", "k<3><<<1, 2>>>(int[2])")
        program = self.write("a.cu", warnings + kernel)
        said = self.unrace("check", *CPU, *launch, program, status=TROUBLE).stderr
        self.assertIn('does not compile\na.cu(21): error: identifier "oops"', said)
        self.assertNotIn("warning", said)
