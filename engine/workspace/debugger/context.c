/* When the sources or the settings have changed, the launch is dropped. Breakpoints stay on their
 * lines. */
#include "engine/workspace/debugger/context.h"

#include "engine/model/each.h"
#include "engine/report/explain.h"
#include "engine/report/sentences/debugger.h"

/* Whether the condition names a local that one site has and the other lacks. */
static bool knows_more(const DebugSite *site, const DebugSite *other, char *condition)
{
    return condition != NULL && span_equal(site->function, other->function) &&
           site->locals->len > other->locals->len &&
           !probe_fits(&(Probe){.site = other, .text = condition}, site);
}

bool context_place_breakpoint(Debugger *debugger, Point *point, Job *job, GError **error)
{
    const DebugSite *best = NULL;
    const Place place = point->place;
    FOR_EACH (const DebugSite, site, debugger->sites->all)
        if (site->span.file == place.file && site->function.line <= place.line &&
            place.line <= site->span.line &&
            (best == NULL ||
             (site->span.line == best->span.line && knows_more(site, best, point->text))))
            best = site;
    if (best == NULL)
        return unrace_fail(error, SAY_DEBUG_NO_STATEMENT, explain_path(place.file), place.line);
    if (point->text != NULL) {
        g_autofree char *truth = g_strdup_printf("!!(%s)", point->text);
        g_autoptr(GError) failure = NULL;
        point->probe = probe_check_text(point->text, &failure)
                           ? debugger_probe(debugger, best, truth, job, &failure)
                           : NULL;
        if (point->probe == NULL) {
            g_autoptr(GString) message = g_string_new(failure->message);
            g_string_replace(message, truth, point->text, 1);
            g_set_error_literal(error, failure->domain, failure->code, message->str);
            return false;
        }
    }
    point->site = best;
    point->place = (Place){best->span.file, best->function_name, .line = best->span.line};
    point->trigger.site = best->mark;
    point->trigger.probe = point->probe != NULL ? point->probe->mark : 0;
    return true;
}

Debugger *context_open(const Invocation *call, GError **error)
{
    Debugger *debugger = workspace_debugger(call->workspace);
    const Snapshot *snapshot = call->snapshot;
    if (snapshot->debugging != NULL && debugger->sites != NULL)
        return debugger;
    debugger_reset(debugger, snapshot->configuration);
    const Examination *examination = snapshot->examination;
    g_autoptr(Sources) files = examination != NULL ? sources_ref(examination->sources) : NULL;
    g_autoptr(Program) program = examination != NULL
                                     ? program_ref(examination->program)
                                     : examiner_read(workspace_examiner(call->workspace),
                                                     snapshot->sources, &files, call->job, error);
    if (program == NULL)
        return NULL;
    debugger->sites = sites_new(program, files);
    context_begin_news(debugger);
    for (unsigned index = debugger->points->len; index-- > 0;) {
        Point *point = debugger->points->pdata[index];
        if (point->kind == POINT_BREAK &&
            context_place_breakpoint(debugger, point, call->job, NULL))
            continue;
        text_say(call->reply->text, STYLE_WARNING, SAY_DEBUG_POINT_LOST, point->trigger.number);
        g_ptr_array_remove_index(debugger->points, index);
    }
    context_publish(call, debugger);
    return debugger;
}

Debugger *context_running(const Invocation *call, GError **error)
{
    if (call->snapshot->debugging != NULL && workspace_debugger(call->workspace)->launch != NULL)
        return workspace_debugger(call->workspace);
    unrace_fail(error, SAY_DEBUG_NOT_RUNNING);
    return NULL;
}

Debugger *context_stopped(const Invocation *call, GError **error)
{
    Debugger *debugger = context_running(call, error);
    if (debugger == NULL ||
        (debugger->values == NULL && !debugger_look(debugger, call->job, error)))
        return NULL;
    if (debugger_frame(debugger) != NULL)
        return debugger;
    if (debugger->has_ended)
        unrace_fail(error, SAY_DEBUG_LAUNCH_OVER);
    else
        unrace_fail(error, SAY_DEBUG_THREAD_OVER, show_thread(debugger, debugger->thread));
    return NULL;
}

const Probe *context_evaluate(const Invocation *call, Debugger *debugger, Reading *reading,
                              bool *is_hex, GError **error)
{
    const char *text = call->argument;
    const DebugSite *site = debugger_frame(debugger)->site;
    *is_hex = g_str_has_prefix(text, "/x ");
    text += *is_hex ? 2 + strspn(text + 2, " ") : 0;
    if (*text == '/' || site == NULL) {
        unrace_fail(error, "%s", site != NULL ? SAY_DEBUG_FORMATS : SAY_DEBUG_NO_SCOPE);
        return NULL;
    }
    const Probe *probe = debugger_probe(debugger, site, text, call->job, error);
    if (probe == NULL || (debugger->debuggee == NULL && !debugger_look(debugger, call->job, error)))
        return NULL;
    *reading = reading_among(debugger->values, probe->mark);
    if (reading->state == VALUE_HAS_EFFECTS)
        unrace_fail(error, SAY_DEBUG_HAS_EFFECTS, text);
    else if (reading->state == VALUE_ENDLESS)
        unrace_fail(error, SAY_DEBUG_ENDLESS, text);
    else
        return probe;
    return NULL;
}

bool context_read_index(const char *text, Index3 size, const char *what, Index3 *index,
                        GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^\\(? *(\\d{1,18})(?: *, *(\\d{1,9})(?: *, *(\\d{1,9}))?)? *\\)?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint64 parts[3] = {0};
    const int count =
        g_regex_match(form, text, 0, &match) ? g_match_info_get_match_count(match) - 1 : 0;
    for (int axis = 0; axis < count; axis++) {
        g_autofree char *digits = g_match_info_fetch(match, axis + 1);
        parts[axis] = g_ascii_strtoull(digits, NULL, 10);
    }
    *index = count == 1 ? index3_at(size, parts[0]) : (Index3){parts[0], parts[1], parts[2]};
    if (count == 1 ? parts[0] < index3_volume(size)
                   : count > 1 && parts[0] < size.x && parts[1] < size.y && parts[2] < size.z)
        return true;
    return unrace_fail(error, SAY_DEBUG_NO_SUCH_INDEX, what, text, show_size(size));
}

void context_publish(const Invocation *call, Debugger *debugger)
{
    if (debugger->launch != NULL && !debugger->has_ended && debugger->debuggee == NULL)
        debugger_look(debugger, call->job, NULL);
    g_autoptr(DebugView) view = show_view(debugger, call->job);
    workspace_set_debugging(call->workspace, view);
}

void context_report(const Invocation *call, Debugger *debugger)
{
    text_append(call->reply->text, debugger->news);
    if (debugger->launch != NULL && !debugger->has_ended) {
        show_source_line(call->reply->text, debugger);
        show_displays(call->reply->text, debugger);
    }
    call->reply->tab = TAB_STEP;
    context_publish(call, debugger);
}

Text *context_begin_news(Debugger *debugger)
{
    text_free(debugger->news);
    text_free(debugger->answers);
    debugger->answers = text_new();
    return debugger->news = text_new();
}
