#include "engine/verify/search/readings.h"

#include "engine/model/each.h"
#include "engine/report/sentences/search.h"
#include "engine/verify/compare/difference.h"

enum {
    ROWS = 4
};

struct Readings {
    GPtrArray *headings, *versions;
};

Readings *readings_new(void)
{
    Readings *readings = g_new(Readings, 1);
    *readings = (Readings){g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)examination_unref)};
    return readings;
}

void readings_free(Readings *readings)
{
    g_ptr_array_unref(readings->headings);
    g_ptr_array_unref(readings->versions);
    g_free(readings);
}

void readings_add(Readings *readings, const char *heading, const Examination *version)
{
    if (examination_simulation(version, ORDER_LOWEST_FIRST) == NULL ||
        examination_lacks_values(version))
        return;
    g_ptr_array_add(readings->headings, g_strdup(heading));
    g_ptr_array_add(readings->versions, examination_ref(version));
}

/* With its headings as the first row; NULL if they all agree. `racy` may be NULL. */
static GPtrArray *table_of(const Readings *readings, const char *heading, const Outcome *racy)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GStrvBuilder) headings = g_strv_builder_new();
    g_strv_builder_add(headings, SAY_READINGS);
    FOR_EACH (const char, own, readings->headings)
        g_strv_builder_add(headings, own);
    FOR_EACH (const Examination, version, readings->versions)
        g_ptr_array_add(runs, examination_simulation(version, ORDER_LOWEST_FIRST)->buffers);
    if (racy != NULL) {
        g_strv_builder_add(headings, heading);
        g_ptr_array_add(runs, racy->buffers);
    }
    const Examination *first = readings->versions->pdata[0];
    g_autoptr(GPtrArray) rows = difference_table(first->program, runs, ROWS);
    if (rows->len == 0)
        return NULL;
    g_ptr_array_insert(rows, 0, g_strv_builder_end(headings));
    return g_steal_pointer(&rows);
}

void readings_tabulate(const Readings *readings, Examiner *examiner, const Step *step, Job *job)
{
    static const struct {
        ThreadOrder order;
        const char *heading;
    } ways[] = {{ORDER_LOWEST_FIRST, SAY_READING_IN_TURN},
                {ORDER_ROUND_ROBIN, SAY_READING_AS_IT_RUNS}};
    GPtrArray **table = &step->target->readings;
    g_clear_pointer(table, g_ptr_array_unref);
    if (readings->versions->len > 1)
        *table = table_of(readings, NULL, NULL);
    for (gsize i = 0; readings->versions->len == 1 && *table == NULL && i < G_N_ELEMENTS(ways);
         i++) {
        RunRequest request = examination_request(readings->versions->pdata[0], ways[i].order);
        request.buffers = true;
        g_autoptr(Outcome) racy = runner_run(examiner_runner(examiner, job, NULL),
                                             step->version->sources, &request, job, NULL);
        if (racy != NULL && outcome_is_exact(racy))
            *table = table_of(readings, ways[i].heading, racy);
    }
}
