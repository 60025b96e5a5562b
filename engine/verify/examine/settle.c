/* A sample clears nothing. Once unknown values have reached the host, the launches that it goes on
 * to make may not be the real ones, so only a proof for all inputs settles those. */
#include "engine/verify/examine/settle.h"

#include "engine/analysis/host/sequel.h"
#include "engine/analysis/proof/proof.h"
#include "engine/model/each.h"
#include "engine/report/sentences/examine.h"

enum {
    /* No machine gets through much more; so what can be run in time is never refused. */
    EFFORT_PER_SECOND = 100 * 1000 * 1000,
    MOST_SUSPECTS = 64,
    MOST_PROOFS = 64, /* of one kernel, that hold for one launch alone */
};

static bool is_chosen(const Settings *settings, const Launch *launch)
{
    return settings->kernels == NULL || settings->kernels[0] == NULL ||
           g_strv_contains((const char **)settings->kernels, launch->kernel);
}

static unsigned index_of(const Outcome *outcome, const Launch *launch)
{
    return launch - &g_array_index(outcome->launches, Launch, 0);
}

static bool is_astray(const Outcome *outcome, unsigned launch)
{
    return outcome->lost.path && launch >= outcome->lost.path_launch;
}

/* How the launch counts. */
static Settlement standing_of(const Outcome *outcome, const Launch *launch)
{
    const Settlement settlement = outcome_settlement(outcome, launch);
    if (is_astray(outcome, index_of(outcome, launch)) && settlement != SETTLED_FOR_ALL)
        return MIN(settlement, SETTLED_BY_SAMPLE);
    return settlement == SETTLED_BY_RUN || settlement == SETTLED_BY_FILTER ? launch->settlement
                                                                           : settlement;
}

static bool is_settled(const Outcome *outcome, const Launch *launch)
{
    return standing_of(outcome, launch) > SETTLED_BY_SAMPLE;
}

/* Proofs */

static void add_suspect(GArray *suspects, Suspect suspect)
{
    FOR_EACH_VALUE (const Suspect, known, suspects)
        if (memcmp(known, &suspect, sizeof suspect) == 0)
            return;
    if (suspects->len < MOST_SUSPECTS)
        g_array_append_val(suspects, suspect);
}

/* Returns how much of the kernel's share of proofs that has used. */
static unsigned prove(const Program *program, const Outcome *outcome, Launch *launch,
                      GArray *suspects)
{
    const Proof proof = proof_of_launch(program, launch);
    launch->obstacle = proof.kind == PROOF_SUSPECT ? SAY_SUSPECTS_UNCONFIRMED : proof.obstacle;
    if (proof.kind == PROOF_FOR_ALL) {
        launch->settlement = SETTLED_FOR_ALL;
        return 0;
    }
    if (proof.kind == PROOF_OF_LAUNCH && launch->settlement <= SETTLED_BY_SAMPLE)
        launch->settlement = SETTLED_BY_PROOF;
    for (int side = 0; side < 2 && proof.kind == PROOF_SUSPECT; side++)
        if (launch->settlement <= SETTLED_BY_SAMPLE)
            add_suspect(suspects, (Suspect){index_of(outcome, launch), proof.threads[side].block});
    return is_settled(outcome, launch) ? 1 : MOST_PROOFS;
}

static void prove_all(const Program *program, const GPtrArray *outcomes, const Outcome *outcome,
                      GArray *suspects)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL); /* by kernel */
    FOR_EACH (const Outcome, any, outcomes)
        FOR_EACH (const Hazard, hazard, any->hazards)
            if (!(hazard->reach & REACH_LAUNCHES) && !hazard->same_value)
                g_hash_table_insert(used, (char *)hazard->kernel, GUINT_TO_POINTER(MOST_PROOFS));
    FOR_EACH_VALUE (Launch, launch, outcome->launches) {
        const unsigned so_far = GPOINTER_TO_UINT(g_hash_table_lookup(used, launch->kernel));
        if (so_far < MOST_PROOFS && !is_settled(outcome, launch))
            g_hash_table_insert(
                used, (char *)launch->kernel,
                GUINT_TO_POINTER(so_far + prove(program, outcome, launch, suspects)));
    }
}

