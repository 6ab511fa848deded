/* The results of a benchmark as a page of HTML, with the papers' figures beside them. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "app/bench/results.h"
#include "app/bench/roofline_figure.h"
#include "app/report/bar_figure.h"
#include "core/error.h"
#include "core/integer.h"

/* After a failure nothing more is written, and the end reports it. */
typedef struct html_page {
    tw_output_file *file;
    twite_status status;
} html_page;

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

static const struct {
    const char *title, *introduction;
} areas[TW_AREAS] = {
    {"Spectrometer", "Real 8-bit samples from memory into one integration. The latency is from a "
                     "frame's samples to its own finished spectrum."},
    {"FFT", "Forward and out of place; complex floats unless the name says otherwise. A transform "
            "counts 5 N log2 N flops, or half that for real input."},
    {"Images", "1920 x 1080 pixels of a synthetic scene, out of place."}};

/* The figures of the four papers stand beside those just measured. */
enum { FIXED_FFT, COHERENT_FFT, IMAGES, ROOFLINE, PAPERS };

typedef enum metric {
    MILLISECONDS,
    LATENCY_MICROSECONDS,
    GFLOPS,
    MEGAPIXELS,
    FFTS_PER_JOULE,
    TOTAL_GFLOPS_PER_WATT,
    DYNAMIC_GFLOPS_PER_WATT,
    PEAK_F32,
    PEAK_F64,
    PEAK_F32_PER_WATT,
    PEAK_F64_PER_WATT,
    DRAM_GBS
} metric;

static const struct {
    const char *title, *citation, *remark;
} papers[PAPERS] = {
    [FIXED_FFT] = {"The paper on fixed-point FFTs for the SKA",
                   "J. Hasco\u00ebt, J.-F. Nezan, A. Ensor and B. Dupont de Dinechin, "
                   "\"Implementation of a Fast Fourier Transform Algorithm onto a Manycore "
                   "Processor\", DASIP 2015.",
                   "Tables VI and VII: one transform of 2^19 real samples. Its times leave out "
                   "the transfers to the chip. The i7's energy is from its typical 80 W."},
    [COHERENT_FFT] =
        {"The paper on an FFT in a coherently attached FPGA",
         "H. Giefers, R. Polig and C. Hagleitner, "
         "\"Accelerating arithmetic kernels with coherent attached FPGA coprocessors\".",
         "Table I and the latency test: 4096 points. Its power is that of a whole "
         "POWER8 node, and its latencies are means."},
    [IMAGES] = {"The paper on threaded MPI for image kernels",
                "J. A. Ross, D. A. Richie and S. J. Park, "
                "\"Implementing Image Processing Algorithms for the Epiphany Many-Core Coprocessor "
                "with Threaded MPI\".",
                "Table II. Its images fit the chip, and its times leave out off-chip memory; ours "
                "are 1920 x 1080. Its Canny is in float, and links edges by one hop."},
    [ROOFLINE] = {
        "The paper on an FPGA's empirical roofline",
        "E. Calore and S. F. Schifano, "
        "\"Energy-Efficiency Evaluation of FPGAs for Floating-Point Intensive Workloads\".",
        "Table 1 and Figure 2, at 200 MHz. Its power is that of the compute module."}};

