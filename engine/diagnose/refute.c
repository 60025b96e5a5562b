/* The simulator must have run the whole program under every order, that kernel too, or the filter
 * must have settled its launches; with no race on the variable. Against the -G build that is too
 * little, as the GPU may have taken another path: the simulator must also have seen threads meet in
 * order on each of the lines. */
#include "engine/diagnose/refute.h"

#include "engine/diagnose/locate.h"
#include "engine/model/each.h"
#include "engine/model/outcome.h"

static bool is_simulated_whole(const GPtrArray *outcomes)
{
    bool is_simulated = false;
    FOR_EACH (const Outcome, outcome, outcomes) {
        if (outcome->is_simulated && !outcome_is_exact(outcome))
            return false;
        is_simulated |= outcome->is_simulated;
    }
    return is_simulated;
}

static bool simulator_launched(const GPtrArray *outcomes, const char *kernel)
{
    FOR_EACH (const Outcome, outcome, outcomes)
        FOR_EACH_VALUE (const Launch, launch, outcome->launches)
            if (outcome->is_simulated && launch->kernel == kernel)
                return true;
    return false;
}

/* Whether the filter has settled all the kernel's launches, to the program's end. */
static bool filter_settled(const GPtrArray *outcomes, const char *kernel)
{
    FOR_EACH (const Outcome, outcome, outcomes) {
        unsigned settled = 0, open = 0;
        FOR_EACH_VALUE (const Launch, launch, outcome->launches)
            if (launch->kernel == kernel)
                ++*(outcome_settlement(outcome, launch) > SETTLED_BY_SAMPLE ? &settled : &open);
        if (!outcome->is_simulated && outcome->complete && settled > 0 && open == 0)
            return true;
    }
    return false;
}

static bool simulator_saw(const GPtrArray *races, const Finding *finding)
{
    FOR_EACH (const Race, race, races)
        if ((race->finding->detectors & DETECTOR_SIMULATOR) != 0 &&
            race->finding->variable == finding->variable &&
            race->finding->kernel == finding->kernel)
            return true;
    return false;
}

static bool is_seen_in_order(const Program *program, const GPtrArray *outcomes,
                             const HazardSide *side)
{
    const Span line = locate_line(program, side);
    const SourceFile *file = sources_find(program->sources, line.file);
    FOR_EACH (const Outcome, outcome, outcomes)
        FOR_EACH_VALUE (const Place, place, outcome->ordered)
            if (file != NULL && place->file == file->path &&
                span_equal(source_file_line(file, place->line), line))
                return true;
    return false;
}

bool refute_race(const Program *program, const GPtrArray *outcomes, const GPtrArray *races,
                 const Race *race)
{
    const unsigned detectors = race->finding->detectors;
    const char *kernel = race->finding->kernel;
    if ((detectors & ~(DETECTOR_RACECHECK | DETECTOR_RACECHECK_OPTIMISED)) != 0 ||
        !((is_simulated_whole(outcomes) && simulator_launched(outcomes, kernel)) ||
          filter_settled(outcomes, kernel)) ||
        simulator_saw(races, race->finding))
        return false;
    FOR_EACH_VALUE (const Collision, collision, race->collisions)
        if (collision->hazard->detector == DETECTOR_RACECHECK &&
            !(is_seen_in_order(program, outcomes, &collision->hazard->sides[0]) &&
              is_seen_in_order(program, outcomes, &collision->hazard->sides[1])))
            return false;
    return race->collisions->len > 0 || detectors == DETECTOR_RACECHECK_OPTIMISED;
}
