#include "engine/verify/moved.h"

#include <string.h>

#include "engine/model/each.h"

/* A saved log may name the file by its base name, or by another machine's path. */
static const SourceFile *file_of(const Sources *sources, const char *path)
{
    const SourceFile *exact = sources_find(sources, path);
    g_autofree char *name = g_path_get_basename(path);
    for (unsigned index = 0; exact == NULL && index < sources_count(sources); index++)
        if (strcmp(strrchr(sources_file(sources, index)->path, '/') + 1, name) == 0)
            return sources_file(sources, index);
    return exact;
}

static void move_place(Place *place, const Sources *sources, const Patch *patch)
{
    const SourceFile *file = place->file != NULL ? file_of(sources, place->file) : NULL;
    if (file != NULL && place->line != 0)
        place->line = patch_map_line(patch, file, place->line);
}

Outcome *moved_outcome(const Outcome *outcome, const Sources *sources, const Patch *patch)
{
    Outcome *moved = outcome_new();
    FOR_EACH (const Hazard, hazard, outcome->hazards) {
        Hazard *copy = hazard_copy(hazard);
        for (int side = 0; side < 2; side++)
            FOR_EACH_VALUE (Place, place, copy->sides[side].stack)
                move_place(place, sources, patch);
        g_ptr_array_add(moved->hazards, copy);
    }
    FOR_EACH (const Fault, fault, outcome->faults) {
        Fault *copy = outcome_add_fault(moved, fault->kind, "%s", fault->message);
        char *message = copy->message;
        *copy = *fault;
        copy->message = message;
        move_place(&copy->place, sources, patch);
    }
    g_array_append_vals(moved->launches, outcome->launches->data, outcome->launches->len);
    g_string_append_len(moved->output, outcome->output->str, outcome->output->len);
    g_string_append_len(moved->errors, outcome->errors->str, outcome->errors->len);
    moved->exit_status = outcome->exit_status;
    moved->complete = outcome->complete;
    moved->is_simulated = outcome->is_simulated;
    return moved;
}
