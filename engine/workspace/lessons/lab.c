/* After every command, the step's goal is checked against what the workspace really holds: a repair
 * counts as failing or verified only once it has been run. A step that is done stays on show until
 * the student goes on, so that its result and its moral can be read together. */
#include "engine/workspace/lessons/lab.h"

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/workspace/commands/verbs.h"
#include "engine/workspace/replay/watch.h"

static const LessonStep *current_step(const Lab *lab)
{
    return g_ptr_array_index(lab->lesson->steps, lab->step);
}

bool lab_asks(const Lab *lab)
{
    return lab->lesson && !lab->met && current_step(lab)->goal == GOAL_ANSWER;
}

bool lab_can_go_on(const Lab *lab)
{
    return lab->met && lab->step + 1 < lab->lesson->steps->len;
}

char *lab_title(const Lab *lab)
{
    return g_strdup_printf("%s, %u of %u: %s", lab->lesson->title, lab->step + 1,
                           lab->lesson->steps->len, current_step(lab)->title);
}

void explain_lab(Text *text, const Lab *lab)
{
    const LessonStep *step = current_step(lab);
    if (lab->met) {
        text_hang(text);
        text_add(text, STYLE_GOOD, "%s ",
                 !lab_can_go_on(lab)         ? "Lesson complete."
                 : step->goal == GOAL_ANSWER ? "Right."
                                             : "Done.");
        text_add(text, STYLE_PLAIN, "%s\n", step->then ? step->then : "");
        return;
    }
    text_say(text, STYLE_PLAIN, "%s", step->say);
    for (unsigned i = 0; i < step->choices->len; i++) {
        text_add(text, STYLE_NOTE, "  %u  ", i + 1);
        text_say(text, STYLE_PLAIN, "%s", (const char *)step->choices->pdata[i]);
    }
}

static bool uses(const Resolution *race, Strategy strategy)
{
    return race->chosen && (strategy == 0 || race->chosen->strategy == strategy);
}

static bool some_race_is(const Snapshot *snapshot, ResolutionState state, Strategy strategy)
{
    FOR_EACH (const Resolution, race, snapshot->plan->resolutions)
        if (race->state == state && (state == RESOLUTION_REFUSED || uses(race, strategy)))
            return true;
    return false;
}

static bool is_repaired(const Snapshot *snapshot, Strategy strategy)
{
    return plan_succeeded(snapshot->plan) && some_race_is(snapshot, RESOLUTION_VERIFIED, strategy);
}

static bool has_watched(const Snapshot *snapshot, unsigned take)
{
    const Moment *moment = watch_moment(snapshot);
    return moment && (moment->take > take || (moment->take == take && moment->ends_take));
}

static bool is_met(const LessonStep *step, const Snapshot *snapshot, const Reply *reply)
{
    switch (step->goal) {
    case GOAL_WATCHED:
    case GOAL_WATCHED_REPAIR:
        return has_watched(snapshot, step->goal == GOAL_WATCHED_REPAIR);
    case GOAL_MAPPED:
        return reply->tab == TAB_MAP;
    case GOAL_PROPOSED:
        return some_race_is(snapshot, RESOLUTION_PROPOSED, step->strategy) ||
               some_race_is(snapshot, RESOLUTION_VERIFIED, step->strategy);
    case GOAL_FAILING:
        return snapshot->searched && some_race_is(snapshot, RESOLUTION_FAILING, step->strategy);
    case GOAL_REFUSED:
        return some_race_is(snapshot, RESOLUTION_REFUSED, 0);
    case GOAL_VERIFIED:
        return is_repaired(snapshot, step->strategy);
    case GOAL_COMPARED:
        return is_repaired(snapshot, step->strategy) && snapshot->comparison;
    case GOAL_WRITTEN:
        return is_repaired(snapshot, 0) && !snapshot_unsaved(snapshot);
    case GOAL_CLEAN:
        return snapshot->examination->verdict == VERDICT_CLEAN &&
               snapshot->examination->faults->len == 0;
    default:
        return false;
    }
}

/* The screen has a pane for this; a script gets it in the reply. */
static void show(Reply *reply, const Lab *lab)
{
    if (reply->tab == TAB_NONE) {
        reply->tab = TAB_LESSON;
        reply->headline = text_new();
        text_append(reply->headline, reply->text);
    }
    g_autofree char *title = lab_title(lab);
    text_say(reply->text, STYLE_STRONG, "%s", title);
    explain_lab(reply->text, lab);
}

static void move_on(const Invocation *call, Lab lab)
{
    workspace_set_lab(call->workspace, lab);
    show(call->reply, &lab);
}

void lab_check(const Invocation *call)
{
    g_autoptr(Snapshot) snapshot = workspace_snapshot(call->workspace);
    const Lab *lab = &snapshot->lab;
    if (lab->lesson && !lab->met && snapshot->plan &&
        is_met(current_step(lab), snapshot, call->reply))
        move_on(call, (Lab){lab->lesson, lab->step, true});
}

static const Lab *open_lab(const Invocation *call, GError **error)
{
    if (call->snapshot->lab.lesson)
        return &call->snapshot->lab;
    unrace_fail(error, "no lesson is open; `unrace learn` lists them");
    return NULL;
}

bool run_lesson(const Invocation *call, GError **error)
{
    const Lab *lab = open_lab(call, error);
    if (!lab)
        return false;
    if (!*call->argument)
        show(call->reply, lab);
    else if (!g_str_has_prefix("next", call->argument))
        return unrace_fail(error, "usage: lesson [next]");
    else if (lab_can_go_on(lab))
        move_on(call, (Lab){lab->lesson, lab->step + 1, false});
    else
        return unrace_fail(error, lab->met ? "that was the lesson's last step"
                                           : "this step is not done yet; `hint` may help");
    return true;
}

bool run_answer(const Invocation *call, GError **error)
{
    const Lab *lab = open_lab(call, error);
    unsigned number = 0;
    if (!lab || !command_number(call->argument, lab_asks(lab) ? current_step(lab)->choices->len : 0,
                                "choice", &number, error))
        return false;
    if (number == current_step(lab)->answer)
        move_on(call, (Lab){lab->lesson, lab->step, true});
    else
        text_say(call->reply->text, STYLE_WARNING, "Not %u. Try again, or ask for a `hint`.",
                 number);
    return true;
}

bool run_hint(const Invocation *call, GError **error)
{
    const Lab *lab = open_lab(call, error);
    if (!lab)
        return false;
    const char *hint = current_step(lab)->hint;
    text_add(call->reply->text, STYLE_NOTE, "hint: ");
    text_say(call->reply->text, STYLE_PLAIN, "%s", hint ? hint : "This step has none.");
    return true;
}
