/* A line is crowded if two statements end on it. It is cut after each semicolon and brace, outside
 * the parentheses that may hold a macro's arguments. */
#include "engine/run/build/spread.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/hazard.h"
#include "engine/model/scan.h"

enum {
    LAST_COLUMN = 4000 /* GCC's preprocessor loses columns from 4096 on */
};

/* Code that starts a new line of the copy. */
typedef struct {
    unsigned offset, line, column;
} Cut;

typedef struct {
    const char *text;
    GArray *cuts;
    int parentheses;
    bool may_cut; /* before the next token */
    /* The line being read. */
    const char *start, *end;
    unsigned line, first_cut, statements;
} Cutter;

static void close_line(Cutter *cutter)
{
    if (cutter->statements < 2)
        g_array_set_size(cutter->cuts, cutter->first_cut);
    cutter->first_cut = cutter->cuts->len;
    cutter->statements = 0;
}

static void reach_line_of(Cutter *cutter, const char *at)
{
    while (cutter->end < at) {
        close_line(cutter);
        cutter->start = cutter->end + 1;
        cutter->end = strchrnul(cutter->start, '\n');
        cutter->line++;
    }
}

static void cut_at(Cutter *cutter, const char *at)
{
    const Cut cut = {at - cutter->text, cutter->line, at - cutter->start + 1};
    if (cut.column <= LAST_COLUMN)
        g_array_append_val(cutter->cuts, cut);
}

/* The preprocessor counts the new lines of a group that it skips, but ignores their #lines. So the
 * line after the group says its number again. */
static const char *take_directive(Cutter *cutter, const char *directive)
{
    const char *name = scan_blanks(directive + 1), *end = scan_directive(directive);
    const bool ends_group = g_str_has_prefix(name, "el") || g_str_has_prefix(name, "endif");
    if (ends_group && *end == '\n' && cutter->cuts->len > 0) {
        reach_line_of(cutter, end + 1);
        cut_at(cutter, end + 1);
        cutter->first_cut = cutter->cuts->len;
    }
    return end;
}

static const char *take_token(Cutter *cutter, const char *token)
{
    if (cutter->may_cut && strchr(";}", *token) == NULL)
        cut_at(cutter, token);
    cutter->parentheses += (*token == '(') - (*token == ')');
    cutter->may_cut = cutter->parentheses == 0 && strchr(";{}", *token) != NULL;
    cutter->statements += cutter->may_cut && *token == ';';
    return scan_token(token);
}

/* With a #line of its own, or a lone CR, which ends a line for the compiler. */
static bool numbers_lines_otherwise(const SourceFile *file)
{
    return g_regex_match_simple("#[ \\t]*(line[ \\t]|\\d+[ \\t]+\")|\\r(?!\\n)", file->text,
                                G_REGEX_RAW, 0);
}

/* The file's Cuts, in order. */
static GArray *cuts_of(const SourceFile *file)
{
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(Cut));
    if (scan_may_mislead(file->text) || numbers_lines_otherwise(file))
        return cuts;
    const char *at = file->text;
    Cutter cutter = {at, cuts, .start = at, .end = strchrnul(at, '\n'), .line = 1};
    while (*(at = scan_blanks(at)) != '\0') {
        reach_line_of(&cutter, at);
        at = *at == '#' ? take_directive(&cutter, at) : take_token(&cutter, at);
    }
    close_line(&cutter);
    return cuts;
}

GString *spread_text(const SourceFile *file)
{
    g_autoptr(GArray) cuts = cuts_of(file);
    GString *text = g_string_sized_new(file->length);
    unsigned copied = 0;
    FOR_EACH_VALUE (const Cut, cut, cuts) {
        g_string_append_len(text, file->text + copied, cut->offset - copied);
        g_string_append_printf(text, "\n#line %u\n%*s", cut->line, (int)cut->column - 1, "");
        copied = cut->offset;
    }
    return g_string_append_len(text, file->text + copied, (gssize)(file->length - copied));
}

/* A macro may have shifted a column that is not a cut's own, so that one says less. */
static void narrow(Place *place, const GArray *cuts)
{
    for (unsigned index = 0; index + 1 < cuts->len; index++) {
        const Cut *cut = &g_array_index(cuts, Cut, index), *next = cut + 1;
        if (cut->line == place->line && cut->column == place->column && next->line == cut->line &&
            next->column > cut->column)
            place->end_column = next->column;
    }
}

void spread_narrow_hazards(const GPtrArray *hazards, const Sources *files)
{
    for (unsigned index = 0; hazards->len > 0 && index < sources_count(files); index++) {
        const SourceFile *file = sources_file(files, index);
        g_autoptr(GArray) cuts = cuts_of(file);
        FOR_EACH (const Hazard, hazard, hazards)
            for (unsigned side = 0; side < G_N_ELEMENTS(hazard->sides); side++)
                FOR_EACH_VALUE (Place, place, hazard->sides[side].stack)
                    if (place->file == file->path)
                        narrow(place, cuts);
    }
}
