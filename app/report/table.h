/* A small table of text, for a terminal or a page. */
#ifndef TW_APP_REPORT_TABLE_H
#define TW_APP_REPORT_TABLE_H

#include <stdbool.h>
#include <stddef.h>

enum { TW_TABLE_ROWS = 256, TW_TABLE_COLUMNS = 8, TW_CELL_BYTES = 64 };

/* Row 0 is the header. What does not fit is dropped. */
typedef struct tw_table {
    const char *title;
    size_t text_columns; /* The first so many; the others hold numbers. */
    size_t columns, cells;
    char text[TW_TABLE_ROWS * TW_TABLE_COLUMNS][TW_CELL_BYTES];
} tw_table;

#define TW_HEADER(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `header` ends with NULL, as TW_HEADER() makes it. */
void tw_table_begin(tw_table *table, const char *title, size_t text_columns,
                    const char *const *header);

/* These fill the cells row by row. Text is cleaned as by tw_clean_text(). */
void tw_table_text(tw_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* To three digits or the whole number; "-" for NaN. */
void tw_table_number(tw_table *table, double value);

/* Fills the rest of a row that has been begun. `numbers` has one for each cell that is left. */
void tw_table_end_row(tw_table *table, const double *numbers);

static inline size_t tw_table_rows(const tw_table *table) {
    return table->cells / table->columns;
}

static inline const char *tw_table_cell(const tw_table *table, size_t row, size_t column) {
    return table->text[row * table->columns + column];
}

#endif
