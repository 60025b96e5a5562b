/* A diagnostic starts at the left margin, and its source line and notes follow it. */
#include "engine/run/diagnostics.h"

#include <glib.h>
#include <string.h>

enum {
    MOST_LINES = 20,
    MOST_LINE_BYTES = 1000,
};

/* As nvcc's front end, gcc, ptxas, nvcc itself and CMake write them. */
#define PLACE "(?:\\(\\d+\\)|:\\d+|^<command-line>|^cc1\\w*|^[\\w+.-]+)"
#define COMPILER_ERROR                                                                             \
    "^(?=\\S)(?:(?!.*: (?:warning|note|remark)\\b).*?" PLACE                                       \
    ": (?:\\w+ )*error\\b|(?:ptxas|nvcc|fatbinary)\\b.*\\b(?:error|fatal) *:|CMake Error|"         \
    "Command-line error)"
#define LINKER_ERROR                                                                               \
    "^(?=\\S)(?:.*(?:undefined reference to|undefined symbol:|multiple definition of|"             \
    "cannot find -l)|nvlink (?:error|fatal))"
#define SUMMING_UP "ld returned|^\\d+ (?:\\w+ )?errors? detected|^compilation terminated"

static bool is_like(const char *pattern, const char *line)
{
    const bool may_be = strstr(line, "rror") != NULL || strstr(line, "fatal") != NULL ||
                        strstr(line, "defin") != NULL || strstr(line, "cannot find") != NULL;
    return may_be && g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

static FailureKind kind_of(const char *line)
{
    if (is_like(LINKER_ERROR, line))
        return FAILURE_LINKING;
    return is_like(COMPILER_ERROR, line) && !is_like(SUMMING_UP, line) ? FAILURE_COMPILING
                                                                       : FAILURE_OTHER;
}

static void quote(GString *quoted, const char *line, const char *here)
{
    const gsize length = strlen(here);
    if (strncmp(line, here, length) == 0 && line[length] == '/')
        line += length + 1;
    if (*line != '\0')
        g_string_append_printf(quoted, "\n%.*s%s", MOST_LINE_BYTES, line,
                               strlen(line) > MOST_LINE_BYTES ? "..." : "");
}

static void quote_error(GString *quoted, char **lines, const char *here)
{
    unsigned more = 0;
    quote(quoted, *lines, here);
    for (unsigned count = 1; count < MOST_LINES && lines[count] != NULL; count++) {
        if (!g_ascii_isspace(*lines[count]) && strstr(lines[count], ": note") == NULL)
            break;
        quote(quoted, lines[count], here);
    }
    while (*++lines != NULL)
        more += kind_of(*lines) == FAILURE_COMPILING;
    if (more > 0)
        g_string_append_printf(quoted, "\n(and %u more error%s)", more, more > 1 ? "s" : "");
}

/* Each missing name is a cause of its own. */
static void quote_linker(GString *quoted, char **lines, const char *here)
{
    for (unsigned count = 0; count < MOST_LINES && *lines != NULL; lines++) {
        if (kind_of(*lines) == FAILURE_LINKING && strstr(quoted->str, *lines) == NULL) {
            quote(quoted, *lines, here);
            count++;
        }
    }
}

Failure diagnostics_first_error(const char *log, const char *here)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    char **line = lines;
    while (*line != NULL && kind_of(*line) == FAILURE_OTHER)
        line++;
    const FailureKind kind = *line != NULL ? kind_of(*line) : FAILURE_OTHER;
    GString *quoted = g_string_new(NULL);
    if (kind == FAILURE_COMPILING)
        quote_error(quoted, line, here);
    else if (kind == FAILURE_LINKING)
        quote_linker(quoted, line, here);
    else
        for (line -= MIN(line - lines, MOST_LINES); *line != NULL; line++)
            quote(quoted, *line, here);
    return (Failure){kind, g_string_free(quoted, FALSE)};
}
