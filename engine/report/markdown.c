/* `fix --report`: a note for a pull request. Whatever comes from the user's program is either
 * inside a code fence that it cannot close, or has its markup escaped. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/report/explain.h"
#include "engine/report/report.h"
#include "engine/report/sentences/session.h"
#include "engine/report/summary.h"

static unsigned longest_backtick_run(const char *text)
{
    unsigned longest = 0;
    for (text = strchr(text, '`'); text != NULL; text = strchr(text + strspn(text, "`"), '`'))
        longest = MAX(longest, strspn(text, "`"));
    return longest;
}

static void add_block(GString *note, const char *language, const Text *text)
{
    g_autofree char *fence = g_strnfill(MAX(3, longest_backtick_run(text->string->str) + 1), '`');
    g_string_append_printf(note, "%s%s\n%s%s\n\n", fence, language, text->string->str, fence);
}

/* Adds words on one line. In prose, a pair of backticks stays a code span; in a table's cell, which
 * may quote the program's output, nothing is markup. */
static void add_words(GString *note, const char *words, bool prose)
{
    g_autoptr(Text) text = text_new();
    text_add_word(text, STYLE_PLAIN, words);
    for (const char *at = text->string->str; *at != '\0'; at++) {
        const char *close = prose && *at == '`' ? strchr(at + 1, '`') : NULL;
        if (close != NULL && close > at + 1 && close[1] != '`') {
            g_string_append_len(note, at, close + 1 - at);
            at = close;
            continue;
        }
        if (strchr("\\`*_[]<>|&~#@$", *at) != NULL)
            g_string_append_c(note, '\\');
        g_string_append_c(note, *at);
    }
}

/* Adds "**Label:** words" as a paragraph, unless there are no words. */
static void add_paragraph(GString *note, const char *label, const char *words)
{
    if (words == NULL)
        return;
    if (label != NULL)
        g_string_append_printf(note, "**%s:** ", label);
    add_words(note, words, true);
    g_string_append(note, "\n\n");
}

static void add_requirements(GString *note, const Choices *choices, const Finding *finding)
{
    const Choice *choice = choices_find(choices, finding);
    if (choice == NULL)
        return;
    FOR_EACH (const char, requirement, choice->requirements) {
        g_autofree char *words = g_strdup_printf("`assert(%s)`", requirement);
        add_paragraph(note, "Requirement", words);
    }
    if (choice->keep != KEEP_UNSET)
        g_string_append_printf(note, "**Requirement:** keep %s\n\n", keep_name(choice->keep));
}

static void add_race(GString *note, const Sources *sources, const Choices *choices,
                     const Resolution *race)
{
    const Finding *finding = race->finding;
    g_autofree char *title =
        g_strdup_printf("Race %u on `%s` in `%s`: %s", finding->number, finding->variable,
                        finding->kernel, explain_state(race));
    g_string_append(note, "### ");
    add_paragraph(note, NULL, title);
    g_autoptr(Text) lines = text_new();
    explain_lines(lines, sources, finding);
    explain_stacks(lines, 0, sources, finding);
    add_block(note, "text", lines);
    add_paragraph(note, "Seen", finding->what);
    add_paragraph(note, "Why", finding->why);
    if (finding->cause != NULL)
        g_string_append_printf(note, "It follows from race %u.\n\n", finding->cause->number);
    add_paragraph(note, "Allowed", finding->allowed);
    add_requirements(note, choices, finding);
    if (race->state != RESOLUTION_OPEN)
        add_paragraph(note, resolution_has_edits(race) ? "Repair" : "Not repaired", race->account);
    if (race->state != RESOLUTION_OPEN && explain_mentions_offer(race->account) &&
        strstr(note->str, SAY_OFFER_MEANS) == NULL)
        add_paragraph(note, NULL, SAY_OFFER_MEANS);
    if (resolution_has_edits(race) && race->chosen != NULL)
        add_paragraph(note, "Cost", race->chosen->cost);
}

static void add_comparison(GString *note, const Comparison *comparison)
{
    g_string_append(note, "### Before and after\n\n| | Before | After | |\n|---|---|---|---|\n");
    FOR_EACH_VALUE (const ComparisonRow, row, comparison->rows) {
        const char *cells[] = {row->label, row->before, row->after,
                               row->note != NULL ? row->note : ""};
        for (unsigned i = 0; i < G_N_ELEMENTS(cells); i++) {
            g_string_append(note, "| ");
            add_words(note, cells[i], false);
            g_string_append_c(note, ' ');
        }
        g_string_append(note, "|\n");
    }
    g_string_append_c(note, '\n');
    add_paragraph(note, NULL, comparison->verdict);
    FOR_EACH (const char, remark, comparison->remarks)
        add_paragraph(note, NULL, remark);
}

char *report_markdown(const Plan *plan, const Choices *choices, const Comparison *comparison,
                      const char *diff)
{
    const Sources *sources = plan->before->sources;
    GString *note = g_string_new("## Data races in ");
    add_words(note, explain_path(sources_file(sources, 0)->path), false);
    g_string_append(note, "\n\n");
    g_autofree char *summary = explain_plan(plan);
    add_paragraph(note, NULL, summary);
    add_paragraph(note, NULL, plan_result(plan)->coverage);
    g_autoptr(GPtrArray) order = explain_order(plan->before);
    FOR_EACH (const Finding, finding, order)
        add_race(note, sources, choices, plan->resolutions->pdata[finding->number - 1]);
    if (diff[0] != '\0') {
        g_autoptr(Text) text = text_new();
        text_add_diff(text, diff);
        g_string_append(note, "### The change\n\n");
        add_block(note, "diff", text);
    }
    if (comparison != NULL)
        add_comparison(note, comparison);
    return g_string_free(g_string_truncate(note, note->len - 1), FALSE);
}
