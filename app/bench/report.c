#include "app/bench/report.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "app/bench/published.h"
#include "app/bench/roofline_figure.h"
#include "app/bench/tables.h"
#include "app/report/bar_figure.h"
#include "app/report/html.h"

static const struct {
    const char *title, *introduction;
} areas[TW_AREAS] = {
    {"Spectrometer", "Real 8-bit samples from memory into one integration. The latency is from a "
                     "frame's samples to its own finished spectrum."},
    {"FFT", "Forward and out of place; complex floats unless the name says otherwise. A transform "
            "counts 5 N log2 N flops, or half that for real input."},
    {"Images", "1920 x 1080 pixels of a synthetic scene, out of place."}};

static void write_heading(tw_html *page, const tw_survey *survey, const tw_notes *notes) {
    char text[TW_NOTE_BYTES];
    tw_html_element(page, "h2", survey->load.warning);
    time_t now = time(NULL);
    struct tm utc;
    strftime(text, sizeof text,
             "Measured by Twite " TWITE_VERSION " on %Y-%m-%d at %H:%M UTC. "
             "A dash is a figure that does not apply, or was not measured.",
             gmtime_r(&now, &utc));
    tw_html_element(page, "p", text);
    tw_survey_heading heading = tw_heading_of(survey);
    tw_html_element(page, "p", tw_clean_text(text, sizeof text, heading.machine));
    tw_html_element(page, "p", tw_clean_text(text, sizeof text, heading.meter));
    for (size_t i = 0; i < notes->count; i++) {
        tw_html_markup(page, "<p><b>Note:</b> ");
        tw_html_element(page, "span", tw_clean_text(text, sizeof text, notes->lines[i]));
        tw_html_markup(page, "</p>\n");
    }
}

static void write_roofline(tw_html *page, tw_table *table, const tw_survey *survey) {
    tw_html_element(page, "h2", "Roofline");
    tw_html_element(page, "p",
                    "Flops and bytes are counted analytically, the bytes being those that a kernel "
                    "must read and write. Its roof is that of the level that holds them, or the "
                    "peak. Integer kernels are held against the bandwidth alone.");
    tw_html_begin_image(page, "The roofline");
    if (page->status == TWITE_OK)
        page->status = tw_draw_roofline(survey, page->file, TW_FIGURE_URL);
    tw_html_end_image(page);
    for (tw_survey_table_fn *const *fill = tw_survey_tables; *fill; fill++) {
        (*fill)(table, survey);
        tw_html_table(page, table);
    }
}

/* One thread, and the most threads in each way. */
static size_t collect_bars(const tw_bench_result *result, tw_area area, tw_bar_group *groups) {
    size_t count = 0;
    for (const tw_kernel_result *each = result->kernels; each < result->kernels + result->count;
         each++) {
        if (each->workload->area != area)
            continue;
        tw_bar_group *group = &groups[count++];
        *group = (tw_bar_group){each->workload->title, {NAN, NAN, NAN}};
        for (const tw_throughput *row = each->throughputs; row < each->throughputs + each->count;
             row++)
            group->values[row->threads == 1 ? 0
                          : row->within     ? 1
                                        : 2] = tw_kernel_rates_of(each->workload, row).megasamples;
    }
    return count;
}

static void write_area(tw_html *page, tw_table *table, const tw_bench_result *result,
                       tw_area area) {
    tw_bar_group groups[TW_WORKLOADS];
    char within[64];
    char across[64];
    snprintf(within, sizeof within, "%zu threads within a frame", result->survey.threads);
    snprintf(across, sizeof across, "%zu threads across frames", result->survey.threads);
    tw_bar_figure figure = {"Throughput",
                            tw_area_unit(area),
                            {"1 thread", within, across},
                            groups,
                            collect_bars(result, area, groups),
                            result->survey.load.warning};
    if (figure.count == 0)
        return;
    tw_html_element(page, "h2", areas[area].title);
    tw_html_element(page, "p", areas[area].introduction);
    tw_html_begin_image(page, "Throughput by threads");
    if (page->status == TWITE_OK)
        page->status = tw_draw_bars(&figure, page->file, TW_FIGURE_URL);
    tw_html_end_image(page);
    for (tw_area_table_fn *const *fill = tw_area_tables; *fill; fill++) {
        (*fill)(table, result, area);
        tw_html_table(page, table);
    }
}

twite_status tw_write_bench_report(const tw_bench_result *result, const tw_notes *notes,
                                   tw_output_file *file) {
    tw_table table;
    tw_html page = tw_html_begin(file, "Twite on this machine");
    write_heading(&page, &result->survey, notes);
    write_roofline(&page, &table, &result->survey);
    for (int area = 0; area < TW_AREAS; area++)
        write_area(&page, &table, result, (tw_area)area);
    tw_html_element(&page, "h2", "Beside the papers");
    tw_html_element(&page, "p",
                    "Their figures are as they published them, for their own hardware. "
                    "Only ours were measured here.");
    for (size_t paper = 0; paper < TW_PAPERS; paper++) {
        const char *remark = tw_published_table(&table, result, paper);
        tw_html_table(&page, &table);
        tw_html_element(&page, "p", tw_table_rows(&table) > 1 ? remark : "");
    }
    tw_html_element(&page, "h2", "References");
    for (size_t paper = 0; paper < TW_PAPERS; paper++)
        tw_html_element(&page, "p", tw_published_citation(paper));
    return tw_html_end(&page);
}
