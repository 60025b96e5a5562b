/* Which reads are proved to get the thread's own store. Each array is read once, and its name gives
 * the answer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/analysis/exposure.h"
#include "engine/model/each.h"
#include "tests/unit/support/kernels.h"

static const char PROGRAM[] =
    "#ifndef N\n#define N 8\n#endif\n"
    "#define FOR(i, n) for (int i = 0; i < (n); i++)\n"
    "__global__ void k(const int *in, int *out, int n) {\n"
    "const int v = in[threadIdx.x];\n"
    "int sum = 0, at = 0;\n"
    "__shared__ int own_back[N], own_rows[4][4], own_arms[2], own_half[9], own_guard[1];\n"
    "FOR(i, N) own_back[i] = v; FOR(i, N) sum += own_back[N - 1 - i];\n"
    "FOR(i, 4) FOR(j, 4) own_rows[i][j] = v; sum += own_rows[v][n];\n"
    "own_arms[0] = v; own_arms[1] = n; sum += own_arms[v];\n"
    "for (int i = n; i >= 0; i--) own_half[i] = v; if (n > 0) sum += own_half[n / 2];\n"
    "if (v > 3) own_guard[0] = v; if (v > 5) sum += own_guard[0];\n"
    "__shared__ int own_digits[3];\n"
    "for (int i = 0, w = v; i < 3; i++, w /= 10) own_digits[i] = w; sum += own_digits[n];\n"
    "__shared__ int knob[9], broken[4], skipped[4], gap[9], even[8], moved[4], wider[1];\n"
    "FOR(i, N) knob[i] = v; sum += knob[7];\n"
    "FOR(i, 4) { broken[i] = v; if (in[i]) break; } sum += broken[3];\n"
    "FOR(i, 4) { if (in[i]) continue; skipped[i] = v; } sum += skipped[3];\n"
    "for (int i = 0; i != n; i++) gap[i] = v; if (n != 5) sum += gap[5];\n"
    "for (int i = 0; i < 8; i += 2) even[i] = v; sum += even[v];\n"
    "moved[at] = v; at += n; sum += moved[at];\n"
    "if (v > 5) wider[0] = v; if (v > 3) sum += wider[0];\n"
    "__shared__ int once[4], ahead[4], synced[4], changed[1], flag;\n"
    "at = 0; do once[at] = v; while (++at < n); sum += once[3];\n"
    "FOR(i, 3) { ahead[i] = v; sum += ahead[i + 1]; }\n"
    "FOR(i, 4) { synced[i] = v; __syncthreads(); } sum += synced[0];\n"
    "if (flag) changed[0] = v; flag = v; if (flag) sum += changed[0];\n"
    "*out = sum;\n"
    "}\n";

static void only_what_the_thread_stored_is_its_own(void **state G_GNUC_UNUSED)
{
    g_autoptr(Program) program = kernels_parse(PROGRAM);
    unsigned reads = 0, wrong = 0;
    FOR_EACH (const Access, access, kernels_find(program, "k")->accesses) {
        const Variable *array = access->variable;
        if (access->kind != ACCESS_READ || array->type->kind != TYPE_ARRAY)
            continue;
        reads++;
        if (exposure_of(access, exposure_hands_over, NULL) ==
            g_str_has_prefix(array->name, "own_")) {
            print_error("%s is misjudged\n", array->name);
            wrong++;
        }
    }
    assert_int_equal(reads, 17);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_the_thread_stored_is_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
