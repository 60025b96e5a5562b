/* What compute-sanitizer and the probe report: only a whole run of racecheck is a verdict. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "engine/probe/protocol.h"
#include "engine/run/readers/probe_report.h"
#include "engine/run/readers/sanitizer.h"
#include "tests/unit/support/folder.h"

#define LINE(words) "========= " words "\n"
#define BANNER LINE("COMPUTE-SANITIZER")
#define SUMMARY(errors)                                                                            \
    LINE("RACECHECK SUMMARY: 1 hazard displayed (" errors " errors, 0 warnings)")
#define FIRST LINE("Error: Race reported between Write access at k()+0xf0 in a.cu:4")
#define RACE FIRST LINE("    and Read access at k()+0x280 in a.cu:6 [4 hazards]")
#define CLEAN BANNER SUMMARY("0")
#define XML_RACE                                                                                   \
    "<ComputeSanitizerOutput><record><source></source><destination></destination></record>"        \
    "</ComputeSanitizerOutput>"

static Outcome *read_log(const char *text)
{
    Outcome *outcome = outcome_new();
    assert_true(sanitizer_read(text, strlen(text), DETECTOR_LOG, outcome));
    return outcome;
}

static const char *first_fault(const Outcome *outcome)
{
    assert_false(outcome->complete);
    assert_true(outcome->faults->len > 0);
    return ((const Fault *)outcome->faults->pdata[0])->message;
}

static void whole_runs_are_complete(G_GNUC_UNUSED void **state)
{
    static const char *const logs[] = {
        CLEAN,
        SUMMARY("0"),
        BANNER BANNER RACE RACE SUMMARY("1") SUMMARY("1"),
        BANNER LINE("ERROR SUMMARY: 0 errors") CLEAN,
        "========= COMPUTE-SANITIZER\r========= RACECHECK SUMMARY: 0 (0 errors, 0 warnings)\r",
        XML_RACE,
    };
    for (gsize index = 0; index < G_N_ELEMENTS(logs); index++) {
        g_autoptr(Outcome) outcome = read_log(logs[index]);
        if (!outcome->complete || outcome->faults->len > 0)
            fail_msg("no verdict from:\n%s", logs[index]);
    }
}

static void anything_less_says_why_it_is_not(G_GNUC_UNUSED void **state)
{
    static const char *const logs[][2] = {
        {BANNER, "ends before"},
        {BANNER LINE("RACECHECK SUMMARY: "), "ends before"},
        {SUMMARY("0") BANNER, "ends before"},
        {BANNER CLEAN, "ends before"},
        {BANNER BANNER LINE("ERROR SUMMARY: 0 errors"), "ends before"},
        {BANNER RACE SUMMARY("300"), "shows 1 of the 300 hazards"},
        {BANNER RACE FIRST SUMMARY("2"), "shows 1 of the 2 hazards"},
        {BANNER LINE("Warning: Maximum number of hazards reached.") SUMMARY("0"), "Maximum"},
        {BANNER LINE("Potential invalid __shared__ read of size 4") SUMMARY("0"), "invalid"},
        {BANNER LINE("Deadlock detected in Cuda::barrier wait") SUMMARY("0"), "Deadlock"},
        {"<ComputeSanitizerOutput/>", "no record"},
        {XML_RACE "<ComputeSanitizerOutput>", "cut off"},
    };
    for (gsize index = 0; index < G_N_ELEMENTS(logs); index++) {
        g_autoptr(Outcome) outcome = read_log(logs[index][0]);
        expect_words(first_fault(outcome), logs[index][1]);
    }
}

static void no_start_of_a_report_is_complete(G_GNUC_UNUSED void **state)
{
    static const char log[] = BANNER RACE SUMMARY("1");
    for (gsize length = 0; length < strlen(log) - strlen("\n"); length++) {
        g_autoptr(Outcome) outcome = outcome_new();
        sanitizer_read(log, length, DETECTOR_LOG, outcome);
        assert_false(outcome->complete);
    }
}

static void reads_every_spelling_of_a_place(G_GNUC_UNUSED void **state)
{
    static const char *const places[] = {
        "k(int *)+0xf0 in a.cu:4",
        "k(int *):0xf0 in a.cu:4",
        "[clone outer(int *)] k()+0xf0 in a.cu:4",
        "0x00000148 in a.cu:4:k(int*)",
    };
    for (gsize index = 0; index < G_N_ELEMENTS(places); index++) {
        g_autofree char *log = g_strdup_printf(
            FIRST LINE("and Read access at %s [4 hazards]") SUMMARY("1"), places[index]);
        g_autoptr(Outcome) outcome = read_log(log);
        const Hazard *hazard = outcome->hazards->pdata[0];
        const Place place = g_array_index(hazard->sides[1].stack, Place, 0);
        assert_string_equal(place.file, "a.cu");
        assert_string_equal(place.function, "k");
        assert_int_equal(place.line, 4);
    }
}

static void append_record(ProbeKind kind, unsigned number, const char *words)
{
    const ProbeRecord record = {kind, strlen("_Z4scanv"), strlen(words), .number = number};
    FILE *file = fopen("launches", "a");
    fwrite(&record, sizeof record, 1, file);
    fprintf(file, "_Z4scanv%s", words);
    fclose(file);
}

static Outcome *confirmed(void)
{
    Outcome *outcome = read_log(CLEAN);
    probe_report_confirm("launches", outcome);
    return outcome;
}

static void no_hazard_counts_only_if_the_kernels_ran(G_GNUC_UNUSED void **state)
{
    g_autoptr(Outcome) idle = confirmed();
    expect_words(first_fault(idle), "launched no kernel");
    append_record(PROBE_LAUNCH, 0, "");
    g_autoptr(Outcome) ran = confirmed();
    assert_true(ran->complete);
    append_record(PROBE_REFUSAL, 9, "invalid configuration");
    g_autoptr(Outcome) refused = confirmed();
    expect_words(first_fault(refused), "refused to launch scan: invalid configuration");
    append_record(PROBE_ENDING, 700, "illegal access");
    g_autoptr(Outcome) crashed = confirmed();
    expect_words(outcome_find_fault(crashed, FAULT_BAD_ACCESS)->message, "illegal access");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_runs_are_complete),
        cmocka_unit_test(anything_less_says_why_it_is_not),
        cmocka_unit_test(no_start_of_a_report_is_complete),
        cmocka_unit_test(reads_every_spelling_of_a_place),
        folder_test(no_hazard_counts_only_if_the_kernels_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
