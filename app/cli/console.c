#include "app/cli/console.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/settings.h"

/* A job that has run this long has got past its refusals. */
static const double patience_seconds = 2;

void tw_print_line(FILE *stream, const char *format, ...) {
    char line[2048];
    char clean[2 * sizeof line];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stream, "%s\n", tw_clean_text(clean, sizeof clean, line));
}

/* Other words between backquotes are the user's own, as in a file's name. */
static bool is_option(const char *name) {
    static const char *const of_outputs[] = {
        "arith",     "bits",     "channels", "device", "force",         "gain",
        "integrate", "kurtosis", "mask",     "output", "output-format", "output-order",
        "products",  "taps",     "rotate",   "tsamp",  "window",        "dm",
        "align",     "period",   "polyco",   "bins",   "subint",        "blank-dc",
        "band",      "flatten",  "plot",     "tsys",   "baseline",      "line",
        "rest-freq", "site",     NULL};
    tw_reader_request request;
    return tw_find_word(of_outputs, name) >= 0 || tw_find_setting(name, &request, &(void *){NULL});
}

tw_spelling tw_spell_flags(const char *text) {
    tw_spelling spelled = {""};
    for (size_t used = 0; *text && used + 1 < sizeof spelled.text; used = strlen(spelled.text)) {
        char name[32] = "";
        char value[TW_NAME_BYTES] = "";
        int length = 0;
        if (sscanf(text, "`%31[a-z_]`%n", name, &length) == 1 && length == 0)
            sscanf(text, "`%31[a-z_]=%255[^`]`%n", name, value, &length);
        for (char *mark = name; (mark = strchr(mark, '_'));)
            *mark = '-';
        bool is_flag = length > 0 && is_option(name);
        if (is_flag)
            snprintf(spelled.text + used, sizeof spelled.text - used, "-%s%s%s%s",
                     strcmp(name, "output") ? "-" : "", strcmp(name, "output") ? name : "o",
                     *value ? " " : "", value);
        else
            spelled.text[used] = *text;
        text += is_flag ? length : 1;
    }
    return spelled;
}

static size_t characters_in(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

void tw_print_table(FILE *stream, const tw_table *table) {
    size_t rows = tw_table_rows(table);
    if (rows < 2)
        return;
    size_t widths[TW_TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < table->cells; i++)
        widths[i % table->columns] =
            tw_max(widths[i % table->columns], characters_in(table->text[i]));
    fprintf(stream, "\n%s\n", table->title);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            const char *cell = tw_table_cell(table, row, column);
            int width = (int)(widths[column] + strlen(cell) - characters_in(cell));
            fprintf(stream, "  %*s", column < table->text_columns ? -width : width, cell);
        }
        fputc('\n', stream);
    }
}

static void erase_bar(tw_console *console) {
    if (console->bar_shown)
        fputs("\r\033[K", stderr);
    console->bar_shown = false;
}

static void show_notes(tw_console *console) {
    for (; console->notes_shown < console->notes.count; console->notes_shown++) {
        erase_bar(console);
        tw_print_line(stderr, "twite: %s",
                      tw_spell_flags(console->notes.lines[console->notes_shown]).text);
    }
}

static void draw_bar(tw_console *console, const tw_progress *progress) {
    static const char filled[] = "########################";
    enum { WIDTH = sizeof filled - 1 };
    const char *unit = console->counts_pixels ? "pixel" : "S";
    char place[64];
    if (progress->total_samples) {
        double share = (double)progress->samples / (double)progress->total_samples;
        snprintf(place, sizeof place, "[%-*.*s] %3.0f%%", WIDTH, (int)(share * WIDTH), filled,
                 floor(100 * share));
    } else {
        snprintf(place, sizeof place, "%s",
                 tw_with_prefix((double)progress->samples, 4, unit).text);
    }
    double speed = (double)progress->samples / progress->seconds;
    char factor[48] = "";
    if (!isnan(progress->rate))
        snprintf(factor, sizeof factor, "  %.2fx real time", speed / progress->rate);
    char line[192];
    if (progress->activity)
        snprintf(line, sizeof line, "%s  %s", place, progress->activity);
    else
        snprintf(line, sizeof line, "%s  %.*f M%s/s%s", place, speed < 1e8 ? 2 : 0, speed / 1e6,
                 unit, factor);
    /* A line that wrapped could not be drawn over. */
    struct winsize size = {0};
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    console->bar_shown = true;
}

static void report(void *context, const tw_progress *progress) {
    if (progress->seconds > patience_seconds)
        show_notes(context);
    if (!((tw_console *)context)->no_bar && isatty(STDERR_FILENO))
        draw_bar(context, progress);
}

tw_observer tw_console_observer(tw_console *console) {
    return (tw_observer){report, console};
}

FILE *tw_console_results(tw_console *console) {
    erase_bar(console);
    show_notes(console);
    return console->data_on_stdout ? stderr : stdout;
}

twite_status tw_console_json(tw_console *console, json_object *object) {
    json_object *notes = tw_json_array();
    for (size_t i = 0; i < console->notes.count; i++)
        tw_json_append(notes, tw_json_text(tw_spell_flags(console->notes.lines[i]).text));
    tw_json_set(object, "notes", notes);
    /* Where the object shares standard error with the notes, that stream must still parse. */
    if (console->data_on_stdout)
        console->notes_shown = console->notes.count;
    char *text = tw_json_dump(object);
    if (!text)
        return TW_OUT_OF_MEMORY();
    fprintf(tw_console_results(console), "%s\n", text);
    free(text);
    return TWITE_OK;
}

int tw_console_end(tw_console *console, twite_status status) {
    erase_bar(console);
    if (status == TWITE_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = TW_FAIL(TWITE_ERROR_IO, "standard output: cannot write: %s", strerror(errno));
    if (status == TWITE_OK)
        return 0;
    tw_print_line(stderr, "twite: %s", tw_spell_flags(twite_error_message()).text);
    return status == TWITE_ERROR_ARGUMENT ? 2 : 1;
}
