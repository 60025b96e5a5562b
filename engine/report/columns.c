/* Cells are kept in reading order, each with its column, and the widths grow as they are added. */
#include "engine/report/columns.h"

typedef struct {
    unsigned column;
    Style style;
    char *words;
} Cell;

struct Columns {
    GArray *cells;  /* Cell */
    GArray *widths; /* unsigned, of each column */
    unsigned next;  /* the column of the next cell */
};

static void cell_clear(Cell *cell)
{
    g_free(cell->words);
}

Columns *columns_new(void)
{
    Columns *columns = g_new0(Columns, 1);
    columns->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_array_set_clear_func(columns->cells, (GDestroyNotify)cell_clear);
    columns->widths = g_array_new(FALSE, TRUE, sizeof(unsigned));
    return columns;
}

void columns_free(Columns *columns)
{
    g_array_unref(columns->cells);
    g_array_unref(columns->widths);
    g_free(columns);
}

void columns_heading(Columns *columns, const char *titles)
{
    g_auto(GStrv) words = g_strsplit(titles, "\t", -1);
    columns_row(columns);
    for (char **word = words; *word != NULL; word++)
        columns_cell(columns, STYLE_FAINT, "%s", *word);
}

void columns_row(Columns *columns)
{
    columns->next = 0;
}

void columns_cell(Columns *columns, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Cell cell = {columns->next++, style, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(columns->cells, cell);
    g_array_set_size(columns->widths, MAX(columns->widths->len, columns->next));
    unsigned *width = &g_array_index(columns->widths, unsigned, cell.column);
    *width = MAX(*width, text_width(cell.words));
}

void text_add_columns(Text *text, const Columns *columns)
{
    unsigned start = 0;
    for (unsigned i = 0; i < columns->cells->len; i++) {
        const Cell *cell = &g_array_index(columns->cells, Cell, i);
        const bool last = i + 1 == columns->cells->len || cell[1].column == 0;
        if (cell->words[0] != '\0')
            text_pad(text, start);
        TextCell mark = {.start = text->string->len, .column = cell->column, .opens_table = i == 0};
        text_add_word(text, cell->style, cell->words);
        mark.end = text->string->len;
        g_array_append_val(text->cells, mark);
        if (last)
            text_add(text, STYLE_PLAIN, "\n");
        start =
            last ? 0
                 : start + g_array_index(columns->widths, unsigned, cell->column) + TEXT_COLUMN_GAP;
    }
}
