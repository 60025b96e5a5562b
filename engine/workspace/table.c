/* The command table. A new command is a row here, its function, and its entry in the manual. */
#include "engine/workspace/verbs.h"
#include "engine/workspace/watch.h"

static bool always(G_GNUC_UNUSED const Snapshot *snapshot)
{
    return true;
}

static bool has_race(const Snapshot *snapshot)
{
    return snapshot_selected(snapshot) != NULL;
}

static bool has_suggestions(const Snapshot *snapshot)
{
    return has_race(snapshot) && resolution_suggestions(snapshot_selected(snapshot)) != NULL;
}

static bool has_requirements(const Snapshot *snapshot)
{
    if (!has_race(snapshot))
        return false;
    const Choice *choice = choices_find(snapshot->choices, snapshot_selected(snapshot)->finding);
    return choice != NULL && choice->requirements->len > 0;
}

static bool has_alternatives(const Snapshot *snapshot)
{
    return has_race(snapshot) && resolution_fitting_count(snapshot_selected(snapshot)) > 1;
}

static bool is_manual(const Snapshot *snapshot)
{
    return has_race(snapshot) && !snapshot->choices->automatic;
}

static bool is_unchecked(const Snapshot *snapshot)
{
    return snapshot->examination == NULL || !sources_equal(snapshot->sources, snapshot->on_disk);
}

static bool can_undo(const Snapshot *snapshot)
{
    return snapshot->can_undo;
}

static bool can_redo(const Snapshot *snapshot)
{
    return snapshot->can_redo;
}

static bool is_replaying(const Snapshot *snapshot)
{
    return watch_moment(snapshot) != NULL;
}

static bool awaits_student(const Snapshot *snapshot)
{
    return snapshot->lab.lesson != NULL && !snapshot->lab.met;
}

enum {
    READS = COMMAND_EXAMINED,
    RUNS = COMMAND_EXAMINED | COMMAND_RECORDED,
    DECIDES = COMMAND_ON_RACE | COMMAND_RECORDED,
};