static const struct {
    size_t paper;
    const char *what, *machine;
    double value;
    metric metric;
    const char *workload; /* NULL for a roof. */
} figures[] = {
    {FIXED_FFT, "fixed point, ms", "MPPA-256, 16 clusters", 1.07, MILLISECONDS, "rfft-524288-q15"},
    {FIXED_FFT, "fixed point, ms", "Core i7-3820, 1 core", 78, MILLISECONDS, "rfft-524288-q15"},
    {FIXED_FFT, "float, ms", "Core i7-3820, 1 core", 228, MILLISECONDS, "rfft-524288"},
    {FIXED_FFT, "FFT/J", "MPPA-256, 16 clusters", 107.42, FFTS_PER_JOULE, "rfft-524288-q15"},
    {FIXED_FFT, "FFT/J", "Cortex-A7, 1 core", 2.5, FFTS_PER_JOULE, "rfft-524288-q15"},
    {FIXED_FFT, "FFT/J", "Core i7-3820, 1 core", 0.16, FFTS_PER_JOULE, "rfft-524288-q15"},
    {COHERENT_FFT, "batch, GFLOPS", "POWER8, 1 thread", 10.7, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "POWER8, 12 threads", 33.5, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "FPGA, coherent", 22.8, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "FPGA, OpenCL, own memory", 76.1, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "GFLOPS/W, total", "FPGA, coherent", 0.061, TOTAL_GFLOPS_PER_WATT,
     "fft-4096-batch"},
    {COHERENT_FFT, "GFLOPS/W, dynamic", "FPGA, coherent", 1.425, DYNAMIC_GFLOPS_PER_WATT,
     "fft-4096-batch"},
    {COHERENT_FFT, "latency, \u00b5s", "POWER8", 47.5, LATENCY_MICROSECONDS, "fft-4096"},
    {COHERENT_FFT, "latency, \u00b5s", "FPGA, coherent", 69, LATENCY_MICROSECONDS, "fft-4096"},
    {IMAGES, "Gaussian, u8, Mpixel/s", "Epiphany, 16 cores", 473, MEGAPIXELS, "gaussian-u8"},
    {IMAGES, "Gaussian, f32, Mpixel/s", "Epiphany, 16 cores", 1112, MEGAPIXELS, "gaussian-f32"},
    {IMAGES, "Sobel, u8, Mpixel/s", "Epiphany, 16 cores", 207.4, MEGAPIXELS, "sobel-u8"},
    {IMAGES, "Sobel, f32, Mpixel/s", "Epiphany, 16 cores", 361.1, MEGAPIXELS, "sobel-f32"},
    {IMAGES, "Canny, Mpixel/s", "Epiphany, 16 cores", 35.3, MEGAPIXELS, "canny-u8"},
    {IMAGES, "Harris, Mpixel/s", "Epiphany, 16 cores", 141.5, MEGAPIXELS, "harris-f32"},
    {IMAGES, "FFT filter, Mpixel/s", "Epiphany, 16 cores", 13.8, MEGAPIXELS, "highpass-f32"},
    {ROOFLINE, "peak, f32, GFLOPS", "XCZU9EG", 172.6, PEAK_F32, NULL},
    {ROOFLINE, "peak, f64, GFLOPS", "XCZU9EG", 63.5, PEAK_F64, NULL},
    {ROOFLINE, "f32, GFLOPS/W", "XCZU9EG", 21.0, PEAK_F32_PER_WATT, NULL},
    {ROOFLINE, "f64, GFLOPS/W", "XCZU9EG", 4.7, PEAK_F64_PER_WATT, NULL},
    {ROOFLINE, "memory, GB/s", "XCZU9EG", 2.8, DRAM_GBS, NULL}};

static void put(html_page *page, const char *text, size_t length) {
    if (page->status == TWITE_OK)
        page->status = tw_output_write(page->file, text, length);
}

static void put_markup(html_page *page, const char *markup) {
    put(page, markup, strlen(markup));
}

/* It escapes the text. */
static void put_text(html_page *page, const char *text) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            put_markup(page, entities[found - special]);
        else
            put(page, text, 1);
    }
}

/* An empty text gives nothing. */
static void put_element(html_page *page, const char *tag, const char *text) {
    if (!*text)
        return;
    put_markup(page, "<");
    put_markup(page, tag);
    put_markup(page, ">");
    put_text(page, text);
    put_markup(page, "</");
    put_markup(page, tag);
    put_markup(page, ">\n");
}

/* A table without rows gives nothing. */
static void put_table(html_page *page, const tw_table *table) {
    if (tw_table_rows(table) < 2)
        return;
    put_markup(page, "<table>\n");
    put_element(page, "caption", table->title);
    for (size_t row = 0; row < tw_table_rows(table); row++) {
        put_markup(page, "<tr>");
        for (size_t column = 0; column < table->columns; column++) {
            put_markup(page, row == 0 ? "<th" : "<td");
            put_markup(page, column < table->text_columns ? " class=\"text\">" : ">");
            put_text(page, tw_table_cell(table, row, column));
            put_markup(page, row == 0 ? "</th>" : "</td>");
        }
        put_markup(page, "</tr>\n");
    }
    put_markup(page, "</table>\n");
}

/* The caller then writes a URL to the file, and ends the image. */
static void begin_image(html_page *page, const char *description) {
    put_markup(page, "<img alt=\"");
    put_text(page, description);
    put_markup(page, "\" src=\"");
}

static void end_image(html_page *page) {
    put_markup(page, "\">\n");
}

static void write_heading(html_page *page, const tw_survey *survey) {
    const char *title = "Twite on this machine";
    put_markup(page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width\">\n");
    put_element(page, "title", title);
    put_markup(page, style);
    put_markup(page, "</head>\n<body>\n");
    put_element(page, "h1", title);
    char text[TW_NOTE_BYTES];
    put_element(page, "h2", survey->load.warning);
    time_t now = time(NULL);
    struct tm utc;
    strftime(text, sizeof text,
             "Measured by Twite " TWITE_VERSION " on %Y-%m-%d at %H:%M UTC. "
             "A dash is a figure that does not apply, or was not measured.",
             gmtime_r(&now, &utc));
    put_element(page, "p", text);
    tw_survey_heading heading = tw_heading_of(survey);
    put_element(page, "p", tw_clean_text(text, sizeof text, heading.machine));
    put_element(page, "p", tw_clean_text(text, sizeof text, heading.meter));
    for (size_t i = 0; i < survey->notes->count; i++) {
        put_markup(page, "<p><b>Note:</b> ");
        put_element(page, "span", tw_clean_text(text, sizeof text, survey->notes->lines[i]));
        put_markup(page, "</p>\n");
    }
}

