/* `unrace doctor`: which tools work, and how to get the rest. */
#include "engine/model/each.h"
#include "engine/report/sentences/command_line.h"
#include "engine/run/build/toolchain.h"
#include "src/subcommand.h"

static void add_fact(Text *text, const ToolFact *fact)
{
    enum {
        STATE_COLUMN = 11,
        DETAIL_COLUMN = 20
    };
    const Style style = fact->works ? STYLE_GOOD : fact->required ? STYLE_ERROR : STYLE_WARNING;
    text_add(text, STYLE_STRONG, "%s", fact->name);
    text_pad(text, STATE_COLUMN);
    text_add(text, style, "%s", fact->works ? "works" : "missing");
    text_pad(text, DETAIL_COLUMN);
    text_say(text, STYLE_PLAIN, "%s", fact->detail);
    if (fact->remedy != NULL) {
        text_pad(text, DETAIL_COLUMN);
        text_add(text, STYLE_NOTE, "help: ");
        text_say(text, STYLE_PLAIN, "%s", fact->remedy);
    }
}

int subcommand_doctor(const Start *start, GError **error)
{
    g_autoptr(GArray) facts = toolchain_doctor(start->job);
    if (job_cancelled(start->job, error))
        return STATUS_TROUBLE;
    g_autoptr(Text) text = text_new();
    bool usable = true;
    FOR_EACH_VALUE (const ToolFact, fact, facts) {
        add_fact(text, fact);
        usable = usable && (fact->works || !fact->required);
    }
    text_say(text, usable ? STYLE_GOOD : STYLE_ERROR, "\n%s",
             usable ? SAY_CLI_DOCTOR_READY : SAY_CLI_DOCTOR_NOT_READY);
    console_print(start->console, stdout, text);
    return usable ? STATUS_SUCCESS : STATUS_TROUBLE;
}