static const Command table[] = {
    {"info", "[races|variables|requirements|device]",
     "Lists the races, or their variables, or your requirements, or where the program runs.",
     run_info, READS, COMPLETE_WORDS, NULL, NULL},
    {"race", "N", "Selects race N.", run_race, READS, COMPLETE_NOTHING, NULL, NULL},
    {"list", "[LINE]", "Shows the source around the selected race, or around a line.", run_list,
     READS | COMMAND_BY_INITIAL, COMPLETE_NOTHING, NULL, NULL},
    {"explain", "[N]", "Says why the race happens, and which repairs fit it.", run_explain,
     COMMAND_ON_RACE, COMPLETE_NOTHING, "x", NULL},
    {"pick", "", "Picks the selected race's variable to be cached, or drops the pick.", run_pick,
     DECIDES, COMPLETE_NOTHING, " ", has_race},
    {"cache", "VAR", "Gives each thread its own copy of a variable.", run_cache, DECIDES,
     COMPLETE_VARIABLE, NULL, NULL},
    {"uncache", "VAR", "Drops all that you decided about a variable.", run_uncache, DECIDES,
     COMPLETE_VARIABLE, NULL, NULL},
    {"assert", "EXPR", "Adds a requirement, which says what value must go back.", run_assert,
     DECIDES | COMMAND_KEY_PROMPTS, COMPLETE_EXPRESSION, "a", has_race},
    {"accept", "N", "Takes suggested requirement N.", run_accept, DECIDES, COMPLETE_NOTHING,
     "123456789", has_suggestions},
    {"amend", "[N [EXPR]]", "Changes requirement N of the selected race, or its last.", run_amend,
     DECIDES, COMPLETE_EXPRESSION, "E", has_requirements},
    {"forget", "[N]", "Deletes requirement N of the selected race, or its last.", run_forget,
     DECIDES, COMPLETE_NOTHING, "X", has_requirements},
    {"keep", "VAR first|last|min|max|sum|own", "Says what value goes back, without an assert.",
     run_keep, DECIDES, COMPLETE_VARIABLE, NULL, NULL},
    {"strategy", "cache|stage|barrier|atomic|best",
     "Repairs the selected race with that strategy, if it fits.", run_strategy, DECIDES,
     COMPLETE_WORDS, NULL, NULL},
    {"force", "cache|stage|barrier|atomic",
     "Applies a strategy that does not fit, so that you can watch it fail.", run_force,
     DECIDES | COMMAND_KEY_PROMPTS, COMPLETE_WORDS, "f", NULL},
    {"try", "", "Takes the next of the repairs that fit the selected race.", run_try, DECIDES,
     COMPLETE_NOTHING, "t", has_alternatives},
    {"auto", "", "Repairs every race as its diagnosis suggests, and verifies the result.", run_auto,
     RUNS, COMPLETE_NOTHING, "A", is_manual},
    {"diff", "", "Shows the repairs as a unified diff.", run_diff, READS, COMPLETE_NOTHING, "d",
     snapshot_has_repairs},
    {"verify", "", "Builds and runs the repairs, and keeps those that hold.", run_verify, RUNS,
     COMPLETE_NOTHING, "V", NULL},
    {"compare", "", "Verifies the repairs, and shows the before/after table.", run_compare, RUNS,
     COMPLETE_NOTHING, "c", snapshot_has_repairs},
    {"write", "[FILE]", "Verifies the repairs and saves them, in place or as a copy.", run_write,
     RUNS, COMPLETE_FILE, "w", snapshot_unsaved},
    {"step", "[N|end]", "Replays the selected race by a step or more, and then its repair.",
     run_step, COMMAND_ON_RACE | COMMAND_RECORDED, COMPLETE_WORDS, "s", has_race},
    {"back", "[N|start]", "Goes back in the replay.", run_back, COMMAND_RECORDED, COMPLETE_WORDS,
     "b", is_replaying},
    {"map", "[VAR]", "Draws which threads touch which elements, before and after the repair.",
     run_map, COMMAND_ON_RACE | COMMAND_RECORDED, COMPLETE_VARIABLE, "m", has_race},
    {"undo", "", "Takes back the last step, even a write.", run_undo, COMMAND_RECORDED,
     COMPLETE_NOTHING, "u", can_undo},
    {"redo", "", "Takes the step that was last undone again.", run_redo, COMMAND_RECORDED,
     COMPLETE_NOTHING, "U", can_redo},
    {"edit", "", "Opens your editor at the selected race, and then checks again.", run_edit, 0,
     COMPLETE_NOTHING, "e", NULL},
    {"check", "", "Reads the files again, and finds their races.", run_check, COMMAND_RECORDED,
     COMPLETE_NOTHING, "R", is_unchecked},
    {"launch", "[LAUNCH]", "Drives a kernel that has no main(), or offers a line to do so.",
     run_launch, COMMAND_RECORDED, COMPLETE_NOTHING, "L", NULL},
    {"script", "FILE", "Saves the commands so far, for -x to replay.", run_script, 0, COMPLETE_FILE,
     NULL, NULL},
    {"lesson", "[next]", "Shows the lesson's step, or goes on to its next.", run_lesson, RUNS,
     COMPLETE_WORDS, NULL, NULL},
    {"answer", "N", "Answers the lesson's question with choice N.", run_answer, COMMAND_RECORDED,
     COMPLETE_NOTHING, NULL, NULL},
    {"hint", "", "Gives a hint for the lesson's step.", run_hint, 0, COMPLETE_NOTHING, "H",
     awaits_student},
    {"help", "[COMMAND]", "Lists the commands, or describes one.", run_help, COMMAND_BY_INITIAL,
     COMPLETE_COMMAND, NULL, NULL},
    {"quit", "", "Leaves unrace; it asks first if a repair is unsaved.", run_quit, 0,
     COMPLETE_NOTHING, "q", always},
    {0},
};

const Command *commands(void)
{
    return table;
}
