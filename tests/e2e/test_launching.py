"""Kernel files as projects have them: with host code, libraries and headers that are not here."""


from tests.e2e.harness import TROUBLE, UnraceTest

CPU = ("--device", "cpu", "--nvcc-flags=-arch=sm_80")

EXTENSION = """\
#include <absent/extension.h>
using namespace absent::indexing;
void project_log(const char *what);
static const bool logged = (project_log("loaded"), true);
namespace ops {
namespace {
template <typename T, int N> __global__ void mirror(T *v, const half *, uint32_t n)
{
    __shared__ T tile[N];
    tile[threadIdx.x] = v[blockIdx.x * N + threadIdx.x];
#ifndef UNSYNCED
    v[blockIdx.x * N + threadIdx.x] = tile[N - 1 - threadIdx.x];
#endif
}
}
absent::Tensor run(absent::Tensor t)
{
    constexpr int THREADS = 96;
    const int n = t.numel();
    DISPATCH(t.type(), [&] { mirror<scalar_t, THREADS><<<n / THREADS, THREADS>>>(t.v, t.h, n); });
    return t;
}
}
ABSENT_MODULE(NAME, m) { m.def("run", &ops::run); }
"""

ARGUMENTS = """\
#include <cooperative_groups.h>
#include <cuda_fp16.h>
namespace lib {
struct Span { const int *data; int n; };
__constant__ int taps[2];
__device__ int bias;
__global__ void gather(int *out, Span span, const Span *more) { *out = span.data[span.n] + *more->data; }
}
static __global__ void pick(int *out, int (*rows)[3]) { *out = rows[1][2]; }
static __global__ void pick(int *out, const float *const *rows, int) { *out = rows[1][2]; }
__global__ void widen(int *out, const half2 *h, const int4 *v) { *out = int(float(h[1].y)) + v->w; }
__global__ void filter(int *out) { extern __shared__ int big[]; *out = big[15000] = lib::taps[1] + lib::bias; }
__global__ void relay(int *out)
{
    const auto grid = cooperative_groups::this_grid();
    if (blockIdx.x == 1) out[0] = 7;
    grid.sync();
    if (blockIdx.x == 0) out[1] = out[0] + 1;
}
"""

SPECIALISED = """\
#include <c10/util/Half.h>
#include "step.h"
template <class T> struct Wide { typedef T type; };
template <> struct Wide<c10::Half> { typedef float type; };
__global__ void up(float *v) { v[threadIdx.x] += Wide<float>::type(STEP); }
__global__ void down(int *v) { v[threadIdx.x] -= STEP; }
"""


class Launching(UnraceTest):
    def test_the_suggested_line_leads_to_a_repair_of_the_users_own_text(self) -> None:
        program = self.write("op.cu", EXTENSION)
        said = self.unrace("check", *CPU, "-UUNSYNCED", program, status=TROUBLE).stderr
        line = said.partition("--launch '")[2].partition("'")[0]
        self.assertRegex(
            line, r"^ops::mirror<float, 96><<<2, 96>>>\(float\[\d+\], half\[\d+\], 256\)$"
        )
        done = self.unrace("fix", *CPU, "-UUNSYNCED", "--launch", line, "--write", program)
        self.assertIn("op.cu:10:5: error: data race on `tile`", done.stderr)
        self.assertIn("left out of the build: absent/extension.h.", done.stderr)
        lines = program.read_text().splitlines(keepends=True)
        self.assertIn("__syncthreads();", lines.pop(10))
        self.assertEqual("".join(lines), EXTENSION)

    def test_a_macro_that_an_absent_header_may_define_is_asked_for(self) -> None:
        launch = ("--launch", "mirror<int, 64><<<1, 64>>>(int[64], half[1], 64)")
        done = self.unrace("check", *CPU, *launch, self.write("op.cu", EXTENSION), status=TROUBLE)
        self.assertRegex(done.stderr, r"error: absent/extension.h was not .* UNSYNCED \(op.cu:11\)")

    def test_the_offer_finds_the_projects_headers_and_covers_the_chosen_kernels(self) -> None:
        self.write("lib/include/step.h", "#define STEP 1\n")
        words = ("check", *CPU, "--kernel=up", "--kernel=down", self.write("src/a.cu", SPECIALISED))
        self.assertIn("try -Ilib/include.", self.unrace(*words, status=TROUBLE).stderr)
        said = self.unrace(*words, "-Ilib/include", status=TROUBLE).stderr
        self.assertRegex(said, r"src/a.cu has no main.*\n  --launch 'up<<<.*; down<<<.*'\n$")

    def test_every_kind_of_argument(self) -> None:
        lines = (
            "int out[8]=zero; gather<<<1, 1>>>(out, {int[9]+2=iota, 3}, Span[1]={{int[1]=10, 0}})",
            "pick<<<1, 1>>>(out + 1, int[2][3]=iota)",
            "pick<<<1, 1>>>(&out[2], float[2][4]=iota, 0)",
            "widen<<<1, 1>>>(out + 3, half2[2]=iota, int4[1]=20)",
            "taps = int[2]={1, 30}; bias = 4; filter<<<1, 1, 64 << 10>>>(out + 4)",
            "relay<<<2, 1>>>(out + 5)",
        )
        options = [f"--launch={line}" for line in lines]
        shown = self.unrace("run", *CPU, *options, self.write("a.cu", ARGUMENTS)).stdout
        self.assertIn("out: 15 5 6 23 34 7 8 0\n", shown)
