/* Styled text, tables and labelled source lines: what any bytes look like by the time they are
 * shown. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "engine/report/columns.h"
#include "engine/report/excerpt.h"

static void assert_shown(const char *bytes, const char *expected)
{
    g_autoptr(Text) text = text_new();
    text_add(text, STYLE_GOOD, "%s", bytes);
    assert_string_equal(text->string->str, expected);
    assert_int_equal(text_run_end(text, 0), strlen(expected));
}

static void control_characters_are_spelled_out(G_GNUC_UNUSED void **state)
{
    assert_shown("\033]0;title\a\x7f", "^[]0;title^G^?");
    assert_shown("a\r\nb\rc\td", "a\nb^Mc\td");
    assert_shown("\xC2\x9B \xE2\x80\xAE", "<U+009B> <U+202E>");
}

static void other_encodings_show_their_bytes(G_GNUC_UNUSED void **state)
{
    assert_shown("caf\xE9 caf\xC3\xA9 \xE3\x81", "caf<E9> caf\xC3\xA9 <E3><81>");
}

static void a_word_stays_on_its_line(G_GNUC_UNUSED void **state)
{
    g_autoptr(Text) text = text_new();
    text_add_word(text, STYLE_PLAIN, "a\nb\tc");
    assert_string_equal(text->string->str, "a^Jb^Ic");
    assert_int_equal(text_width("\xE6\x97\xA5\xE6\x9C\xAC"), 4);
}

static void prose_hangs_and_code_stays_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(Text) text = text_new();
    text_add(text, STYLE_PLAIN, "a line of code that is longer than the width\nwhy: ");
    text_say(text, STYLE_ERROR, "each thread stores its own value, and the last wins");
    g_autoptr(Text) wrapped = text_wrap(text, 32);
    assert_string_equal(wrapped->string->str, "a line of code that is longer than the width\n"
                                              "why: each thread stores its own\n"
                                              "     value, and the last wins\n");
    assert_int_equal(wrapped->styles->len, wrapped->string->len);
    assert_int_equal(wrapped->styles->data[wrapped->string->len - 2], STYLE_ERROR);
}

static void columns_fit_their_widest_cells(G_GNUC_UNUSED void **state)
{
    g_autoptr(Columns) columns = columns_new();
    columns_heading(columns, "\tbefore\tafter");
    columns_row(columns);
    columns_cell(columns, STYLE_PLAIN, "output");
    columns_cell(columns, STYLE_PLAIN, "FAIL\033[0m");
    columns_cell(columns, STYLE_PLAIN, "PASS");
    g_autoptr(Text) text = text_new();
    text_add_columns(text, columns);
    assert_string_equal(text->string->str, "        before     after\n"
                                           "output  FAIL^[[0m  PASS\n");
}

static void a_wide_table_wraps_within_its_columns(G_GNUC_UNUSED void **state)
{
    g_autoptr(Columns) columns = columns_new();
    columns_heading(columns, "\tbefore\tafter");
    columns_heading(columns,
                    "output\tFAIL: 3 sums are wrong\tPASS: every sum is right\tit differs");
    columns_heading(columns, "file\tone_very_long_word_indeed\t");
    g_autoptr(Text) table = text_new(), text = text_new();
    text_add_columns(table, columns);
    text_say(text, STYLE_PLAIN, "above");
    text_append(text, table);
    text_say(text, STYLE_PLAIN, "below");
    g_autoptr(Text) wrapped = text_wrap(text, 50);
    assert_string_equal(wrapped->string->str, "above\n"
                                              "        before          after\n"
                                              "output  FAIL: 3 sums    PASS: every     it differs\n"
                                              "        are wrong       sum is right\n"
                                              "file    one_very_long_\n"
                                              "        word_indeed\n"
                                              "below\n");
}

/* Labels each place where `word` stands. */
static char *excerpt_of(const char *code, const char *word)
{
    g_autoptr(Sources) sources = sources_from_text("kernel.cu", code);
    const char *path = sources_file(sources, 0)->path;
    g_autoptr(GArray) labels = labels_new();
    unsigned line = 1;
    for (unsigned at = 0; code[at] != '\0'; line += code[at++] == '\n')
        if (g_str_has_prefix(code + at, word))
            labels_add(labels, (Span){path, at, at + strlen(word), line, 0}, STYLE_ERROR, "here");
    g_autoptr(Text) text = text_new();
    excerpt_add(text, sources, path, true, labels);
    return g_strdup(text->string->str);
}

static void underlines_allow_for_marks_tabs_and_wide_characters(G_GNUC_UNUSED void **state)
{
    g_autofree char *shown = excerpt_of("\xEF\xBB\xBF\t/*\xE6\x97\xA5\xE9*/ sum++;\r\n", "sum");
    assert_string_equal(shown, "  1 |     /*\xE6\x97\xA5<E9>*/ sum++;\n"
                               "    |                ^^^ here\n");
}

static void one_line_between_labels_is_shown_and_more_are_not(G_GNUC_UNUSED void **state)
{
    g_autofree char *shown = excerpt_of("s = s;\nbetween\ns;\na\nb\ns", "s");
    assert_string_equal(shown, "  1 | s = s;\n"
                               "    | ^ here\n"
                               "    |     ^ here\n"
                               "  2 | between\n"
                               "  3 | s;\n"
                               "    | ^ here\n"
                               "...\n"
                               "  6 | s\n"
                               "    | ^ here\n");
}

static void a_kernel_on_one_line_is_shown_in_windows(G_GNUC_UNUSED void **state)
{
    g_autofree char *filler = g_strnfill(5000, ';');
    g_autofree char *code = g_strconcat(filler, "sum", filler, "sum", NULL);
    g_autofree char *shown = excerpt_of(code, "sum");
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    assert_int_equal(g_strv_length(lines), 5);
    for (int i = 0; i < 4; i += 2) {
        assert_in_range(strlen(lines[i]), 1, 100);
        assert_int_equal(strstr(lines[i], "sum") - lines[i],
                         strchr(lines[i + 1], '^') - lines[i + 1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_are_spelled_out),
        cmocka_unit_test(other_encodings_show_their_bytes),
        cmocka_unit_test(a_word_stays_on_its_line),
        cmocka_unit_test(a_wide_table_wraps_within_its_columns),
        cmocka_unit_test(prose_hangs_and_code_stays_whole),
        cmocka_unit_test(columns_fit_their_widest_cells),
        cmocka_unit_test(underlines_allow_for_marks_tabs_and_wide_characters),
        cmocka_unit_test(one_line_between_labels_is_shown_and_more_are_not),
        cmocka_unit_test(a_kernel_on_one_line_is_shown_in_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
