/* From hazards to findings. Each kernel's lines are numbered from its first statement, and its
 * hazards are spelled "W1R2": a write on line 1 against a read on line 2. A trailing 'g' puts the
 * threads in different blocks, 'w' in one warp, and '=' says that they stored equal values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "engine/diagnose/describe.h"
#include "engine/diagnose/diagnose.h"
#include "engine/model/each.h"
#include "tests/unit/support/kernels.h"

#define PREFACE                                                                                    \
    "#include <cassert>\n"                                                                         \
    "__global__ void k(int *g, int n) { __shared__ int x, at, s[64]; int t = threadIdx.x, v = "    \
    "g[t];\n"

enum {
    PREFACE_LINES = 2
};

typedef struct {
    Program *program;
    GPtrArray *outcomes, *races;
} Diagnosis;

static void diagnosis_clear(Diagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->races, g_ptr_array_unref);
    g_ptr_array_unref(diagnosis->outcomes);
    program_unref(diagnosis->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)

static Hazard *hazard_from(const char *spelling, Detector detector)
{
    Hazard *hazard = hazard_new(detector);
    char *rest = (char *)spelling;
    for (unsigned i = 0; i < 2; i++) {
        hazard->sides[i].kind = (AccessKind)(strchr("RWA", *rest) - "RWA");
        const unsigned line = strtoul(rest + 1, &rest, 10);
        const Place place = {.file = sources_path(KERNELS_PATH),
                             .line = line > 0 ? line + PREFACE_LINES : 0};
        g_array_append_val(hazard->sides[i].stack, place);
    }
    hazard->reach = *rest == 'g' ? REACH_GRID : *rest == 'w' ? REACH_WARP : REACH_BLOCK;
    hazard->space = *rest == 'g' ? SPACE_GLOBAL : SPACE_SHARED;
    hazard->same_value = *rest == '=';
    return hazard;
}

static Diagnosis prepare(const char *body)
{
    g_autofree char *text = g_strconcat(PREFACE, body, "\n}\n", NULL);
    return (Diagnosis){kernels_parse(text),
                       g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free), NULL};
}

static void observe(Diagnosis *diagnosis, const char *hazards, Detector detector)
{
    Outcome *outcome = outcome_new();
    outcome->is_simulated = detector == DETECTOR_SIMULATOR;
    outcome->complete = true;
    g_auto(GStrv) spellings = g_strsplit(hazards, " ", 0);
    for (char **spelling = spellings; *spelling != NULL; spelling++)
        g_ptr_array_add(outcome->hazards, hazard_from(*spelling, detector));
    g_ptr_array_add(diagnosis->outcomes, outcome);
}

static Diagnosis simulate(const char *body, const char *hazards)
{
    Diagnosis diagnosis = prepare(body);
    observe(&diagnosis, hazards, DETECTOR_SIMULATOR);
    diagnosis.races = diagnose(diagnosis.program, diagnosis.outcomes, NULL);
    return diagnosis;
}

static const Race *race_at(const Diagnosis *diagnosis, unsigned index)
{
    assert_in_range(index + 1, 1, diagnosis->races->len);
    return diagnosis->races->pdata[index];
}

static const struct {
    const char *body, *hazards;
    RaceKind kind;
    unsigned needing_order;
} samples[] = {
    {"x = v;\nx *= 2;\ng[t] = x;", "W1W1 W1R2 W2W2 W1R3 W2R3", RACE_PRIVATE_SCRATCH, 0},
    {"for (int i = 0; i < 4; i++) s[i] = v + i;\ng[t] = s[v % 4];", "W1W1 W1R2",
     RACE_PRIVATE_SCRATCH, 0},
    {"x = v;\n__syncthreads();\ng[t] = x;", "W1W1", RACE_COMPETING_WRITES, 0},
    {"x = v;\nassert(x >= v);\ng[t] = x;", "W1W1 W1R2 W1R3", RACE_COMPETING_WRITES, 0},
    {"x = v;\nif (t == 0) g[0] = x;", "W1W1 W1R2", RACE_HAND_OVER, 1},
    {"x += v;", "W1W1 R1W1", RACE_LOST_UPDATE, 0},
    {"x += v;\ng[t] = x;", "W1W1 R1W1 W1R2", RACE_HAND_OVER, 1},
    {"x = 0;\nx += v;\n__syncthreads();\ng[t] = x;", "W1W1= W1R2 W1W2 W2W2", RACE_HAND_OVER, 2},
    {"x = 0;\nx += v;\nif (t == 0) g[0] = x;", "W1W1= W1W2 W2W2 W2R3", RACE_HAND_OVER, 2},
    {"g[x] = v;\nx++;", "R1W2 R2W2 W2W2", RACE_COUNTER, 0},
    {"g[x++] = v;", "R1W1 W1W1", RACE_COUNTER, 0},
    {"g[x + t] = v;\nif (t == 0) x += n;", "R1W2", RACE_EARLY_REUSE, 1},
    {"if (t == 0) x = n;\ng[t] = x;", "W1R2", RACE_HAND_OVER, 1},
    {"if (t == 0) x = -1;\nif (v) x = t;", "W1W2 W2W2", RACE_HAND_OVER, 1},
    {"s[t] = 0;\natomicAdd(&s[v], 1);", "W1A2", RACE_HAND_OVER, 1},
    {"s[t % 8] = v;\ng[t] = s[t + 1];", "W1W1 W1R2", RACE_HAND_OVER, 1},
    {"while (n--) { s[t] = v;\n__syncthreads();\nv += s[63 - t]; }", "R3W1", RACE_EARLY_REUSE, 1},
    {"s[t] += s[t + 1];", "R1W1", RACE_NEIGHBOUR_UPDATE, 1},
    {"volatile int *p = s; p[t] += p[t + 2];\np[t] += p[t + 1];", "W1R2w", RACE_WARP_SYNCHRONOUS,
     1},
    {"x = t;\nif (x == t) g[0] = v;", "W1W1 W1R2", RACE_HAND_OVER, 1},
    {"if (t == 0) x *= 3;\nx += v;", "W1W2 W2W2", RACE_HAND_OVER, 1},
    {"s[v] += 7;\ns[t] /= 2;", "W1W1 W1W2", RACE_HAND_OVER, 1},
    {"for (int i = 0; i < n; i++) s[t ^ i] = s[t ^ i] * 3 + v;", "W1W1", RACE_EARLY_REUSE, 1},
    {"for (int i = 0; i < n; i++) if (t == i) x = x * 3 + v;", "W1W1", RACE_EARLY_REUSE, 1},
    {"for (int i = 0; i < n; i++) if (t == i) g[t] = x++;", "W1W1", RACE_EARLY_REUSE, 1},
    {"for (int i = 0; i < n; i++) if (t == i) x += v;", "W1W1", RACE_LOST_UPDATE, 0},
    {"atomicAdd(g + n, v);\nx = g[n];", "A1R2g", RACE_BETWEEN_BLOCKS, 1},
};

static void names_the_kind_of_each_race(void **state G_GNUC_UNUSED)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_auto(Diagnosis) diagnosis = simulate(samples[i].body, samples[i].hazards);
        const Race *race = race_at(&diagnosis, 0);
        if (diagnosis.races->len != 1 || race->finding->kind != samples[i].kind ||
            race_count_needing_order(race) != samples[i].needing_order)
            fail_msg("%s\n%u races; the first is: %s, %u need order", samples[i].body,
                     diagnosis.races->len, race_kind_name(race->finding->kind),
                     race_count_needing_order(race));
    }
}

static void puts_a_race_under_its_cause(void **state G_GNUC_UNUSED)
{
    g_auto(Diagnosis) slots = simulate("s[x] = v;\nx++;", "W1W1 R1W2 W2W2");
    assert_string_equal(race_at(&slots, 0)->finding->variable, "s");
    assert_ptr_equal(race_at(&slots, 0)->finding->cause, race_at(&slots, 1)->finding);
    g_auto(Diagnosis) best = simulate("if (v < x) {\nx = v;\nat = t; }", "R1W2 W2W2 W3W3");
    assert_null(race_at(&best, 0)->finding->cause);
    assert_ptr_equal(race_at(&best, 1)->finding->cause, race_at(&best, 0)->finding);
}

static void keeps_a_hazard_that_fits_nothing(void **state G_GNUC_UNUSED)
{
    g_auto(Diagnosis) diagnosis = simulate("v++;", "W1W1");
    assert_null(race_at(&diagnosis, 0)->kernel);
    assert_true(finding_counts(race_at(&diagnosis, 0)->finding));
}

static void ties_no_accesses_to_a_race_between_launches(void **state G_GNUC_UNUSED)
{
    g_auto(Diagnosis) diagnosis = prepare("g[t] = v;");
    observe(&diagnosis, "W1W1g", DETECTOR_SIMULATOR);
    Hazard *hazard = ((Outcome *)diagnosis.outcomes->pdata[0])->hazards->pdata[0];
    hazard->reach |= REACH_LAUNCHES;
    hazard->kernel = g_intern_string("k");
    hazard->parameter = 0;
    diagnosis.races = diagnose(diagnosis.program, diagnosis.outcomes, NULL);
    assert_null(race_at(&diagnosis, 0)->kernel);
    assert_int_equal(race_at(&diagnosis, 0)->finding->kind, RACE_BETWEEN_LAUNCHES);
    assert_string_equal(race_at(&diagnosis, 0)->finding->variable, "g");
}

static void honours_a_comment_that_allows_the_variable(void **state G_GNUC_UNUSED)
{
    g_auto(Diagnosis) diagnosis = simulate(
        "x = v; // unrace: allow x any value will do\r\nat = v; // unrace: allow a", "W1W1 W2W2");
    assert_string_equal(race_at(&diagnosis, 0)->finding->allowed, "any value will do");
    assert_null(race_at(&diagnosis, 1)->finding->allowed);
}

static void doubts_the_optimised_build_only_after_a_simulation(void **state G_GNUC_UNUSED)
{
    g_auto(Diagnosis) diagnosis = prepare("if (t == n) v = x;\nif (t == n) x = v;");
    observe(&diagnosis, "R1W2", DETECTOR_RACECHECK_OPTIMISED);
    g_autoptr(GPtrArray) alone = diagnose(diagnosis.program, diagnosis.outcomes, NULL);
    assert_true(finding_counts(((Race *)alone->pdata[0])->finding));
    observe(&diagnosis, "", DETECTOR_SIMULATOR);
    g_autoptr(GPtrArray) elsewhere = diagnose(diagnosis.program, diagnosis.outcomes, NULL);
    const Finding *unrefuted = ((Race *)elsewhere->pdata[0])->finding;
    assert_true(finding_counts(unrefuted));
    g_array_append_val(((Outcome *)diagnosis.outcomes->pdata[1])->launches,
                       ((Launch){.kernel = unrefuted->kernel}));
    diagnosis.races = diagnose(diagnosis.program, diagnosis.outcomes, NULL);
    assert_true(race_at(&diagnosis, 0)->finding->is_note);
}

static void assert_log_rejected(const char *hazards, const char *reason)
{
    g_auto(Diagnosis) diagnosis = prepare("x = v;\nv++;");
    observe(&diagnosis, hazards, DETECTOR_LOG);
    g_autoptr(GError) error = NULL;
    assert_null(diagnose(diagnosis.program, diagnosis.outcomes, &error));
    assert_non_null(strstr(error->message, reason));
}

static void rejects_a_log_that_it_cannot_place(void **state G_GNUC_UNUSED)
{
    assert_log_rejected("W0W0", "-lineinfo");
    assert_log_rejected("W2W2", "another version");
}

static void assert_value(const char *type, guint64 bits, unsigned size, const char *expected)
{
    g_autofree char *text = describe_value(type, bits, size);
    assert_string_equal(text, expected);
}

static void prints_values_by_their_type(void **state G_GNUC_UNUSED)
{
    assert_value("int", 0xffffffb3, 4, "-77");
    assert_value("unsigned char", 0xff, 1, "255");
    assert_value("float", 0x3e800000, 4, "0.25");
    assert_value("double", 0xc000000000000000, 8, "-2");
    assert_value("__half", 0x3e00, 2, "1.5");
    assert_value("__nv_bfloat16", 0x3fc0, 2, "1.5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_kind_of_each_race),
        cmocka_unit_test(puts_a_race_under_its_cause),
        cmocka_unit_test(keeps_a_hazard_that_fits_nothing),
        cmocka_unit_test(ties_no_accesses_to_a_race_between_launches),
        cmocka_unit_test(honours_a_comment_that_allows_the_variable),
        cmocka_unit_test(doubts_the_optimised_build_only_after_a_simulation),
        cmocka_unit_test(rejects_a_log_that_it_cannot_place),
        cmocka_unit_test(prints_values_by_their_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