static void write_roofline(html_page *page, tw_table *table, const tw_survey *survey) {
    put_element(page, "h2", "Roofline");
    put_element(page, "p",
                "Flops and bytes are counted analytically, the bytes being those that a kernel "
                "must read and write. Its roof is that of the level that holds them, or the "
                "peak. Integer kernels are held against the bandwidth alone.");
    begin_image(page, "The roofline");
    if (page->status == TWITE_OK)
        page->status = tw_draw_roofline(survey, page->file, TW_FIGURE_URL);
    end_image(page);
    for (tw_survey_table_fn *const *fill = tw_survey_tables; *fill; fill++) {
        (*fill)(table, survey);
        put_table(page, table);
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
        for (size_t i = 0; i < each->count; i++) {
            const tw_throughput *row = &each->throughputs[i];
            size_t series = row->threads == 1 ? 0 : row->within ? 1 : 2;
            group->values[series] = row->megasamples;
        }
    }
    return count;
}

static void write_area(html_page *page, tw_table *table, const tw_bench_result *result,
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
    put_element(page, "h2", areas[area].title);
    put_element(page, "p", areas[area].introduction);
    begin_image(page, "Throughput by threads");
    if (page->status == TWITE_OK)
        page->status = tw_draw_bars(&figure, page->file, TW_FIGURE_URL);
    end_image(page);
    for (tw_area_table_fn *const *fill = tw_area_tables; *fill; fill++) {
        (*fill)(table, result, area);
        put_table(page, table);
    }
}

static double roof_figure(const tw_survey *survey, metric wanted) {
    if (wanted == PEAK_F32 || wanted == PEAK_F64)
        return survey->roofs.peak_gflops[wanted == PEAK_F64];
    if (wanted == DRAM_GBS)
        return survey->roofs.bandwidth_gbs[TWITE_LEVEL_DRAM];
    return survey->sustained[wanted == PEAK_F64_PER_WATT].gflops_per_watt.total;
}

static double kernel_figure(const tw_kernel_result *kernel, metric wanted) {
    const tw_throughput *alone = kernel->throughputs;
    const double values[] = {[MILLISECONDS] = 1e3 / alone->frames_per_second,
                             [LATENCY_MICROSECONDS] = 1e6 * kernel->latency.median,
                             [GFLOPS] = alone->gflops,
                             [MEGAPIXELS] = alone->megasamples,
                             [FFTS_PER_JOULE] = alone->ffts_per_joule.total,
                             [TOTAL_GFLOPS_PER_WATT] = alone->gflops_per_watt.total,
                             [DYNAMIC_GFLOPS_PER_WATT] = alone->gflops_per_watt.dynamic};
    return values[wanted];
}

static const tw_kernel_result *find_kernel(const tw_bench_result *result, const char *name) {
    for (size_t i = 0; i < result->count && name; i++) {
        if (strcmp(result->kernels[i].workload->name, name) == 0)
            return &result->kernels[i];
    }
    return NULL;
}

/* It has the rows for which a kernel was run, and a remark on how the two sides differ. */
static void write_paper(html_page *page, tw_table *table, const tw_bench_result *result,
                        size_t paper) {
    tw_table_begin(table, papers[paper].title, 2,
                   TW_HEADER("figure", "their machine", "theirs, as published", "ours, 1 thread"));
    for (size_t i = 0; i < TW_COUNT(figures); i++) {
        const tw_kernel_result *kernel = find_kernel(result, figures[i].workload);
        if (figures[i].paper != paper || (figures[i].workload && !kernel))
            continue;
        tw_table_text(table, "%s", figures[i].what);
        tw_table_text(table, "%s", figures[i].machine);
        tw_table_text(table, "%g", figures[i].value);
        tw_table_number(table, kernel ? kernel_figure(kernel, figures[i].metric)
                                      : roof_figure(&result->survey, figures[i].metric));
    }
    put_table(page, table);
    put_element(page, "p", tw_table_rows(table) > 1 ? papers[paper].remark : "");
}

twite_status tw_write_bench_report(tw_bench_result *result) {
    tw_table table;
    html_page page = {&result->survey.output, TWITE_OK};
    write_heading(&page, &result->survey);
    write_roofline(&page, &table, &result->survey);
    for (int area = 0; area < TW_AREAS; area++)
        write_area(&page, &table, result, (tw_area)area);
    put_element(&page, "h2", "Beside the papers");
    put_element(&page, "p",
                "Their figures are as they published them, for their own hardware. "
                "Only ours were measured here.");
    for (size_t paper = 0; paper < PAPERS; paper++)
        write_paper(&page, &table, result, paper);
    put_element(&page, "h2", "References");
    for (size_t paper = 0; paper < PAPERS; paper++)
        put_element(&page, "p", papers[paper].citation);
    put_markup(&page, "</body>\n</html>\n");
    TW_TRY(page.status);
    return tw_output_commit(page.file);
}
