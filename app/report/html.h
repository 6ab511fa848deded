/* Writes a plain page. After a failure nothing more is written, and the end reports it. */
#ifndef TW_APP_REPORT_HTML_H
#define TW_APP_REPORT_HTML_H

#include "app/report/table.h"
#include "io/file/output_file.h"

typedef struct tw_html {
    tw_output_file *file;
    twite_status status;
} tw_html;

tw_html tw_html_begin(tw_output_file *file, const char *title);

/* Commits the file. */
twite_status tw_html_end(tw_html *page);

void tw_html_markup(tw_html *page, const char *markup);

/* These escape their text. An empty text, or a table without rows, gives nothing. */
void tw_html_element(tw_html *page, const char *tag, const char *text);
void tw_html_table(tw_html *page, const tw_table *table);

/* Between these, the caller writes a URL to the file. */
void tw_html_begin_image(tw_html *page, const char *description);
void tw_html_end_image(tw_html *page);

#endif
