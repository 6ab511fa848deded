#include "formats/log/torn.h"

#include <string.h>

#include "core/integer.h"

/* A writer that drops closing zeros shortens one number in ten, so this many fractions of one
 * length are chance in only one log of 200. */
enum { CONVINCING_ROWS = 50 };

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* `*padded` is the length of the fraction if that ends in a zero, and else 0. */
static tw_number_shape shape_of(const char *cell, size_t *padded) {
    cell += *cell == '-' || *cell == '+';
    tw_number_shape shape = {.whole = count_digits(cell)};
    cell += shape.whole;
    if (*cell == '.' || *cell == ',')
        shape.fraction = 1 + count_digits(cell + 1);
    cell += shape.fraction;
    *padded = shape.fraction > 0 && cell[-1] == '0' ? shape.fraction : 0;
    shape.rest = *cell ? strlen(cell) : 0;
    return shape;
}

void tw_row_endings_add(tw_row_endings *endings, const tw_cells *row) {
    size_t padded = 0;
    tw_number_shape shape = shape_of(row->list[row->count - 1], &padded);
    tw_number_shape *shortest = &endings->shortest;
    if (endings->rows++ == 0) {
        endings->fewest_cells = row->count;
        *shortest = shape;
    }
    endings->fewest_cells = tw_min(endings->fewest_cells, row->count);
    shortest->whole = tw_min(shortest->whole, shape.whole);
    shortest->fraction = tw_min(shortest->fraction, shape.fraction);
    shortest->rest = tw_min(shortest->rest, shape.rest);
    endings->latest_whole = shape.whole;
    endings->longest_fraction = tw_max(endings->longest_fraction, shape.fraction);
    endings->padded_fraction = tw_max(endings->padded_fraction, padded);
}

static size_t last_column_read(const tw_log_columns *columns) {
    size_t last = 0;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        if (columns->index[quantity] != TW_NO_COLUMN)
            last = tw_max(last, columns->index[quantity]);
    }
    return last;
}

/* "4.0" shows a writer that never leaves the fraction out, and "4.50" one that never shortens it.
 */
static bool lacks_decimals(const tw_row_endings *endings, const tw_cells *line, size_t fraction) {
    if (fraction >= endings->shortest.fraction)
        return false;
    bool is_constant = endings->shortest.fraction == endings->longest_fraction;
    if (is_constant && (endings->rows >= CONVINCING_ROWS || endings->padded_fraction > 2))
        return true;
    size_t padded = endings->padded_fraction;
    for (size_t i = 0; i < line->count && padded == 0; i++)
        shape_of(line->list[i], &padded);
    return fraction == 1 || (fraction == 0 && padded > 0);
}

tw_last_line tw_judge_last_line(const tw_row_endings *endings, const tw_log_columns *columns,
                                const tw_cells *line) {
    size_t last_read = last_column_read(columns);
    /* Where spaces part the cells, those of a short row cannot be matched to their columns. */
    if (line->count <= last_read || (columns->separator == ' ' && line->count < columns->count))
        return TW_LINE_TORN;
    if (line->count - 1 > last_read)
        return TW_LINE_WHOLE;
    const char *cell = line->list[last_read];
    tw_number_shape shape = shape_of(cell, &(size_t){0});
    if (!*cell || line->count < endings->fewest_cells || shape.rest < endings->shortest.rest ||
        lacks_decimals(endings, line, shape.fraction))
        return TW_LINE_TORN;
    if (shape.fraction + shape.rest > 0 || shape.whole >= endings->latest_whole)
        return TW_LINE_WHOLE;
    /* To lose both its fraction and a digit is too much for chance. */
    return endings->longest_fraction > 0 ? TW_LINE_TORN : TW_LINE_MAY_BE_TORN;
}
