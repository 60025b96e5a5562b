#include "engine/diagnose/allow.h"

#include <string.h>

#include "engine/model/each.h"

static unsigned line_start(const char *text, unsigned offset)
{
    while (offset > 0 && text[offset - 1] != '\n')
        offset--;
    return offset;
}

static bool starts_comment(const char *line)
{
    line += strspn(line, " \t");
    return line[0] == '/' && (line[1] == '/' || line[1] == '*');
}

/* The span's whole lines, and the comment lines that lead them. */
static char *surroundings(const Program *program, Span span)
{
    const SourceFile *file = sources_find(program->sources, span.file);
    if (file == NULL)
        return g_strdup("");
    span.start = line_start(file->text, span.start);
    while (span.start > 0 && starts_comment(file->text + line_start(file->text, span.start - 1)))
        span.start = line_start(file->text, span.start - 1);
    span.end = strchrnul(file->text + span.end, '\n') - file->text;
    return sources_span_text(program->sources, span);
}

char *allow_reason(const Program *program, const Race *race)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Span));
    FOR_EACH_VALUE (const Site, site, race->finding->sites)
        g_array_append_val(places, site->span);
    FOR_EACH (const Access, access, race->accesses)
        g_array_append_val(places, node_frame(access->node)->span);
    g_array_append_val(places, race->finding->declaration);
    if (race->kernel != NULL)
        g_array_append_val(places, race->kernel->span);
    g_autofree char *name = g_regex_escape_string(race->finding->variable, -1);
    g_autofree char *pattern = g_strdup_printf(
        "/[/*][ \t]*unrace:[ \t]*allow[ \t]+%s(?![\\w.])[ \t:,-]*(.*?)[ \t]*(\\*/|\r|$)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    FOR_EACH_VALUE (const Span, place, places) {
        g_autofree char *text = surroundings(program, *place);
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, text, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}
