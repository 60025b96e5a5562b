/* A scan over tokens that leaves out comments, layout, the support code that repairs insert, and
 * the bodies of functions that are __global__, or __device__ and not __host__. It needs no parser,
 * so a build never waits for one. */
#include "engine/run/build/host_code.h"

#include <string.h>

#include "engine/model/scan.h"

typedef struct {
    const char *at;
    GString *kept;
    /* The declaration being read. */
    int parentheses;
    bool on_device, on_host, has_parameters;
    bool is_lambda; /* or an array; a lambda's body decides what it captures */
} Scan;

/* Moves past blanks, comments and support code. */
static void skip_idle(Scan *scan)
{
    for (;;) {
        scan->at = scan_blanks(scan->at);
        const char *end = g_str_has_prefix(scan->at, "#ifndef UNRACE_")
                              ? strstr(scan->at, "#endif // UNRACE_")
                              : NULL;
        if (end == NULL)
            return;
        scan->at = scan_directive(end);
    }
}

/* Returns the start of the next token, and moves to its end. A directive is one token. */
static const char *next_token(Scan *scan)
{
    skip_idle(scan);
    const char *token = scan->at;
    scan->at = *token == '#' ? scan_directive(token) : scan_token(token);
    return token;
}

static bool token_is(const Scan *scan, const char *token, const char *text)
{
    return (gsize)(scan->at - token) == strlen(text) && g_str_has_prefix(token, text);
}

/* A typed requirement brings <cassert> with it. */
static void keep(Scan *scan, const char *token)
{
    if (g_str_has_prefix(token, "#include <cassert>") || g_str_has_prefix(token, "#pragma unroll"))
        return;
    g_string_append_len(scan->kept, token, scan->at - token);
    g_string_append_c(scan->kept, ' ');
}

/* Under #if, or with a brace in a macro, the body may seem to go on through host code, and other
 * directives reach beyond it. Such a body is kept. */
static void skip_body(Scan *scan)
{
    const char *start = scan->at;
    bool is_plain = true;
    int depth = 1;
    while (depth > 0 && *scan->at != '\0') {
        const char *token = next_token(scan);
        depth += (*token == '{') - (*token == '}');
        is_plain &= *token != '#' || g_str_has_prefix(token, "#pragma unroll");
    }
    if (depth > 0 || !is_plain)
        g_string_append_len(scan->kept, start, scan->at - start);
}

static void take(Scan *scan, const char *token)
{
    keep(scan, token);
    scan->parentheses += (*token == '(') - (*token == ')');
    scan->on_device |= token_is(scan, token, "__global__") || token_is(scan, token, "__device__");
    scan->on_host |= token_is(scan, token, "__host__") || token_is(scan, token, "constexpr");
    scan->has_parameters |= *token == ')';
    scan->is_lambda |= *token == '[' && scan->parentheses == 0;
    if (*token == '{' && scan->parentheses == 0 && scan->on_device && !scan->on_host &&
        scan->has_parameters && !scan->is_lambda)
        skip_body(scan);
    if (*token == '{' || *token == '}' || *token == ';')
        *scan = (Scan){.at = scan->at, .kept = scan->kept, .parentheses = scan->parentheses};
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(const SourceFile *const *)a)->path, (*(const SourceFile *const *)b)->path);
}

char *host_code_digest(const Sources *files)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (unsigned index = 0; index < sources_count(files); index++)
        g_ptr_array_add(sorted, (SourceFile *)sources_file(files, index));
    g_ptr_array_sort(sorted, compare_paths);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (unsigned index = 0; index < sorted->len; index++) {
        const SourceFile *file = sorted->pdata[index];
        Scan scan = {.at = file->text, .kept = kept};
        g_string_append_printf(kept, "\n%s\n", file->path);
        if (scan_may_mislead(file->text))
            g_string_append(kept, file->text);
        for (const char *token; *(token = next_token(&scan)) != '\0';)
            take(&scan, token);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, kept->str, (gssize)kept->len);
}
