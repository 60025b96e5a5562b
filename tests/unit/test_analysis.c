/* The facts of small kernels, as the dump gives them. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "engine/analysis/dump.h"
#include "tests/unit/support/kernels.h"

typedef struct {
    const char *code;
    const char *facts; /* a part of the dump */
} Example;

/* The code starts on line 10. */
static const char OPENING[] =
    "#include <stddef.h>\n"
    "#ifndef TILE\n"
    "#define TILE 16\n"
    "#endif\n"
    "#define LANES 32\n"
    "struct Pair { int low, high; };\n"
    "__device__ int twice(int v) { if (v < 0) return 0; return 2 * v; }\n"
    "__global__ void k(const int *in, int *out, int n) {\n"
    "    __shared__ int s[256], m[8][LANES]; const int t = threadIdx.x;\n";

static void examples_hold(const Example *examples)
{
    unsigned wrong = 0;
    for (const Example *example = examples; example->code != NULL; example++) {
        g_autofree char *text = g_strconcat(OPENING, example->code, "\n}\n", NULL);
        g_autoptr(Program) program = kernels_parse(text);
        g_autofree char *dump = analysis_dump(kernels_find(program, "k"));
        if (strstr(dump, example->facts) == NULL) {
            g_printerr("%s\nlacks \"%s\":\n%s\n", example->code, example->facts, dump);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void addresses_follow_locals_pointers_and_calls(void **state G_GNUC_UNUSED)
{
    examples_hold((const Example[]){
        {"int *p = s + t; p[1] = 0;", "at (s + ((threadIdx.x + 1) * 4))"},
        {"int &r = s[t]; r = 0;", "at (s + (threadIdx.x * 4))"},
        {"Pair p = {0, 0}; p.high = t; s[p.high] = p.low;",
         "at (s + (threadIdx.x * 4))\n    gets 0"},
        {"int i = 0; int *p = &i; *p = t; s[i] = 0;", "at (s + (threadIdx.x * 4))"},
        {"s[twice(t)] = 0;", "choose(!(threadIdx.x < 0), (threadIdx.x * 2), 0)"},
        {"((Pair *)s)[t].high = 0;", "at (s + ((threadIdx.x * 8) + 4))"},
        {"if (t >= n) return;\ns[t] = 0;", "if !(threadIdx.x >= n)"},
        {"if (t < n) s[t] = 0; else s[t] = 1;\nout[t] = 2;",
         "at (out + (threadIdx.x * 4))\n    gets 2"},
        {"s[TILE + LANES] = 0;", "(~16 + 32)"},
        {0},
    });
}

static void loops_have_counters_and_unknowns(void **state G_GNUC_UNUSED)
{
    examples_hold((const Example[]){
        {"for (int i = t; i < n; i += blockDim.x) s[i] = 0;",
         "i is (threadIdx.x + (round10 * blockDim.x))"},
        {"int *p = s + t; while (n-- > 0) { *p = 0; p += 8; }",
         "p is (s + ((threadIdx.x + (round10 * 8)) * 4))"},
        {"for (int d = 1; d < n; d *= 2) s[d] = 0;", "d is uniform"},
        {"for (int d = 1; d < n; d += in[d + t]) s[d] = 0;", "d is unknown"},
        {"int i = 0; for (int r = 0; r < n; r++) if (t > r) i++; s[i] = 0;",
         "at (s + (unknown * 4))"},
        {"int i = t; again: s[i] = 0; if (++i < n) goto again;", "write s[i]: unknown"},
        {0},
    });
}

static void threads_meet_in_step_or_not(void **state G_GNUC_UNUSED)
{
    examples_hold((const Example[]){
        {"s[t] = s[t + 1];", "read s[t + 1] meet in step yes"},
        {"for (int d = n; d > 0; d /= 2) if (t < d) s[t] += s[t + d];",
         "read s[t + d] meet in step no"},
        {"for (int d = 1; d < n; d *= 2) if (t % (2 * d) == 0) s[t] += s[t + d];",
         "read s[t + d] meet in step no"},
        {"if (t % 2 == 0) s[t] = s[t + 1];", "read s[t + 1] meet in step no"},
        {"s[t] = s[in[t]];", "read s[in[t]] meet in step unknown"},
        {"((char *)s)[t] = s[0];", "read s[0] meet in step yes"},
        {"if (threadIdx.x - 1 >= 300) s[0] = t;", "write s[0] meet in step yes"},
        {"if (threadIdx.x - 1 >= 3000) s[0] = t;", "write s[0] meet in step no"},
        {0},
    });
}

static void a_warp_holds_them_only_by_the_code(void **state G_GNUC_UNUSED)
{
    examples_hold((const Example[]){
        {"if (t < LANES) s[t] = s[31 - t];", "read s[31 - t] meet in step yes, across warps no"},
        {"if (t < TILE) s[t] = s[15 - t];", "read s[15 - t] meet in step yes, across warps no"},
        {"if (t < TILE) s[t] = s[t + 1];", "read s[t + 1] meet in step yes, across warps yes"},
        {"s[t] = s[t ^ 8];", "read s[t ^ 8] meet in step yes, across warps no"},
        {"for (int d = 16; d > 0; d /= 2) s[t] += s[t ^ d];", "across warps no\n"},
        {"s[t] = s[t ^ 32];", "read s[t ^ 32] meet in step yes, across warps yes"},
        {"m[t / 32][t % 32] = m[t / 32][in[t]];", "meet in step unknown, across warps no"},
        {0},
    });
}

static void blocks_keep_to_their_slices_or_not(void **state G_GNUC_UNUSED)
{
    examples_hold((const Example[]){
        {"int *p = out + blockIdx.x * n; p[t] = p[n - 1 - t];",
         "read p[n - 1 - t] meet in step yes, across warps yes, across blocks no"},
        {"int *p = out + blockIdx.x * blockDim.x; p[t] = p[t + 1];",
         "read p[t + 1] meet in step yes, across warps yes, across blocks yes"},
        {"int *p = out + blockIdx.x * 256; if (t + 1 < blockDim.x) p[t] = p[t + 1];",
         "read p[t + 1] meet in step yes, across warps yes, across blocks no"},
        {"out[blockIdx.y * gridDim.x + blockIdx.x] = t;", "across blocks no"},
        {"out[blockIdx.x + blockIdx.y] = t;", "across blocks yes"},
        {"out[blockIdx.x / n] = t;", "across blocks yes"},
        {0},
    });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_follow_locals_pointers_and_calls),
        cmocka_unit_test(loops_have_counters_and_unknowns),
        cmocka_unit_test(threads_meet_in_step_or_not),
        cmocka_unit_test(a_warp_holds_them_only_by_the_code),
        cmocka_unit_test(blocks_keep_to_their_slices_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
