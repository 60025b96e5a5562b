/* What a verdict claims, from made-up runs. Kernels are named by single letters. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/verify/examine/verdict.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/kernels.h"

static const char KERNELS[] = "__global__ void a() {}\n"
                              "namespace { __global__ void b() {} }\n"
                              "template <int N> __global__ void t() {}\n";

/* A run is its launches; after a '!' it met the time limit in the last, and after a '?' something
 * unsupported in host code. After a '-' it skipped
 * launches, and after a '.' it was ended for that. NULL is no run. */
typedef struct {
    const char *simulated, *sanitized;
    const char *chosen;
    unsigned max_launches;
    Verdict verdict;
    const char *obstacle, *coverage, *narrowed_by;
} Example;

static void add_run(Examination *examination, Tool tool, const char *story)
{
    if (story == NULL)
        return;
    Outcome *outcome = outcome_new();
    for (; g_ascii_isalpha(*story); story++) {
        const Launch launch = {.kernel = g_intern_string((char[]){*story, '\0'}),
                               .settlement = story[1] != '!' ? SETTLED_BY_RUN : SETTLED_NOT};
        g_array_append_val(outcome->launches, launch);
    }
    outcome->complete = *story != '!' && *story != '?';
    outcome->is_cut_off = *story == '.';
    outcome->skipped_launches = *story == '-';
    if (!outcome->complete)
        outcome_add_fault(outcome, *story == '!' ? FAULT_LIMIT : FAULT_UNSUPPORTED, "stopped");
    g_ptr_array_add(examination->outcomes, outcome);
    g_array_append_val(examination->requests, ((RunRequest){.tool = tool}));
}

static void expect(const Program *program, Example example)
{
    g_autoptr(Examination) examination = g_atomic_rc_box_new0(Examination);
    *examination = (Examination){
        .sources = sources_ref(program->sources),
        .program = program_ref(program),
        .outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free),
        .requests = g_array_new(FALSE, FALSE, sizeof(RunRequest)),
        .inherited = g_ptr_array_new(),
        .races = g_ptr_array_new(),
        .findings = g_ptr_array_new(),
        .faults = g_ptr_array_new(),
    };
    add_run(examination, TOOL_SIMULATOR, example.simulated);
    add_run(examination, TOOL_RACECHECK, example.sanitized);
    examination_conclude(examination,
                         &(Settings){.kernels = (char *[]){(char *)example.chosen, NULL},
                                     .max_launches = example.max_launches});
    assert_int_equal(examination->verdict, example.verdict);
    if (example.obstacle != NULL)
        expect_words(examination->obstacle, example.obstacle);
    expect_words(examination->coverage, example.coverage);
    g_autofree char *narrowed_by = g_strjoinv(" ", examination->narrowed_by);
    assert_string_equal(narrowed_by, example.narrowed_by != NULL ? example.narrowed_by : "");
}

static void is_clean_only_if_the_simulator_saw_it_all(G_GNUC_UNUSED void **state)
{
    static const Example examples[] = {
        {"ab", "ab", .coverage = "and racecheck. Never launched, so not checked: t."},
        {"ab", "a?", .coverage = "racecheck gave up"},
        {"a!", "ab", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "memory; --device gpu checks",
         .coverage = "under racecheck, in shared memory only"},
        {"aab!", "aab", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "; --max-launches N checks",
         .coverage = "first 2 launches in shared and global memory, and the rest in shared"},
        {"a?", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "stopped; with a GPU, --device gpu",
         .coverage = "and nothing later. Not reached, so not checked: b, t."},
        {"a", "ab", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "launched b on the GPU but not",
         .coverage = "not checked: t."},
        {"ab", "a!", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "stopped", .coverage = ""},
    };
    g_autoptr(Program) program = kernels_parse(KERNELS);
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++)
        expect(program, examples[index]);
}

static void says_how_the_user_narrowed_it(G_GNUC_UNUSED void **state)
{
    static const Example examples[] = {
        {NULL, "ab", .coverage = "only, as --device gpu asks", .narrowed_by = "--device gpu"},
        {"ab", .chosen = "b", .coverage = "Only b was checked", .narrowed_by = "--kernel"},
        {"ab", .chosen = "t", .verdict = VERDICT_INCONCLUSIVE, .obstacle = "that --kernel names",
         .coverage = "", .narrowed_by = "--kernel"},
        {"aa.", "aaab", .max_launches = 2, .coverage = "that limit, so not checked: b, t;",
         .narrowed_by = "--max-launches"},
        {"aa-", .max_launches = 2,
         .coverage = "kernel were not checked, as --max-launches asks. Never",
         .narrowed_by = "--max-launches"},
        {NULL, "aab", .max_launches = 2, .coverage = "that limit, so not checked: b, t;",
         .narrowed_by = "--device gpu --max-launches"},
        {"aa", .max_launches = 3, .coverage = "orders. Never launched, so not checked: b, t."},
    };
    g_autoptr(Program) program = kernels_parse(KERNELS);
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++)
        expect(program, examples[index]);
}

static void owns_up_to_kernels_of_one_name(G_GNUC_UNUSED void **state)
{
    g_autoptr(Program) program =
        kernels_parse("__global__ void a(int) {}\n__global__ void a(float) {}\n"
                      "template <int N> __global__ void t() {}\nvoid f() { t<1><<<1, 1>>>(); "
                      "t<2><<<1, 1>>>(); }");
    expect(program, (Example){"at", .coverage = "share a name (a), only those that were launched"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_clean_only_if_the_simulator_saw_it_all),
        cmocka_unit_test(owns_up_to_kernels_of_one_name),
        cmocka_unit_test(says_how_the_user_narrowed_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
