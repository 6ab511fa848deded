#include "app/report/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/integer.h"
#include "io/text/text.h"

void tw_table_begin(tw_table *table, const char *title, size_t text_columns,
                    const char *const *header) {
    table->title = title;
    table->text_columns = text_columns;
    table->cells = 0;
    while (table->cells < TW_TABLE_COLUMNS && header[table->cells])
        tw_table_text(table, "%s", header[table->cells]);
    table->columns = table->cells;
}

void tw_table_text(tw_table *table, const char *format, ...) {
    char text[2 * TW_CELL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (table->cells < TW_COUNT(table->text))
        tw_clean_text(table->text[table->cells++], TW_CELL_BYTES, text);
}

void tw_table_number(tw_table *table, double value) {
    if (!isfinite(value))
        tw_table_text(table, "-");
    else if (fabs(value) < 1e-4 || fabs(value) >= 1e9)
        tw_table_text(table, "%.3g", value);
    else
        tw_table_text(table, "%.*f", (int)fmax(0, 2 - floor(log10(fabs(value) * 1.0005))), value);
}

void tw_table_end_row(tw_table *table, const double *numbers) {
    for (size_t i = 0; table->cells % table->columns != 0 && table->cells < TW_COUNT(table->text);
         i++)
        tw_table_number(table, numbers[i]);
}
