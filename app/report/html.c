#include "app/report/html.h"

#include <string.h>

#include "core/error.h"

static const char style[] =
    "<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;\n"
    "       max-width: 1100px; margin: 2em auto; padding: 0 1em; }\n"
    "h2 { margin-top: 2em; border-bottom: 1px solid #ccc; }\n"
    "img { display: block; max-width: 100%; margin: 1em 0; }\n"
    "table { display: inline-block; vertical-align: top; max-width: 100%; overflow-x: auto;\n"
    "        border-collapse: collapse; margin: 0.5em 2.5em 1em 0; white-space: nowrap; }\n"
    "caption { font-weight: bold; text-align: left; padding: 0.3em 0.6em; }\n"
    "th, td { padding: 0.15em 0.6em; text-align: right; font-variant-numeric: tabular-nums; }\n"
    "th { font-weight: normal; color: #555; border-bottom: 1px solid #999; }\n"
    ".text { text-align: left; }\n"
    "</style>\n";

static void put(tw_html *page, const char *text, size_t length) {
    if (page->status == TWITE_OK)
        page->status = tw_output_write(page->file, text, length);
}

void tw_html_markup(tw_html *page, const char *markup) {
    put(page, markup, strlen(markup));
}

static void put_text(tw_html *page, const char *text) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            tw_html_markup(page, entities[found - special]);
        else
            put(page, text, 1);
    }
}

void tw_html_element(tw_html *page, const char *tag, const char *text) {
    if (!*text)
        return;
    tw_html_markup(page, "<");
    tw_html_markup(page, tag);
    tw_html_markup(page, ">");
    put_text(page, text);
    tw_html_markup(page, "</");
    tw_html_markup(page, tag);
    tw_html_markup(page, ">\n");
}

tw_html tw_html_begin(tw_output_file *file, const char *title) {
    tw_html page = {file, TWITE_OK};
    tw_html_markup(&page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width\">\n");
    tw_html_element(&page, "title", title);
    tw_html_markup(&page, style);
    tw_html_markup(&page, "</head>\n<body>\n");
    tw_html_element(&page, "h1", title);
    return page;
}

twite_status tw_html_end(tw_html *page) {
    tw_html_markup(page, "</body>\n</html>\n");
    TW_TRY(page->status);
    return tw_output_commit(page->file);
}

void tw_html_table(tw_html *page, const tw_table *table) {
    if (tw_table_rows(table) < 2)
        return;
    tw_html_markup(page, "<table>\n");
    tw_html_element(page, "caption", table->title);
    for (size_t row = 0; row < tw_table_rows(table); row++) {
        tw_html_markup(page, "<tr>");
        for (size_t column = 0; column < table->columns; column++) {
            tw_html_markup(page, row == 0 ? "<th" : "<td");
            tw_html_markup(page, column < table->text_columns ? " class=\"text\">" : ">");
            put_text(page, tw_table_cell(table, row, column));
            tw_html_markup(page, row == 0 ? "</th>" : "</td>");
        }
        tw_html_markup(page, "</tr>\n");
    }
    tw_html_markup(page, "</table>\n");
}

void tw_html_begin_image(tw_html *page, const char *description) {
    tw_html_markup(page, "<img alt=\"");
    put_text(page, description);
    tw_html_markup(page, "\" src=\"");
}

void tw_html_end_image(tw_html *page) {
    tw_html_markup(page, "\">\n");
}
