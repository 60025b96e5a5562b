/* Which stores are updates, and of which family. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "engine/analysis/update/update.h"
#include "engine/model/each.h"
#include "tests/unit/support/kernels.h"

static const char PROGRAM[] =
    "#define LARGER(a, b) ((a) > (b) ? (a) : (b))\n"
    "__device__ int smaller(int a, int b) { return a < b ? a : b; }\n"
    "__device__ void add(int *p, int v) { *p += v; }\n"
    "__global__ void k(int *x, int *at, int *out, int d, int e, bool ok, float f) {\n"
    "    for (int i = threadIdx.x; i < 99; i += 32) { %s }\n"
    "}\n";

typedef struct {
    const char *code, *reading;
} Example;

/* "sum of d, used", for the last store to x. */
static char *reading_of(const Kernel *kernel)
{
    const Access *write = NULL;
    FOR_EACH (const Access, access, kernels_variable(kernel, "x")->accesses)
        write = access->kind != ACCESS_READ ? access : write;
    g_autoptr(Update) update = update_of(write);
    if (update == NULL)
        return g_strdup("overwrite");
    GString *text = g_string_new(family_name(update->family));
    g_autofree char *operand = update->operand ? node_text(update->operand) : NULL;
    if (operand != NULL)
        g_string_append_printf(text, " of %s", operand);
    g_string_append(text, update->as_unsigned ? ", as unsigned" : "");
    g_string_append(text, update->guard ? ", guarded" : "");
    g_string_append(text, update->takes_ties ? ", takes ties" : "");
    g_string_append(text, update->tie_break ? ", breaks ties" : "");
    FOR_EACH (const Access, companion, update->companions)
        g_string_append_printf(text, ", with %s", companion->variable->name);
    g_string_append(text, update->guards_more ? ", and more" : "");
    g_string_append(text, update->value_used ? ", used" : "");
    return g_string_free(text, FALSE);
}

static void check(const Example *examples)
{
    unsigned wrong = 0;
    for (; examples->code != NULL; examples++) {
        g_autofree char *text = g_strdup_printf(PROGRAM, examples->code);
        g_autoptr(Program) program = kernels_parse(text);
        g_autofree char *reading = reading_of(kernels_find(program, "k"));
        if (!g_str_equal(reading, examples->reading)) {
            print_error("%s\n  is: %s\n  not: %s\n", examples->code, reading, examples->reading);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void operators_give_the_family(void **state G_GNUC_UNUSED)
{
    check((const Example[]){
        {"*x += d;", "sum of d"},
        {"x[0] = d + *x;", "sum of d"},
        {"x[i] = d + x[i] - e;", "sum"},
        {"--x[e];", "sum"},
        {"add(&x[e], d);", "sum of v"},
        {"int &r = x[e]; r = x[e] * d;", "product of d"},
        {"*x ^= d;", "exclusive or of d"},
        {"*x = min(d, *x);", "minimum of d"},
        {"*x = *x >= d ? *x : d;", "maximum of d"},
        {"*x = LARGER(*x, d + 1);", "maximum of d + 1"},
        {"*x = smaller(*x, d);", "minimum of d"},
        {"atomicMax(x, d);", "maximum of d"},
        {0},
    });
}

static void what_does_not_commute_is_no_family(void **state G_GNUC_UNUSED)
{
    check((const Example[]){
        {"*x = d - *x;", "update"},
        {"*x = 2 * *x + d;", "update"},
        {"*x += *x;", "update"},
        {"*x *= f;", "update"},
        {"*x = *x < d ? e : *x;", "update"},
        {"int t = *x; if (t < 9) t += d; *x = t;", "update"},
        {"if (*x >= d) *x -= d;", "update of d, guarded"},
        {"if (d < *x) *x = e;", "update, guarded"},
        {"if (d < *x) { d++; *x = d; }", "update, guarded, and more"},
        {"if (*x < 0 || d < *x) *x = d;", "update, guarded"},
        {"if (1L * d < (unsigned)*x) *x = d;", "update, guarded"},
        {"*x = min(max(*x, 1u + d), e);", "update"},
        {"int t = *x; for (int j = 0; j < e; j++) t = min(t, j + 1u); *x = t;", "update"},
        {"short t = *x; *x = t + d;", "update"},
        {"int whole = f; if (f < *x) *x = whole;", "update, guarded"},
        {"if (out[i] < *x) { out[i] = 0; *x = out[i]; }", "update, guarded, with out"},
        {0},
    });
}

static void the_old_value_is_followed_through_locals(void **state G_GNUC_UNUSED)
{
    check((const Example[]){
        {"int t = *x; *x = t + d;", "sum of d"},
        {"int t; t = *x; t++; *x = t;", "sum"},
        {"int t = *x + d; *x = t; out[i] = t;", "sum of d, used"},
        {"int t = *x; for (int j = 0; j < e; j++) t += j; *x = t;", "sum"},
        {"int t = 0; while (e--) { out[e] = t; t = *x; *x = t + d; }", "sum of d, used"},
        {"out[(*x)++] = i;", "sum, used"},
        {"int t = *x; t = d; *x = t;", "overwrite"},
        {"int t = x[e]; e++; x[e] = t + 1;", "overwrite"},
        {"int t = *x; __syncthreads(); *x = t + d;", "overwrite"},
        {"x[i] = x[i + 1] + d;", "overwrite"},
        {0},
    });
}

static void tests_spell_minima_and_maxima(void **state G_GNUC_UNUSED)
{
    check((const Example[]){
        {"if (ok && d < *x) { *x = d; *at = i; }", "minimum of d, guarded, with at"},
        {"if ((unsigned)d < (unsigned)*x) *x = d;", "minimum of d, as unsigned, guarded"},
        {"*x = max(*x, threadIdx.x);", "maximum of threadIdx.x, as unsigned"},
        {"if (*x <= d) *x = d;", "maximum of d, guarded, takes ties"},
        {"if (d >= *x) continue; *x = d;", "minimum of d, guarded"},
        {"if (d >= *x) break; *x = d;", "minimum of d, guarded, and more"},
        {"int t = *x; bool b = d > t; if (b) *x = d;", "maximum of d, guarded"},
        {"if (*x < d) *x = max(*x, d);", "maximum of d, guarded"},
        {"if (d < *x || (d == *x && i < *at)) { *at = i; *x = d; }",
         "minimum of d, guarded, breaks ties, with at"},
        {"if (d < *at || (d == *at && i < *x)) { *at = d; *x = i; }", "overwrite"},
        {"if (d < *x && e++) *x = d;", "minimum of d, guarded, and more"},
        {"if (d < *x) { *x = d; e = i; }", "minimum of d, guarded, and more"},
        {"if (d < *x) { *at = *x; *x = d; }", "minimum of d, guarded, with at, and more"},
        {"if (d < *x) { *x = d; ++*at; }", "minimum of d, guarded, with at, and more"},
        {0},
    });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_give_the_family),
        cmocka_unit_test(what_does_not_commute_is_no_family),
        cmocka_unit_test(the_old_value_is_followed_through_locals),
        cmocka_unit_test(tests_spell_minima_and_maxima),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
