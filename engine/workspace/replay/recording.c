#include "engine/workspace/replay/recording.h"

#include <glib/gstdio.h>

#include "engine/model/each.h"

void take_clear(Take *take)
{
    if (take->capture != NULL)
        g_unlink(take->capture);
    g_clear_pointer(&take->capture, g_free);
    g_clear_pointer(&take->outcome, outcome_free);
    g_clear_pointer(&take->locals, g_hash_table_unref);
}

Recording *recording_ref(const Recording *recording)
{
    return g_atomic_rc_box_acquire((Recording *)recording);
}

static void recording_clear(Recording *recording)
{
    g_clear_pointer(&recording->moments, g_array_unref);
    take_clear(&recording->takes[0]);
    take_clear(&recording->takes[1]);
    g_clear_pointer(&recording->witness, hazard_free);
    g_clear_pointer(&recording->plan, plan_unref);
    g_free(recording->element);
}

void recording_unref(Recording *recording)
{
    g_atomic_rc_box_release_full(recording, (GDestroyNotify)recording_clear);
}

bool recording_is_of(const Recording *recording, const Plan *plan, const Resolution *race)
{
    return recording && race && recording->plan->before == plan->before &&
           recording->finding == race->finding;
}

bool recording_is_current(const Recording *recording, const Plan *plan, const Resolution *race)
{
    return recording_is_of(recording, plan, race) &&
           resolution_has_edits(race) == (recording->take_count == 2) &&
           (!resolution_has_edits(race) ||
            sources_equal(recording->plan->repaired, plan->repaired));
}

bool take_covers(const Take *take, const Hazard *witness, unsigned index)
{
    Index3 block = trace_event(&take->outcome->trace, index)->by.block;
    Stretch stretch = take->stretches[!index3_equal(block, witness->sides[0].by.block)];
    return stretch.begin <= index && index < stretch.end;
}

static bool is_same_variable(const Hazard *a, const Hazard *b)
{
    return a->kernel == b->kernel && a->space == b->space && a->symbol == b->symbol &&
           a->parameter == b->parameter;
}

GPtrArray *take_hazards(const Take *take, const Hazard *witness)
{
    GPtrArray *hazards = g_ptr_array_new();
    FOR_EACH (Hazard, hazard, take->outcome->hazards)
        if (is_same_variable(hazard, witness))
            g_ptr_array_add(hazards, hazard);
    return hazards;
}
