/* Text only: nothing here knows the tree. The style is taken by a vote among the file's lines, so
 * that one odd line does not decide. Files are bytes in any encoding. */
#include "engine/repair/layout.h"

#include <string.h>

enum {
    WIDEST_UNIT = 8
};

static const char BOM[] = "\xEF\xBB\xBF";

static const char *line_after(const char *text)
{
    const char *end = strchrnul(text, '\n');
    return *end != '\0' ? end + 1 : end;
}

static bool starts_with_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && !g_ascii_isalnum(text[length]) &&
           text[length] != '_';
}

static bool is_control(const char *code)
{
    static const char *const WORDS[] = {"if", "else", "for", "while", "do", "switch", "} else"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (starts_with_word(code, WORDS[i]))
            return true;
    return false;
}

Style layout_style(const SourceFile *file)
{
    unsigned votes[WIDEST_UNIT + 1] = {0}; /* by the number of spaces; 0 is a tab */
    int crlf = 0, alone = 0;
    bool after_control = false, after_brace = false;
    size_t outer = 0;
    for (const char *line = file->text; *line != '\0'; line = line_after(line)) {
        const size_t indent = strspn(line, " \t"), length = strcspn(line, "\r\n");
        crlf += line[length] == '\r' ? 1 : -1;
        if (indent == length || line[indent] == '#')
            continue;
        if (after_brace && indent > outer && indent - outer <= WIDEST_UNIT)
            votes[line[indent - 1] == '\t' ? 0 : indent - outer]++;
        alone += after_control && line[indent] == '{';
        after_brace = line[length - 1] == '{';
        after_control = is_control(line + indent) && !after_brace;
        alone -= is_control(line + indent) && after_brace;
        outer = indent;
    }
    unsigned width = 4;
    for (unsigned i = 0; i <= WIDEST_UNIT; i++)
        width = votes[i] > votes[width] ? i : width;
    g_autofree char *unit = width == 0 ? g_strdup("\t") : g_strnfill(width, ' ');
    return (Style){crlf > 0 ? "\r\n" : "\n", g_intern_string(unit), alone > 0};
}

Style layout_style_at(const SourceFile *file, unsigned offset)
{
    Style style = layout_style(file);
    const char first = *layout_indent(file, offset);
    if (first != '\0' && first != *style.unit)
        style.unit = first == '\t' ? "\t" : "    ";
    return style;
}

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

/* The end of a line that backslashes may continue, before its '\n'. */
static const char *logical_line_end(const char *text)
{
    const char *end = strchrnul(text, '\n');
    const char *last = end > text && end[-1] == '\r' ? end - 1 : end;
    return *end != '\0' && last > text && last[-1] == '\\' ? logical_line_end(end + 1) : end;
}

/* `text` itself if no comment starts there. */
static const char *skip_comment(const char *text)
{
    if (text[0] == '/' && text[1] == '/')
        return logical_line_end(text);
    const char *close = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return close != NULL ? close + 2 : text;
}

static const char *skip_blank(const char *text, const char *spaces)
{
    for (const char *previous = NULL; text != previous;) {
        previous = text;
        text = skip_comment(text + strspn(text, spaces));
    }
    return text;
}

/* Past one character of code, or a whole string or character literal. */
static const char *skip_code(const char *text)
{
    if (*text != '"' && *text != '\'')
        return text + 1;
    const char *end = text + 1;
    while (*end != *text && *end != '\n' && *end != '\0')
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    return *end == *text ? end + 1 : text + 1;
}

unsigned layout_next_line(const SourceFile *file, unsigned offset)
{
    const char *end = skip_blank(file->text + offset, " \t\r");
    return *end == '\n' ? end + 1 - file->text : 0;
}

unsigned layout_next_code(const SourceFile *file, unsigned offset)
{
    return skip_blank(file->text + offset, " \t\r\n\f") - file->text;
}

unsigned layout_code_end(const SourceFile *file, unsigned start, unsigned end)
{
    unsigned code_end = start;
    for (unsigned at; (at = layout_next_code(file, code_end)) < end;)
        code_end = skip_code(file->text + at) - file->text;
    return code_end;
}

unsigned layout_find_word(const SourceFile *file, unsigned offset, const char *word)
{
    unsigned at = layout_next_code(file, offset);
    while (at < file->length && !starts_with_word(file->text + at, word)) {
        const unsigned length =
            strspn(file->text + at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        at = layout_next_code(file, length > 0 ? at + length : layout_code_end(file, at, at + 1));
    }
    return MIN(at, file->length);
}

/* The start of the line on which a comment starts that fills the line before `line`; or `line`. */
static unsigned comment_above(const SourceFile *file, unsigned line)
{
    const unsigned above = layout_line_start(file, line - 1);
    const char *code = file->text + above + strspn(file->text + above, " \t");
    if (g_str_has_prefix(code, "//"))
        return above;
    const char *open = g_strrstr_len(file->text, line, "/*");
    if (open == NULL || skip_comment(open) <= code ||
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

/* The start of the line after a directive, whose comments may span lines. */
static const char *skip_directive(const char *text)
{
    while (text < logical_line_end(text))
        text = skip_comment(text) > text ? skip_comment(text) : skip_code(text);
    return line_after(text);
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
            at = skip_code(file->text + at) - file->text;
            continue;
        }
        const char *name = directive_name(file->text + at);
        const bool closes = starts_with_word(name, "endif");
        if (depth == 0 && (closes || g_str_has_prefix(name, "el")))
            return false;
        depth = depth + g_str_has_prefix(name, "if") - closes;
        at = skip_directive(name) - file->text;
    }
    return depth == 0;
}

unsigned layout_preamble_end(const SourceFile *file)
{
    const unsigned start = g_str_has_prefix(file->text, BOM) ? strlen(BOM) : 0;
    unsigned at = layout_next_code(file, start), depth = 0;
    unsigned end = file->text[at] == '#' ? layout_line_start(file, at) : layout_lead(file, at);
    bool includes = false;
    while (file->text[at] == '#') {
        const char *name = directive_name(file->text + at);
        depth += g_str_has_prefix(name, "if");
        depth -= depth > 0 && starts_with_word(name, "endif");
        includes |= starts_with_word(name, "include") || starts_with_word(name, "pragma once");
        const unsigned next = skip_directive(name) - file->text;
        if (depth == 0 && includes) {
            end = next;
            includes = false;
        }
        at = layout_next_code(file, next);
    }
    return MAX(end, start);
}

static void append_line(GString *text, const Style *style, const char *indent, unsigned depth,
                        const char *code)
{
    if (*code != '\0' && *code != '#') {
        g_string_append(text, indent);
        for (unsigned i = 0; i < depth; i++)
            g_string_append(text, style->unit);
    }
    g_string_append_printf(text, "%s%s", code, style->line_end);
}

static GStrv split_lines(const char *lines)
{
    g_autofree char *whole = g_strndup(lines, strlen(lines) - g_str_has_suffix(lines, "\n"));
    GStrv split = g_strsplit(whole, "\n", -1);
    for (char **line = split; *line != NULL; line++)
        g_strchomp(*line);
    return split;
}

char *layout_lines(const Style *style, const char *indent, const char *lines)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) split = split_lines(lines);
    for (char **line = split; *line != NULL; line++) {
        const unsigned depth = strspn(*line, "\t");
        char *code = *line + depth;
        const bool reshape = style->brace_alone && is_control(code);
        if (reshape && *code == '}') {
            append_line(text, style, indent, depth, "}");
            code += strlen("} ");
        }
        if (reshape && g_str_has_suffix(code, " {")) {
            code[strlen(code) - strlen(" {")] = '\0';
            append_line(text, style, indent, depth, code);
            append_line(text, style, indent, depth, "{");
        } else {
            append_line(text, style, indent, depth, code);
        }
    }
    return g_string_free(text, FALSE);
}

static void append_inline(GString *text, const char *code)
{
    const char *comment = code;
    while (*comment != '\0' && !g_str_has_prefix(comment, "//"))
        comment = skip_comment(comment) > comment ? skip_comment(comment) : skip_code(comment);
    g_string_append_len(text, code, comment - code);
    if (*comment == '\0')
        return;
    g_autoptr(GString) words = g_string_new(comment + strlen("//"));
    g_string_replace(words, "*/", "* /", 0);
    g_string_append_printf(text, "/*%s */", words->str);
}

char *layout_inline(const Style *style, const char *lines)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) split = split_lines(lines);
    for (char **line = split; *line != NULL; line++) {
        const char *code = g_strchug(*line);
        if (*code == '#') {
            g_string_append_printf(text, "%s%s%s", style->line_end, code, style->line_end);
        } else if (*code != '\0') {
            g_string_append(text, text->len > 0 ? " " : "");
            append_inline(text, code);
        }
    }
    return g_string_free(text, FALSE);
}
