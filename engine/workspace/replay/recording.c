/* A race does its harm only in some thread orders, so the orders are tried in turn until one shows
 * the harm that is typical of the race. The repaired program then runs in the same order. The same
 * stretch of it is found by counting barriers, leaving out those that the repair added. */
#include "engine/workspace/replay/recording.h"

#include "engine/diagnose/describe.h"
#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/report/changes.h"
#include "engine/workspace/replay/replay.h"
#include "engine/workspace/snapshot.h"

enum {
    MOST_EVENTS = 1000 * 1000
};

/* What every run of one recording needs. */
typedef struct {
    Runner *runner;
    Job *job;
    ThreadOrder order; /* the one that showed the race best */
} Studio;

static bool is_same_variable(const Hazard *a, const Hazard *b)
{
    return a->kernel == b->kernel && a->space == b->space && a->symbol == b->symbol &&
           a->parameter == b->parameter;
}

static bool belongs_to(const Hazard *hazard, const Finding *finding)
{
    if (hazard->space != finding->space || (hazard->symbol && hazard->symbol != finding->variable))
        return false;
    FOR_EACH_VALUE (const Site, site, finding->sites)
        if (hazard_is_at(hazard, (Place){.file = site->span.file, .line = site->span.line}))
            return true;
    return false;
}

/* Racecheck does not say in which launch or at which element, so the simulator must. */
static Hazard *find_witness(const Studio *studio, const Recording *recording, GError **error)
{
    const Finding *finding = recording->finding;
    if (finding->witness->detector == DETECTOR_SIMULATOR)
        return hazard_copy(finding->witness);
    g_autoptr(Outcome) outcome =
        runner_run(studio->runner, recording->takes[0].sources,
                   &(RunRequest){.tool = TOOL_SIMULATOR}, studio->job, error);
    if (!outcome)
        return NULL;
    FOR_EACH (const Hazard, hazard, outcome->hazards)
        if (belongs_to(hazard, finding))
            return hazard_copy(hazard);
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                "the simulator did not see race %u, so there is no trace of it", finding->number);
    return NULL;
}

static Outcome *run_traced(const Studio *studio, const Sources *sources, const Hazard *witness,
                           ThreadOrder order, GError **error)
{
    const TraceRequest trace = {
        .launch = witness->launch,
        .space = witness->space,
        .symbol = witness->symbol,
        .parameter = witness->parameter,
        .follow = {witness->sides[0].by, witness->sides[1].by},
        .max_events = MOST_EVENTS,
    };
    const RunRequest request = {.tool = TOOL_SIMULATOR, .order = order, .trace = &trace};
    return runner_run(studio->runner, sources, &request, studio->job, error);
}

static bool record_race(Studio *studio, Recording *recording, GError **error)
{
    Take *take = &recording->takes[0];
    for (ThreadOrder order = 0; order < ORDER_RANDOM && !recording->clash.typical; order++) {
        g_autoptr(Outcome) outcome =
            run_traced(studio, take->sources, recording->witness, order, error);
        if (!outcome)
            return false;
        Clash clash = clash_find(&outcome->trace, recording->finding, recording->witness);
        if (!clash_is_better(clash, recording->clash))
            continue;
        g_clear_pointer(&take->outcome, outcome_free);
        take->outcome = g_steal_pointer(&outcome);
        recording->clash = clash;
        studio->order = order;
    }
    if (!take->outcome)
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                    "the threads of race %u do not meet within the %d events that a trace holds; "
                    "try a smaller input",
                    recording->finding->number, MOST_EVENTS);
    return take->outcome != NULL;
}

static bool is_barrier_of(const TraceEvent *event, Index3 block)
{
    return event->kind == TRACE_BARRIER && index3_equal(event->by.block, block);
}

/* How many barriers that side's block had passed when it took part in the clash. */
static unsigned barriers_before_clash(const Recording *recording, int side)
{
    const Trace *trace = &recording->takes[0].outcome->trace;
    unsigned own = recording->clash.first, count = 0;
    if (witness_side(recording->witness, trace_event(trace, own)->by) != side)
        own = recording->clash.second;
    for (unsigned i = 0; i < own; i++)
        count += is_barrier_of(trace_event(trace, i), recording->witness->sides[side].by.block);
    return count;
}

