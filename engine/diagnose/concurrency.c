/* Host code has no tree, so a buffer's name is read off the line that allocates it. */
#include "engine/diagnose/concurrency.h"

#include <string.h>

#include "engine/model/scan.h"

static const struct {
    const char *reason, *remedy;
} CAUSES[CONCURRENCY_COUNT] = {
    [CONCURRENCY_STREAMS] =
        {"The two are in different streams, or one was launched by the other, so no edit inside a "
         "kernel orders their uses of VAR.",
         "Use one stream, an event or a synchronisation on the host, or a tail launch."},
    [CONCURRENCY_HOST] = {"A launch or an asynchronous copy returns at once, so the device may be "
                          "using VAR while the host does.",
                          "Wait for the device first, with cudaStreamSynchronize(), "
                          "cudaEventSynchronize() or cudaDeviceSynchronize()."},
    [CONCURRENCY_HOST_THREADS] =
        {"Two threads of the host use VAR, and neither waits for the other. Whichever came first "
         "in this run, they may overlap in the next.",
         "Give each thread its own, or order them with a join, a mutex or a condition variable, "
         "and a wait for the device."},
    [CONCURRENCY_PAGEABLE_COPY] =
        {"A copy from pageable memory may return before its data have landed in VAR, and only its "
         "own stream and the blocking ones wait for them.",
         "Copy with cudaMemcpyAsync() in the stream that uses the data, or call "
         "cudaDeviceSynchronize() after the copy."},
    [CONCURRENCY_POOL] =
        {"Memory from the stream-ordered pool belongs to VAR only from its allocation to its "
         "release, in "
         "the order of their streams. Outside that it may be another buffer's.",
         "Allocate and free it in the stream that uses it, or order the streams with events."},
    [CONCURRENCY_GRAPH] = {"The two are nodes of a graph, and no path of edges leads from one to "
                           "the other, so nothing orders their uses of VAR.",
                           "Add the edge. In a capture, record the event after the first of them, "
                           "and wait for it before the second."},
    [CONCURRENCY_EARLY_START] =
        {"A programmatic dependent launch may start before the launch ahead of it has ended, or "
         "before what that wrote to VAR can be seen.",
         "Call cudaGridDependencySynchronize() before the access."},
};

const char *concurrency_reason(Concurrency concurrency)
{
    return CAUSES[concurrency].reason;
}

const char *concurrency_remedy(Concurrency concurrency)
{
    return CAUSES[concurrency].remedy;
}

static const char *outermost_function(const HazardSide *side)
{
    const char *function = g_array_index(side->stack, Place, side->stack->len - 1).function;
    return function != NULL ? function : "";
}

char *concurrency_actor(const HazardSide *side)
{
    const char *function = outermost_function(side);
    if (g_str_equal(function, HAZARD_HOST))
        return g_strdup("the host");
    return *function != '\0' ? g_strconcat("a call of ", function, NULL) : g_strdup("a launch");
}

const char *concurrency_verb(const HazardSide *side)
{
    const char *function = outermost_function(side);
    if (g_str_has_prefix(function, "cudaFree"))
        return "frees";
    return g_str_has_prefix(function, "cudaMalloc") ? "allocates" : NULL;
}

/* The text of a place's line, or NULL. A project's host code may be in files that were not named.
 */
static char *line_at(const Program *program, Place place)
{
    const SourceFile *file = place.file != NULL ? sources_find(program->sources, place.file) : NULL;
    if (file != NULL)
        return sources_span_text(program->sources, source_file_line(file, place.line));
    g_autofree char *text = NULL;
    if (place.file == NULL || !g_file_get_contents(place.file, &text, NULL, NULL))
        return NULL;
    const char *start = text;
    for (unsigned line = 1; line < place.line; line++)
        start = scan_line(start);
    return g_strndup(start, scan_line(start) - start);
}

/* The last word of the first argument outside subscripts: `staging` in "(void **)&job.staging[i]".
 */
static const char *allocated_name(const char *line, const char *function)
{
    const char *call = function != NULL ? strstr(line, function) : NULL;
    if (call == NULL)
        call = strstr(line, "cudaHostAlloc");
    const char *at = call != NULL ? strchr(call, '(') : NULL;
    if (at == NULL)
        return NULL;
    g_autofree char *name = NULL;
    for (const char *end = scan_until(++at, ","), *next; at < end; at = next) {
        next = *at == '[' ? scan_item(at) : scan_token(at);
        if ((g_ascii_isalpha(*at) || *at == '_') && (at[-1] != '.' || *scan_blanks(next) != '(')) {
            g_free(name);
            name = g_strndup(at, next - at);
        }
    }
    return g_intern_string(name);
}

static bool host_mentions(const Program *program, const Hazard *hazard, const char *name)
{
    for (int side = 0; side < 2; side++) {
        const GArray *stack = hazard->sides[side].stack;
        const char *function = outermost_function(&hazard->sides[side]);
        if (!g_str_equal(function, HAZARD_HOST) && !g_str_has_prefix(function, "cuda"))
            continue;
        g_autofree char *line = line_at(program, g_array_index(stack, Place, 0));
        for (const char *at = line; at != NULL && *at != '\0'; at = scan_token(at))
            if (scan_is_word(at, name))
                return true;
    }
    return false;
}

const char *concurrency_variable(const Program *program, const Hazard *hazard,
                                 const char *parameter)
{
    g_autofree char *line = line_at(program, hazard->allocation);
    const char *allocated = line != NULL ? allocated_name(line, hazard->allocation.function) : NULL;
    if (parameter == NULL || allocated == NULL)
        return parameter != NULL ? parameter : allocated;
    return host_mentions(program, hazard, allocated) && !host_mentions(program, hazard, parameter)
               ? allocated
               : parameter;
}
