#include "engine/workspace/lessons/lab.h"

#include "engine/report/sentences/lessons.h"
#include "engine/run/launch/tokens.h"

const LessonStep *lab_step(const Lab *lab)
{
    return g_ptr_array_index(lab->lesson->steps, lab->progress.step);
}

bool step_is_edit(const LessonStep *step)
{
    return step->goal == GOAL_SOLVED || step->goal == GOAL_CLEAN;
}

bool lab_is_at_last_step(const Lab *lab)
{
    return lab->progress.step + 1 == lab->lesson->steps->len;
}

bool lab_asks(const Lab *lab)
{
    return lab->lesson && !lab->progress.met && lab_step(lab)->goal == GOAL_ANSWER;
}

bool lab_awaits_edit(const Lab *lab)
{
    return lab->lesson && !lab->progress.met && step_is_edit(lab_step(lab));
}

bool lab_can_go_on(const Lab *lab)
{
    return lab->progress.met && !lab_is_at_last_step(lab);
}

bool lab_allows(const Lab *lab, const char *command)
{
    if (lab->lesson && word_is_in(command, "auto try"))
        return !lab->lesson->forbids_auto && !lab->lesson->forbids_repairs;
    return !lab->lesson || !lab->lesson->forbids_repairs ||
           !word_is_in(command, "pick cache assert accept keep confirm strategy force");
}

char *lab_title(const Lab *lab)
{
    return g_strdup_printf("%s, %u of %u: %s", lab->lesson->title, lab->progress.step + 1,
                           lab->lesson->steps->len, lab_step(lab)->title);
}

/* After an early repair, the moral of a step that was never taken would make no sense. */
static void explain_done(Text *text, const Lab *lab)
{
    const LessonStep *step = lab_step(lab);
    const Progress *progress = &lab->progress;
    text_hang(text);
    if (lab_is_at_last_step(lab) && progress->skipped > 0)
        text_add(text, STYLE_WARNING, SAY_LESSON_OVER " " SAY_LESSON_AGAIN " ", progress->skipped,
                 progress->skipped == 1 ? "" : "s");
    else
        text_add(text, STYLE_GOOD, "%s ",
                 lab_is_at_last_step(lab)    ? SAY_LESSON_COMPLETE
                 : step->goal == GOAL_ANSWER ? SAY_LESSON_RIGHT
                                             : SAY_LESSON_DONE);
    text_add(text, STYLE_PLAIN, "%s%s\n", progress->is_early ? SAY_LESSON_EARLY : "",
             step->then && (!progress->is_early || step_is_edit(step)) ? step->then : "");
}

void explain_lab(Text *text, const Lab *lab)
{
    const LessonStep *step = lab_step(lab);
    if (lab->progress.met) {
        explain_done(text, lab);
        return;
    }
    text_say(text, STYLE_PLAIN, "%s", step->say);
    for (unsigned i = 0; i < step->choices->len; i++) {
        text_add(text, STYLE_NOTE, "  %u  ", i + 1);
        text_say(text, STYLE_PLAIN, "%s", (const char *)step->choices->pdata[i]);
    }
    if (!lab->objection || lab_asks(lab))
        return;
    text_hang(text);
    text_add(text, STYLE_WARNING, SAY_LESSON_NOT_YET);
    text_add(text, STYLE_PLAIN, "%s. %s\n", lab->objection,
             step_is_edit(step) ? "" : SAY_LESSON_RACE_IS_GONE);
}
