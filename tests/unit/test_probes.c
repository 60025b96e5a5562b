/* What the debugger takes for an expression, and how it prints values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/workspace/debugger/probes.h"
#include "engine/workspace/debugger/values.h"

static void only_one_expression_without_assignment_is_taken(G_GNUC_UNUSED void **state)
{
    static const char *const good[] = {"a == b", "a<=b",        "a >= -b",
                                       "a != b", "a << 1 >= b", "f(a, \"x = 1;\")",
                                       "a - -b", "a[0]@n",      "'=' == c"};
    static const char *const bad[] = {"a = b", "a += 1",  "a <<= 1", "a >>= 1", "a++",
                                      "--a",   "a; b",    "a)",      "(a",      "a // b",
                                      "",      "a) + (b", "#if"};
    for (size_t index = 0; index < G_N_ELEMENTS(good); index++)
        if (!probe_check_text(good[index], NULL))
            fail_msg("refused: %s", good[index]);
    for (size_t index = 0; index < G_N_ELEMENTS(bad); index++)
        if (probe_check_text(bad[index], NULL))
            fail_msg("taken: %s", bad[index]);
}

static void an_expression_fits_where_its_names_mean_the_same(G_GNUC_UNUSED void **state)
{
    Local outer = {.name = "x"}, inner = {.name = "x"};
    g_autoptr(GPtrArray) one = g_ptr_array_new(), two = g_ptr_array_new();
    g_ptr_array_add(one, &outer);
    g_ptr_array_add(two, &outer);
    g_ptr_array_add(two, &inner);
    const DebugSite first = {.locals = one}, second = {.locals = two};
    assert_false(probe_fits(&(Probe){.site = &first, .text = "x + 1"}, &second));
    assert_true(probe_fits(&(Probe){.site = &first, .text = "threadIdx.x + p->x + xx"}, &second));
    assert_false(
        probe_fits(&(Probe){.site = &first, .text = "1"}, &(DebugSite){.function.start = 9}));
}

static void assert_prints(const char *type, const void *bytes, size_t size, size_t first_unknown,
                          const char *expected)
{
    g_autofree guint8 *unknown = g_malloc0(size);
    memset(unknown + first_unknown, true, size - first_unknown);
    const Reading reading = {.state = VALUE_KNOWN,
                             .type = type,
                             .size = size,
                             .count = 1,
                             .length = size,
                             .bytes = bytes,
                             .unknown = unknown};
    g_autofree char *text = reading_text(NULL, &reading, VALUE_WIDTH, false);
    assert_string_equal(text, expected);
}

static void values_are_printed_by_their_type(G_GNUC_UNUSED void **state)
{
    const short shorts[2][8] = {{-1}, {2, 2, 3}};
    assert_prints("short [2][8]", shorts, sizeof shorts, 22,
                  "{{-1, 0 <7 times>}, {2, 2, 3, <unset>, <unset>, <unset>, <unset>, <unset>}}");
    assert_prints("unsigned short", shorts, 2, 2, "65535");
    assert_prints("float", &(float){0.1F}, 4, 4, "0.1");
    assert_prints("double", &(double){0.1F}, 8, 8, "0.10000000149011612");
    assert_prints("float (*) [4]", &(guint64){0x100}, 8, 8, "0x100");
    assert_prints("Tile<int*>* [1]", &(guint64){0x100}, 8, 8, "{0x100}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_one_expression_without_assignment_is_taken),
        cmocka_unit_test(an_expression_fits_where_its_names_mean_the_same),
        cmocka_unit_test(values_are_printed_by_their_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