/* The two kinds of order give the host different values in place of unknown ones. */
static bool guesses_ones(const GArray *requests, unsigned index)
{
    const ThreadOrder order = g_array_index(requests, RunRequest, index).order;
    return order == ORDER_HIGHEST_FIRST || order == ORDER_RANDOM;
}

static bool shows_under(const GPtrArray *outcomes, const GArray *requests, bool ones,
                        const Hazard *hazard)
{
    for (unsigned index = 0; index < outcomes->len; index++)
        FOR_EACH (const Hazard, other, ((const Outcome *)outcomes->pdata[index])->hazards)
            if (guesses_ones(requests, index) == ones && other->kernel == hazard->kernel &&
                other->symbol == hazard->symbol && other->parameter == hazard->parameter)
                return true;
    return false;
}

void settle_outcomes(const Program *program, GPtrArray *outcomes, const GArray *requests,
                     GArray *suspects)
{
    for (unsigned index = 0; index < outcomes->len; index++) {
        const Outcome *outcome = outcomes->pdata[index];
        for (unsigned item = outcome->hazards->len; item-- > 0;) {
            const Hazard *hazard = outcome->hazards->pdata[item];
            if (is_astray(outcome, hazard->launch) &&
                !shows_under(outcomes, requests, !guesses_ones(requests, index), hazard))
                g_ptr_array_remove_index(outcome->hazards, item);
        }
    }
    FOR_EACH (const Outcome, outcome, outcomes)
        if (outcome->is_simulated && outcome->complete && outcome->lost.values)
            prove_all(program, outcomes, outcome, suspects);
}

void settle_add_witnesses(const Examination *version, GArray *suspects)
{
    FOR_EACH (const Outcome, outcome, version->outcomes)
        FOR_EACH (const Hazard, hazard, outcome->hazards)
            for (int side = 0; side < 2 && hazard->detector == DETECTOR_SIMULATOR; side++)
                if (hazard->sides[side].has_thread)
                    add_suspect(suspects, (Suspect){hazard->launch, hazard->sides[side].by.block});
}

const char *settle_spell_suspects(const GArray *suspects)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_VALUE (const Suspect, suspect, suspects)
        g_string_append_printf(text, "%c(%u,%u,%u,%u)", text->len > 0 ? ',' : '[', suspect->launch,
                               suspect->block.x, suspect->block.y, suspect->block.z);
    return text->len > 0 ? g_intern_string(g_string_append_c(text, ']')->str) : NULL;
}

/* Effort */

guint64 settle_effort(const Outcome *outcome)
{
    return outcome->lost.effort - (outcome->lost.order ? 0 : outcome->lost.free_effort);
}

guint64 settle_affordable(const Settings *settings)
{
    const guint64 seconds = settings->time_limit > 0 ? settings->time_limit : SETTINGS_TIME_LIMIT;
    return seconds * EFFORT_PER_SECOND;
}

/* Gaps */

static bool is_proved_for_all(const Outcome *outcome, const char *kernel)
{
    bool is_launched = false;
    FOR_EACH_VALUE (const Launch, launch, outcome->launches)
        is_launched |= launch->kernel == kernel && standing_of(outcome, launch) == SETTLED_FOR_ALL;
    return is_launched;
}

/* Of a run whose launches are all settled. A project's command may start other programs. */
static bool may_go_on(const Program *program, const Outcome *outcome, const Settings *settings)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    if ((settings->run_command != NULL && strpbrk(settings->run_command, "&|;\n") != NULL) ||
        host_sequel(program, outcome->lost.path_at, kernels) == SEQUEL_UNKNOWN)
        return true;
    FOR_EACH (const char, kernel, kernels)
        if (is_chosen(settings, &(Launch){.kernel = kernel}) && !is_proved_for_all(outcome, kernel))
            return true;
    FOR_EACH_VALUE (const Launch, launch, outcome->launches)
        if (is_astray(outcome, index_of(outcome, launch)) &&
            !g_ptr_array_find(kernels, launch->kernel, NULL))
            return true;
    return false;
}