/* From the block's barrier number `count`, or the start if that is 0, through its next one. */
static Stretch find_stretch(const Trace *trace, Index3 block, unsigned count, const GArray *changes)
{
    Stretch stretch = {0, trace->events->len};
    unsigned passed = 0;
    for (unsigned i = 0; i < stretch.end; i++) {
        const TraceEvent *event = trace_event(trace, i);
        if (!is_barrier_of(event, block) || (changes && changes_add_line(changes, event->place)))
            continue;
        if (++passed <= count)
            stretch.begin = i;
        else
            stretch.end = i + 1;
    }
    /* A write-back may finish behind that barrier. */
    for (unsigned i = stretch.end; changes && i < trace->events->len; i++) {
        const TraceEvent *event = trace_event(trace, i);
        if (is_barrier_of(event, block))
            break;
        if (event->access == ACCESS_WRITE && index3_equal(event->by.block, block) &&
            changes_add_line(changes, event->place))
            stretch.end = i + 1;
    }
    return stretch;
}

static void add_take(Recording *recording, const GArray *changes)
{
    Take *take = &recording->takes[recording->take_count++];
    for (int side = 0; side < 2; side++)
        take->stretches[side] =
            find_stretch(&take->outcome->trace, recording->witness->sides[side].by.block,
                         barriers_before_clash(recording, side), changes);
}

static bool record_repair(const Studio *studio, Recording *recording, GError **error)
{
    Take *take = &recording->takes[1];
    take->sources = recording->plan->repaired;
    g_autoptr(GArray) changes =
        changes_between(recording->takes[0].sources, take->sources, false, error);
    if (!changes)
        return false;
    job_progress(studio->job, "recording the repaired kernel");
    take->outcome = run_traced(studio, take->sources, recording->witness, studio->order, error);
    if (take->outcome)
        add_take(recording, changes);
    return take->outcome != NULL;
}

static unsigned stride_of(const Race *race)
{
    const Type *type = race->variable != NULL ? race->variable->type : NULL;
    if (type == NULL || (type->kind != TYPE_ARRAY && race->variable->storage != STORAGE_BUFFER))
        return 0;
    return type->element != NULL ? type_innermost(type->element)->size : 0;
}

Recording *recording_make(Examiner *examiner, const Plan *plan, const Resolution *race, Job *job,
                          GError **error)
{
    if (race->finding->witness->reach & REACH_LAUNCHES) {
        unrace_fail(error, "a trace shows one launch, and race %u is not within one",
                    race->finding->number);
        return NULL;
    }
    g_autoptr(Recording) recording = g_atomic_rc_box_new0(Recording);
    recording->plan = plan_ref(plan);
    recording->finding = race->finding;
    recording->takes[0].sources = plan->before->sources;
    Studio studio = {.runner = examiner_runner(examiner, job, error), .job = job};
    if (!studio.runner)
        return NULL;
    job_progress(job, "recording race %u on the simulator", race->finding->number);
    recording->witness = find_witness(&studio, recording, error);
    if (!recording->witness || !record_race(&studio, recording, error))
        return NULL;
    recording->witness->last = race->finding->witness->last;
    add_take(recording, NULL);
    const Race *diagnosed = plan->before->races->pdata[race->finding->number - 1];
    recording->element = describe_element(diagnosed, recording->witness->offset);
    recording->stride = stride_of(diagnosed);
    recording->size =
        trace_event(&recording->takes[0].outcome->trace, recording->clash.second)->size;
    if (resolution_has_edits(race) && !record_repair(&studio, recording, error))
        return NULL;
    recording->moments = replay_moments(recording);
    return g_steal_pointer(&recording);
}

Recording *recording_ref(const Recording *recording)
{
    return g_atomic_rc_box_acquire((Recording *)recording);
}

static void recording_clear(Recording *recording)
{
    g_clear_pointer(&recording->moments, g_array_unref);
    g_clear_pointer(&recording->takes[0].outcome, outcome_free);
    g_clear_pointer(&recording->takes[1].outcome, outcome_free);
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

GPtrArray *take_hazards(const Take *take, const Hazard *witness)
{
    GPtrArray *hazards = g_ptr_array_new();
    FOR_EACH (Hazard, hazard, take->outcome->hazards)
        if (is_same_variable(hazard, witness))
            g_ptr_array_add(hazards, hazard);
    return hazards;
}
