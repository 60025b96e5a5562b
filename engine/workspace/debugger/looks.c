/* The commands that choose a thread or a frame, and show what it holds. None moves a thread. */
#include "engine/model/each.h"
#include "engine/report/excerpt.h"
#include "engine/report/sentences/debugger.h"
#include "engine/workspace/debugger/context.h"

enum {
    SHORT_ANSWER = 150, /* bytes; such an answer stays in the pane until the threads move */
    KEPT_ANSWERS = 300,
    LIST_REACH = 5,
};

static bool show_choice(const Invocation *call, Debugger *debugger, GError **error)
{
    if (!debugger_look(debugger, call->job, error))
        return false;
    g_autofree char *opening =
        debugger->frame > 0 ? g_strdup_printf("#%u ", debugger->frame) : g_strdup("");
    show_position(context_begin_news(debugger), debugger, opening, 0);
    context_report(call, debugger);
    return true;
}

bool debug_thread(const Invocation *call, GError **error)
{
    Debugger *debugger = context_running(call, error);
    Index3 index;
    if (debugger == NULL ||
        (*call->argument != '\0' &&
         !context_read_index(call->argument, debugger->shape.thread, "thread", &index, error)))
        return false;
    if (*call->argument != '\0')
        debugger->thread.thread = index;
    debugger->frame = 0;
    return show_choice(call, debugger, error);
}

/* `direction` is 0 if the argument is the frame's number, and else what to multiply it by. */
static bool choose_frame(const Invocation *call, int direction, GError **error)
{
    Debugger *debugger = context_stopped(call, error);
    if (debugger == NULL)
        return false;
    gint64 number = direction != 0 ? 1 : debugger->frame;
    const bool is_number = *call->argument == '\0' ||
                           g_ascii_string_to_signed(call->argument, 10, 0, G_MAXINT, &number, NULL);
    number = direction != 0 ? debugger->frame + direction * number : number;
    if (!is_number || number < 0 || number >= debugger->frames->len)
        return unrace_fail(error, SAY_DEBUG_NO_SUCH_FRAME);
    debugger->frame = number;
    return show_choice(call, debugger, error);
}

bool debug_frame(const Invocation *call, GError **error)
{
    return choose_frame(call, 0, error);
}

bool debug_up(const Invocation *call, GError **error)
{
    return choose_frame(call, 1, error);
}

bool debug_down(const Invocation *call, GError **error)
{
    return choose_frame(call, -1, error);
}

bool debug_backtrace(const Invocation *call, GError **error)
{
    const Debugger *debugger = context_stopped(call, error);
    for (unsigned index = 0; debugger != NULL && index < debugger->frames->len; index++)
        text_say(call->reply->text, index == debugger->frame ? STYLE_STRONG : STYLE_PLAIN,
                 "#%u  %s", index,
                 show_place(g_array_index(debugger->frames, DebugFrame, index).place));
    return debugger != NULL;
}

bool debug_print(const Invocation *call, GError **error)
{
    Debugger *debugger = context_stopped(call, error);
    Reading reading;
    bool is_hex;
    const Probe *probe =
        debugger != NULL ? context_evaluate(call, debugger, &reading, &is_hex, error) : NULL;
    if (probe == NULL)
        return false;
    g_autofree char *value = reading_text(debugger->sites->program, &reading, VALUE_WIDTH, is_hex);
    text_say(call->reply->text, STYLE_PLAIN, "%s = %s", probe->text, value);
    if (call->reply->text->string->len > SHORT_ANSWER)
        return true;
    g_autoptr(Text) earlier = debugger->answers;
    debugger->answers = text_new();
    text_append(debugger->answers, call->reply->text);
    if (earlier->string->len < KEPT_ANSWERS)
        text_append(debugger->answers, earlier);
    call->reply->tab = TAB_STEP;
    context_publish(call, debugger);
    return true;
}

bool debug_table(const Invocation *call, GError **error)
{
    Debugger *debugger = context_stopped(call, error);
    Reading reading;
    bool is_hex;
    const Probe *probe =
        debugger != NULL ? context_evaluate(call, debugger, &reading, &is_hex, error) : NULL;
    return probe != NULL &&
           show_table(call->reply->text, debugger, probe, is_hex, call->job, error);
}

bool debug_info_locals(const Invocation *call, GError **error)
{
    const Debugger *debugger = context_stopped(call, error);
    const DebugSite *site = debugger != NULL ? debugger_frame(debugger)->site : NULL;
    for (unsigned index = 0; site != NULL && index < site->locals->len; index++) {
        const Local *local = site->locals->pdata[index];
        const Reading reading = reading_among(debugger->values, local->probe);
        g_autofree char *value =
            reading_text(debugger->sites->program, &reading, 2 * SHORT_VALUE_WIDTH, false);
        if (site_local(site, local->name) == local)
            text_say(call->reply->text, STYLE_PLAIN, "%s = %s", local->name, value);
    }
    if (call->reply->text->string->len == 0)
        text_say(call->reply->text, STYLE_PLAIN, SAY_DEBUG_NO_LOCALS);
    return debugger != NULL;
}

bool debug_info_threads(const Invocation *call, GError **error)
{
    Debugger *debugger = context_running(call, error);
    return debugger != NULL && show_threads(call->reply->text, debugger, call->job, error);
}

bool debug_list(const Invocation *call, GError **error)
{
    const Debugger *debugger = context_running(call, error);
    if (debugger == NULL)
        return false;
    const Place at = call->snapshot->debugging->place;
    const SourceFile *file = sources_find(debugger->sites->sources, at.file);
    file = file != NULL ? file : sources_file(debugger->sites->sources, 0);
    const unsigned count = source_file_line_at(file, MAX(file->length, 1) - 1);
    unsigned centre = at.line;
    if (*call->argument != '\0' && !command_number(call->argument, count, "line", &centre, error))
        return false;
    for (unsigned line = MAX(centre, LIST_REACH + 1) - LIST_REACH;
         line <= MIN(centre + LIST_REACH, count); line++) {
        text_add(call->reply->text, STYLE_NOTE, "%c%5u  ", line == at.line ? '>' : ' ', line);
        excerpt_line(call->reply->text, file, line);
    }
    return true;
}

const char *debug_unabbreviate(const char *word)
{
    static const char *const names[][2] = {{"bt", "backtrace"},
                                           {"where", "backtrace"},
                                           {"si", "stepi"},
                                           {"rn", "reverse-next"},
                                           {"rc", "reverse-continue"}};
    for (gsize index = 0; index < G_N_ELEMENTS(names); index++)
        if (g_str_equal(word, names[index][0]))
            return names[index][1];
    return word;
}

Verb *debug_instead(const char *command, const Snapshot *snapshot, const char *argument)
{
    static const struct {
        const char *command, *topic; /* with no topic, only while a launch is being run */
        Verb *verb;
    } rows[] = {{"info", "locals", debug_info_locals},      {"info", "threads", debug_info_threads},
                {"info", "breakpoints", debug_info_points}, {"step", NULL, debug_step},
                {"back", NULL, debug_reverse_step},         {"list", NULL, debug_list}};
    for (gsize index = 0; index < G_N_ELEMENTS(rows); index++)
        if (g_str_equal(command, rows[index].command) &&
            (rows[index].topic != NULL
                 ? *argument != '\0' && g_str_has_prefix(rows[index].topic, argument)
                 : snapshot_is_debugging(snapshot)))
            return rows[index].verb;
    return NULL;
}