static void add_astray(GString *gap, const Losses *lost)
{
    if (lost->path_at.file == NULL) {
        g_string_append(gap, SAY_PATH_LOST);
        return;
    }
    g_string_append_printf(gap, SAY_PATH_LOST_AT, sources_relative(lost->path_at.file),
                           lost->path_at.line);
}

static bool is_endless(const Outcome *outcome)
{
    FOR_EACH_VALUE (const Launch, launch, outcome->launches)
        if (launch->is_endless)
            return true;
    return false;
}

char *settle_gap(const Program *program, const Outcome *outcome, const Settings *settings)
{
    const Launch *first = NULL;
    FOR_EACH_VALUE (const Launch, launch, outcome->launches)
        if (first == NULL && outcome->is_simulated && is_chosen(settings, launch) &&
            !is_settled(outcome, launch))
            first = launch;
    g_autoptr(GString) gap = g_string_new(NULL);
    if (first != NULL && !is_astray(outcome, index_of(outcome, first)))
        g_string_printf(gap, first->is_endless ? SAY_LAUNCH_ENDLESS : SAY_LAUNCH_UNSETTLED,
                        first->kernel, index_of(outcome, first) + 1,
                        first->obstacle != NULL ? SAY_AND_NO_PROOF : "",
                        first->obstacle != NULL ? first->obstacle : "");
    else if (outcome->lost.order)
        g_string_append(gap, SAY_ORDER_LOST);
    else if (first != NULL || (outcome->lost.path && may_go_on(program, outcome, settings)))
        add_astray(gap, &outcome->lost);
    else
        return NULL;
    const guint64 effort = settle_effort(outcome);
    if (effort > settle_affordable(settings) && !is_endless(outcome))
        g_string_append_printf(gap, SAY_TRY_TIME_LIMIT_OF, 2 * (effort / EFFORT_PER_SECOND + 1));
    else
        g_string_append(gap, SAY_TRY_TIME_LIMIT);
    return g_string_free(g_steal_pointer(&gap), FALSE);
}

/* Tallies */

GArray *settle_tally(const Outcome *outcome, const Settings *settings)
{
    GArray *tallies = g_array_new(FALSE, TRUE, sizeof(KernelTally));
    FOR_EACH_VALUE (const Launch, launch, outcome->launches) {
        if (!is_chosen(settings, launch))
            continue;
        unsigned index = 0;
        while (index < tallies->len &&
               g_array_index(tallies, KernelTally, index).kernel != launch->kernel)
            index++;
        if (index == tallies->len)
            g_array_append_val(tallies, ((KernelTally){.kernel = launch->kernel}));
        g_array_index(tallies, KernelTally, index).launches[standing_of(outcome, launch)]++;
    }
    return tallies;
}

void settle_describe(GString *text, const Outcome *outcome, const GArray *tallies)
{
    static const char *const ways[SETTLEMENT_COUNT] = SAY_SETTLEMENTS;
    bool have_all_run = true;
    FOR_EACH_VALUE (const KernelTally, tally, tallies)
        for (Settlement way = 0; way < SETTLEMENT_COUNT; way++)
            have_all_run &= way == SETTLED_BY_RUN || tally->launches[way] == 0;
    for (unsigned index = 0; index < tallies->len && !have_all_run; index++) {
        const KernelTally *tally = &g_array_index(tallies, KernelTally, index);
        const char *between = ":";
        g_string_append_printf(text, SAY_LAUNCHES_OF, tally->kernel);
        for (Settlement way = 0; way < SETTLEMENT_COUNT; way++)
            if (tally->launches[way] > 0) {
                g_string_append_printf(text, "%s %u %s", between, tally->launches[way], ways[way]);
                between = ",";
            }
        g_string_append_c(text, '.');
    }
    if (outcome->lost.values)
        g_string_append(text, SAY_VALUES_LOST);
}
