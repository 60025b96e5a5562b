"""A report blames the access that is at fault, and a refusal names the real mistake."""

from tests.e2e.harness import UnraceTest

PROGRAM = """\
#include <curand_kernel.h>
__global__ void carved(int *out, int gap)
{
    extern __shared__ int pool[];
    int *weights = pool, *values = pool + blockDim.x + gap, t = threadIdx.x;
    weights[t] = 2;
    values[t] = t;
    out[t] = weights[t] * values[(t + 1) % blockDim.x];
}
__global__ void both_sides(int *out)
{
    __shared__ int row[66];
    int t = threadIdx.x + 1;
    row[t] = t;
    if (t > 1 && t < 64)
        out[t] = row[t - 1] + row[t + 1];
}
__global__ void clamped(int *v, int n)
{
    for (int i = threadIdx.x; i < n; i += 4 * blockDim.x) {
        int held[4];
        for (int k = 0; k < 4; k++)
            held[k] = v[min(n - 1, i + k * (int)blockDim.x)];
        for (int k = 0; k < 4; k++)
            if (i + k * blockDim.x < n)
                v[i + k * blockDim.x] = held[k] / 2;
    }
}
__global__ void chosen(int *v, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, held = v[i < n ? i : 0];
    if (i < n)
        v[i] = held + 1;
}
__global__ void stencil(int *v, int n)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        v[i] += v[min(i + 1, n - 1)];
}
__global__ void seeded(curandState *generator) { curand_init(7, 0, 0, generator); }
__global__ void rolled(curandState *generator, int *faces)
{
    for (int i = 0; i < 2; i++)
        faces[2 * threadIdx.x + i] = curand(generator) % 6;
}
__global__ void stray(int *list, int *counter)
{
    int slot = atomicAdd(counter, 1);
    list[0] = slot + 1;
    int *entry = list + 2 * slot;
    entry[0] = threadIdx.x;
}
int main()
{
    int *v, *counter;
    curandState *generator;
    cudaMalloc(&v, 300 * sizeof(int));
    cudaMalloc(&counter, sizeof(int));
    cudaMalloc(&generator, sizeof *generator);
    cudaMemset(v, 1, 300 * sizeof(int));
    cudaMemset(counter, 0, sizeof(int));
    carved<<<1, 64, 132 * sizeof(int)>>>(v, 4);
    both_sides<<<1, 64>>>(v);
    clamped<<<1, 64>>>(v, 300);
    chosen<<<2, 64>>>(v, 100);
    stencil<<<1, 64>>>(v, 300);
    seeded<<<1, 64>>>(generator);
    rolled<<<1, 64>>>(generator, v);
    stray<<<1, 64>>>(v, counter);
    return cudaDeviceSynchronize();
}
"""


class Diagnoses(UnraceTest):
    def test_the_real_mistake_is_named(self) -> None:
        findings = self.findings("--device", "cpu", self.write("all.cu", PROGRAM))
        races = {finding["kernel"]: finding for finding in findings}
        self.assertEqual(len(races), len(findings))

        def reads(kernel: str) -> list[str]:
            return [at["text"] for at in races[kernel]["accesses"] if at["kind"] == "read"]

        def reasons(kernel: str) -> str:
            return " ".join(repair["reason"] for repair in races[kernel]["repairs"])

        with self.subTest("only the array that races is blamed"):
            self.assertEqual(reads("carved"), ["values[(t + 1) % blockDim.x]"])

        with self.subTest("of two reads that race, the witness is at the one that it made"):
            self.assertEqual(reads("both_sides"), ["row[t - 1]", "row[t + 1]"])
            sides = {side["kind"]: side for side in races["both_sides"]["witness"]}
            read = sides["read"]
            text = PROGRAM.splitlines()[read["line"] - 1][read["column"] - 1 :]
            sign = "+" if sides["write"]["thread"] > read["thread"] else "-"
            self.assertRegex(text, rf"\Arow\[t \{sign} 1\]")

        with self.subTest("a clamped read of a thread's own element is no stencil"):
            for kernel in "clamped", "chosen":
                self.assertEqual(races[kernel]["kind"], "clamped read")
                self.assertIn("skip the read there instead of clamping it", reasons(kernel))
                self.assertNotRegex(reasons(kernel), "later round|meant to see")
            self.assertEqual(races["stencil"]["kind"], "in-place neighbour update")

        with self.subTest("a library's object is not a buffer that is reused"):
            for kernel, function in ("seeded", "curand_init"), ("rolled", "curand"):
                self.assertEqual(races[kernel]["kind"], "one object for many threads")
                self.assertIn(f"hands generator to {function}() in several", reasons(kernel))
                self.assertNotIn("blocks", reasons(kernel))

        with self.subTest("a constant index is not said to be picked at run time"):
            self.assertRegex(
                reasons("stray"), r"`list\[0\]` on line 49 and `entry\[0\]` on line 51"
            )
            self.assertNotIn("at run time", reasons("stray"))
