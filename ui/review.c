#include "ui/review.h"

#include "engine/workspace/review/decisions.h"

static bool is_pending(const Snapshot *snapshot)
{
    const Resolution *race = snapshot_selected(snapshot);
    return race && review_is_pending(snapshot, snapshot, race->finding);
}

static bool may_accept(const Snapshot *snapshot)
{
    const Resolution *race = snapshot_selected(snapshot);
    return is_pending(snapshot) && race->state != RESOLUTION_ASKS &&
           race->state != RESOLUTION_REFUSED;
}

static bool may_try(const Snapshot *snapshot)
{
    return is_pending(snapshot) && resolution_fitting_count(snapshot_selected(snapshot)) > 1;
}

static bool is_over(const Snapshot *snapshot)
{
    return snapshot->examination && review_pending_count(snapshot) == 0;
}

static const ReviewKey table[] = {
    {'y', "accept", "accept", false, "Run the repair, accept it if it holds, and go on.",
     may_accept},
    {'n', "skip", "skip", false, "Leave the race as it is, and go on.", is_pending},
    {'t', "try", "try", false, "Try another repair.", may_try},
    {'e', "edit", "edit", false, "Repair it yourself, in a copy of the file.", is_pending},
    {'i', "allow", "allow ", true, "Allow the race, with a reason.", is_pending},
    {'#', "note", "note ", true, "Add a note for the report.", may_accept},
    {'M', "report", "report review.md", true, "Save the report, in Markdown.", is_over},
    {'P', "patch", "patch review.patch", true, "Save the patch.", is_over},
    {0},
};

const ReviewKey *review_keys(const View *view)
{
    return review_is_open(view->snapshot) ? table : &table[G_N_ELEMENTS(table) - 1];
}

const ReviewKey *review_key_find(const View *view, int key)
{
    if (view->overlay != PANE_NONE || snapshot_is_debugging(view->snapshot) ||
        (key == 'n' && view->search))
        return NULL;
    for (const ReviewKey *row = review_keys(view); row->key; row++)
        if (row->key == key)
            return row;
    return NULL;
}
