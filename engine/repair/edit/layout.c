/* Text only: nothing here knows the tree. Files are bytes in any encoding. */
#include "engine/repair/edit/layout.h"

#include <string.h>

#include "engine/model/files.h"
#include "engine/model/scan.h"

unsigned layout_line_start(const SourceFile *file, unsigned offset)
{
    while (offset > 0 && file->text[offset - 1] != '\n')
        offset--;
    return offset;
}

const char *layout_indent(const SourceFile *file, unsigned offset)
{
    const char *line = file->text + layout_line_start(file, offset);
    g_autofree char *indent = g_strndup(line, strspn(line, " \t"));
    return g_intern_string(indent);
}

bool layout_starts_line(const SourceFile *file, unsigned offset)
{
    const unsigned start = layout_line_start(file, offset);
    return start + strspn(file->text + start, " \t") >= offset;
}

unsigned layout_next_line(const SourceFile *file, unsigned offset)
{
    const char *end = file->text + offset;
    for (const char *previous = NULL; end != previous;) {
        previous = end;
        end = scan_comment(end + strspn(end, " \t\r"));
    }
    return *end == '\n' ? end + 1 - file->text : 0;
}

unsigned layout_next_code(const SourceFile *file, unsigned offset)
{
    return scan_blanks(file->text + offset) - file->text;
}

unsigned layout_code_end(const SourceFile *file, unsigned start, unsigned end)
{
    unsigned code_end = start;
    for (unsigned at; (at = layout_next_code(file, code_end)) < end;)
        code_end = scan_token(file->text + at) - file->text;
    return code_end;
}

unsigned layout_find_word(const SourceFile *file, unsigned offset, const char *word)
{
    const char *at = scan_blanks(file->text + offset);
    while (*at != '\0' && !scan_is_word(at, word))
        at = scan_blanks(scan_token(at));
    return *at != '\0' ? (unsigned)(at - file->text) : file->length;
}

/* The start of the line on which a comment starts that fills the line before `line`; or `line`. */
static unsigned comment_above(const SourceFile *file, unsigned line)
{
    const unsigned above = layout_line_start(file, line - 1);
    const char *code = file->text + above + strspn(file->text + above, " \t");
    if (g_str_has_prefix(code, "//"))
        return above;
    const char *open = g_strrstr_len(file->text, line, "/*");
    if (open == NULL || scan_comment(open) <= code ||
        !layout_starts_line(file, open - file->text) ||
        layout_next_line(file, open - file->text) != line)
        return line;
    return layout_line_start(file, open - file->text);
}

unsigned layout_lead(const SourceFile *file, unsigned offset)
{
    unsigned line = layout_line_start(file, offset);
    while (line > 0 && comment_above(file, line) < line)
        line = comment_above(file, line);
    return line;
}

/* The name of the directive whose '#' is at `hash`. */
static const char *directive_name(const char *hash)
{
    return hash + 1 + strspn(hash + 1, " \t");
}

bool layout_same_conditional(const SourceFile *file, unsigned start, unsigned end)
{
    unsigned depth = 0;
    for (unsigned at = start; (at = layout_next_code(file, at)) < end;) {
        if (file->text[at] != '#') {
            at = scan_token(file->text + at) - file->text;
            continue;
        }
        const char *name = directive_name(file->text + at);
        const bool closes = scan_is_word(name, "endif");
        if (depth == 0 && (closes || g_str_has_prefix(name, "el")))
            return false;
        depth = depth + g_str_has_prefix(name, "if") - closes;
        at = scan_line(scan_directive(name)) - file->text;
    }
    return depth == 0;
}

unsigned layout_preamble_end(const SourceFile *file)
{
    const unsigned start = file_mark_length(file->text, file->length);
    unsigned at = layout_next_code(file, start), depth = 0;
    unsigned end = file->text[at] == '#' ? layout_line_start(file, at) : layout_lead(file, at);
    bool includes = false;
    while (file->text[at] == '#') {
        const char *name = directive_name(file->text + at);
        depth += g_str_has_prefix(name, "if");
        depth -= depth > 0 && scan_is_word(name, "endif");
        includes |= scan_is_word(name, "include") || scan_is_word(name, "pragma once");
        const unsigned next = scan_line(scan_directive(name)) - file->text;
        if (depth == 0 && includes) {
            end = next;
            includes = false;
        }
        at = layout_next_code(file, next);
    }
    return MAX(end, start);
}
