/* When a run that left launches out still clears the program. In each example the line with @ is
 * where the host reads unknown values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "engine/verify/examine/settle.h"
#include "tests/unit/support/kernels.h"

static const char PROGRAM[] = "__global__ void a(int *x) { x[threadIdx.x] = 1; }\n"
                              "__global__ void b(int *x) { x[threadIdx.x] = 2; }\n"
                              "#define READ cudaMemcpy(&h, x, 4, cudaMemcpyDeviceToHost)\n"
                              "void elsewhere();\n"
                              "%s\n"
                              "int main() {\n"
                              "int *x, h; cudaStream_t s; cudaMalloc(&x, 128);\n"
                              "%s\n"
                              "}\n";

typedef struct {
    /* The launches of `a`: sampled, run, a repeat of the first, proved, or proved for all. At an @
     * the host goes astray, and at a ! the order is lost. */
    const char *story;
    const char *code;
    const char *gap; /* words of it; NULL if the run settles everything */
    const char *above;
} Example;

static void expect(Example example)
{
    static const char WAYS[] = " sr=fpA";
    g_autofree char *text =
        g_strdup_printf(PROGRAM, example.above ? example.above : "", example.code);
    g_autoptr(Program) program = kernels_parse(text);
    const SourceFile *file = sources_file(program->sources, 0);
    g_autoptr(Outcome) outcome = outcome_new();
    outcome->is_simulated = outcome->complete = true;
    for (const char *step = example.story; *step != '\0'; step++) {
        if (*step == '@')
            outcome->lost =
                (Losses){.path = true,
                         {file->path,
                          .line = source_file_line_at(file, strchr(file->text, '@') - file->text)},
                         outcome->launches->len};
        else if (*step == '!')
            outcome->lost.order = true;
        else
            g_array_append_val(
                outcome->launches,
                ((Launch){g_intern_string("a"), .settlement = strchr(WAYS, *step) - WAYS}));
    }
    g_autofree char *gap = settle_gap(program, outcome, &(Settings){0});
    if (example.gap == NULL ? gap != NULL : gap == NULL || strstr(gap, example.gap) == NULL)
        fail_msg("%s in %s: %s", example.story, example.code, gap != NULL ? gap : "settled");
}

static void a_sample_clears_nothing(G_GNUC_UNUSED void **state)
{
    expect((Example){"r=p", "", .gap = NULL});
    expect((Example){"s=", "", .gap = "a (launch 1) was not simulated whole"});
    expect((Example){"r=!", "", .gap = "may run beside it"});
}

static void a_host_that_is_astray_must_have_no_more_to_launch(G_GNUC_UNUSED void **state)
{
#define FIRST "a<<<1, 32>>>(x);\nREAD; // @\n"
#define LOOP(block, stream) "do { a<<<1, " block ", 0, " stream ">>>(x);\nREAD; // @\n} while (h);"
    static const char MORE[] = "may go on to launch more";
    static const Example examples[] = {
        {"p@", FIRST "if (h) return 1; cudaFree(x);", .gap = NULL},
        {"p@", FIRST "if (h) return 1; b<<<1, 32>>>(x);", .gap = MORE},
        {"p@", FIRST "elsewhere();", .gap = MORE},
        {"p@", FIRST, MORE, "struct Last { ~Last() { b<<<1, 32>>>(0); } } last;"},
        {"p@", "auto later = [&] { b<<<1, 32>>>(x); };\n" FIRST "later();", .gap = MORE},
        {"p@", "for (int i = 0; i < 2; i++) { a<<<1, 32>>>(x); check(x); }", MORE,
         "void check(int *x) { int h; READ; } // @"},
        {"p@r", LOOP("32", "0"), .gap = MORE},
        {"A@A", LOOP("32", "0"), .gap = NULL},
        {"A@", LOOP("h", "0"), .gap = MORE},
        {"A@", LOOP("32", "s"), .gap = MORE},
    };
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++)
        expect(examples[index]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_clears_nothing),
        cmocka_unit_test(a_host_that_is_astray_must_have_no_more_to_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
