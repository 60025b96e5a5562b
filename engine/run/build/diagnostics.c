/* A diagnostic starts at the left margin, and its source line and notes follow it. */
#include "engine/run/build/diagnostics.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "engine/model/sources.h"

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

/* Further errors at the same place belong to the first. */
static void quote_error(GString *quoted, char **lines, const char *here)
{
    const char *colon = strstr(*lines, ": ");
    g_autofree char *place =
        g_strndup(*lines, colon != NULL ? colon + 1 - *lines : MOST_LINE_BYTES);
    for (unsigned count = 0; count < MOST_LINES && *lines != NULL; count++, lines++) {
        const bool is_there =
            g_str_has_prefix(*lines, place) && kind_of(*lines) == FAILURE_COMPILING;
        if (!is_there && **lines != '\0' && !g_ascii_isspace(**lines) &&
            strstr(*lines, ": note") == NULL)
            break;
        quote(quoted, *lines, here);
    }
    unsigned more = 0;
    for (; *lines != NULL; lines++)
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

Place diagnostics_place(const char *message)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "\n(.+?)(?|\\((\\d+)\\)|:(\\d+)(?::\\d+)?): (?:\\w+ )*error", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, message, 0, &match))
        return (Place){0};
    g_autofree char *path = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return (Place){0};
    return (Place){.file = sources_path(path), .line = strtoul(line, NULL, 10)};
}
