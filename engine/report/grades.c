#include "engine/report/grades.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/report/columns.h"
#include "engine/report/explain.h"
#include "engine/report/report.h"
#include "engine/report/sentences/grade.h"
#include "engine/report/summary.h"

static const struct {
    const char *name;
    const char *advice;
} MARKS[] = {
    [MARK_PASS] = {"pass", SAY_GRADE_ADVICE_PASS},
    [MARK_UNREADABLE] = {"unreadable", SAY_GRADE_ADVICE_UNREADABLE},
    [MARK_DOES_NOT_BUILD] = {"build", SAY_GRADE_ADVICE_BUILD},
    [MARK_DOES_NOT_FIT] = {"misfit", SAY_GRADE_ADVICE_FIT},
    [MARK_RACE] = {"race", SAY_GRADE_ADVICE_RACE},
    [MARK_FAULT] = {"fault", SAY_GRADE_ADVICE_FAULT},
    [MARK_WRONG] = {"wrong", SAY_GRADE_ADVICE_WRONG},
    [MARK_SERIAL] = {"serial", SAY_GRADE_ADVICE_SERIAL},
    [MARK_UNGRADED] = {"ungraded", SAY_GRADE_ADVICE_UNGRADED},
};

static const char *result_word(Mark mark)
{
    return mark == MARK_PASS ? "pass" : "fail";
}

static Style result_style(Mark mark)
{
    return mark == MARK_PASS ? STYLE_GOOD : mark == MARK_UNGRADED ? STYLE_WARNING : STYLE_ERROR;
}

void explain_grade(Text *text, const char *file, const Grade *grade)
{
    text_add_word(text, STYLE_STRONG, file);
    text_add(text, result_style(grade->mark), ": %s\n", result_word(grade->mark));
    text_say(text, STYLE_PLAIN, "%s", grade->reason);
    text_add(text, STYLE_PLAIN, "\n");
    const gsize length = text->string->len;
    if (grade->details != NULL)
        explain_error(text, grade->details);
    const Examination *examination = grade->examination;
    if (examination != NULL && grade->mark != MARK_PASS) {
        g_autoptr(GPtrArray) findings = explain_order(examination);
        FOR_EACH (const Finding, finding, findings)
            if (!finding->is_note)
                explain_finding(text, examination, finding);
        explain_faults(text, examination->sources, examination->faults);
    }
    if (text->string->len > length)
        text_add(text, STYLE_PLAIN, "\n");
    text_say(text, STYLE_NOTE, "%s", MARKS[grade->mark].advice);
}

void explain_grades(Text *text, const GArray *grades)
{
    unsigned passed = 0, ungraded = 0;
    g_autoptr(Columns) columns = columns_new();
    FOR_EACH_VALUE (const Graded, graded, grades) {
        passed += graded->mark == MARK_PASS;
        ungraded += graded->mark == MARK_UNGRADED;
        columns_row(columns);
        columns_cell(columns, STYLE_PLAIN, "%s", graded->file);
        columns_cell(columns, result_style(graded->mark), "%s", result_word(graded->mark));
        columns_cell(columns, STYLE_PLAIN, "%s", graded->reason);
    }
    text_add_columns(text, columns);
    text_add(text, STYLE_STRONG, SAY_GRADE_TOTAL, grades->len, grades->len == 1 ? "" : "s", passed,
             grades->len - passed - ungraded);
    if (ungraded > 0)
        text_add(text, STYLE_WARNING, SAY_GRADE_TOTAL_UNGRADED, ungraded);
    text_add(text, STYLE_PLAIN, "\n");
}

/* A spreadsheet runs a cell that starts like a formula, and in some languages it starts a cell at
 * each semicolon. An apostrophe makes text of either. */
static void add_cell(GString *row, const char *bytes)
{
    g_autoptr(Text) text = text_new();
    text_add_word(text, STYLE_PLAIN, bytes);
    const char *word = text->string->str;
    const char *quote = strpbrk(word, ",;\"") != NULL ? "\"" : "";
    g_string_append(row, quote);
    for (const char *at = word; *at != '\0'; at++) {
        const char first = at[strspn(at, " \"")];
        if ((at == word || at[-1] == ';') && first != '\0' && strchr("=+-@", first) != NULL)
            g_string_append_c(row, '\'');
        if (*at == '"')
            g_string_append_c(row, '"');
        g_string_append_c(row, *at);
    }
    g_string_append(row, quote);
}

char *grades_csv(const GArray *grades)
{
    GString *rows = g_string_new(NULL);
    FOR_EACH_VALUE (const Graded, graded, grades) {
        add_cell(rows, graded->file);
        g_string_append_printf(rows, ",%s,", result_word(graded->mark));
        add_cell(rows, graded->reason);
        g_string_append_c(rows, '\n');
    }
    return g_string_free(rows, FALSE);
}

char *grades_json(const GArray *grades)
{
    json_t *list = json_array();
    FOR_EACH_VALUE (const Graded, graded, grades)
        json_array_append_new(
            list, json_pack("{so ss ss so so}", "file", report_string(graded->file), "result",
                            result_word(graded->mark), "kind", MARKS[graded->mark].name, "reason",
                            report_string(graded->reason), "feedback",
                            report_string(graded->feedback->string->str)));
    return report_dump(json_pack("{si so}", "version", 1, "submissions", list));
}
