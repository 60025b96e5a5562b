#include "engine/verify/search/steadiness.h"

#include "engine/model/each.h"
#include "engine/verify/compare/difference.h"

/* The variables, and the allocations that the kernel was the last to be given; all, if it has none.
 */
static GArray *buffers_of(const Outcome *outcome, const char *kernel)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(Buffer));
    bool has_allocation = false;
    FOR_EACH_VALUE (const Buffer, buffer, outcome->buffers)
        has_allocation |= buffer->symbol == NULL && buffer->kernel == kernel;
    FOR_EACH_VALUE (const Buffer, buffer, outcome->buffers)
        if (!has_allocation || buffer->symbol != NULL || buffer->kernel == kernel)
            g_array_append_val(own, *buffer);
    return own;
}

char *steadiness_objection(Examiner *examiner, const Step *step, const Examination *after, Job *job)
{
    static const RunRequest requests[] = {
        {TOOL_SIMULATOR, ORDER_LOWEST_FIRST, .buffers = true},
        {TOOL_SIMULATOR, ORDER_HIGHEST_FIRST, .buffers = true},
        {TOOL_SIMULATOR, ORDER_RANDOM, .seed = 1, .buffers = true},
    };
    const char *variable = step->target->variable;
    Runner *runner = examiner_runner(examiner, job, NULL);
    g_autoptr(GPtrArray) outcomes =
        runner_uses_simulator(runner)
            ? runner_run_all(runner, after->sources, requests, G_N_ELEMENTS(requests), job, NULL)
            : NULL;
    g_autofree char *difference = NULL;
    bool is_compared = outcomes != NULL;
    for (unsigned i = 1; is_compared && difference == NULL && i < outcomes->len; i++) {
        const Outcome *first = outcomes->pdata[0], *other = outcomes->pdata[i];
        g_autoptr(GArray) was = buffers_of(first, step->target->kernel),
                          is = buffers_of(other, step->target->kernel);
        is_compared = first->complete && other->complete;
        difference = difference_in_buffers(after->program, was, is);
    }
    if (is_compared && difference == NULL)
        return NULL;
    g_autofree char *finding =
        is_compared ? g_strdup_printf("With it, the results depend on the order of the threads "
                                      "(%s), so the updates of `%s` do not commute.",
                                      difference, variable)
                    : g_strdup_printf("Nothing shows that the updates of `%s` commute, as the "
                                      "simulator could not compare thread orders.",
                                      variable);
    return g_strdup_printf("%s If any order will do, confirm %s.", finding, variable);
}
