/* A table whose columns are as wide as their widest cells. */
#pragma once

#include "engine/report/text.h"

typedef struct Columns Columns;

Columns *columns_new(void);
void columns_free(Columns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

/* Adds a row of titles, which are separated by tabs. */
void columns_heading(Columns *columns, const char *titles);
/* Begins a row. */
void columns_row(Columns *columns);
/* Adds a cell to the last row. It may hold any bytes. */
void columns_cell(Columns *columns, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* At the start of a line. text_wrap() keeps each cell within its column. */
void text_add_columns(Text *text, const Columns *columns);
