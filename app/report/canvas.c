#include "app/report/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/text/text.h"

#ifdef TW_OWN_FONT
#include <dlfcn.h>
#include <fontconfig/fontconfig.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

/* The wheel runs where there may be no fonts and no configuration of fontconfig. So fontconfig is
 * given just one font. It lies beside the command, in the folder bin of the Python package. */
static void use_own_font(void) {
    char path[PATH_MAX + sizeof "bin/" TW_OWN_FONT] = "";
    struct link_map *own = NULL;
    bool is_module =
        dladdr1(TW_OWN_FONT, &(Dl_info){0}, (void **)&own, RTLD_DL_LINKMAP) && *own->l_name;
    char *slash =
        realpath(is_module ? own->l_name : "/proc/self/exe", path) ? strrchr(path, '/') : NULL;
    FcConfig *config = slash ? FcConfigCreate() : NULL;
    if (!config)
        return;
    stpcpy(slash + 1, is_module ? "bin/" TW_OWN_FONT : TW_OWN_FONT);
    if (FcConfigAppFontAddFile(config, (const FcChar8 *)path))
        FcConfigSetCurrent(config);
    FcConfigDestroy(config);
}
#endif

twite_status tw_figure_format_for(const char *path, tw_figure_format *format) {
    static const char *const extensions[] = {"png", "svg", "pdf"};
    for (int i = TW_FIGURE_PNG; i <= TW_FIGURE_PDF; i++) {
        *format = (tw_figure_format)i;
        if (tw_has_extension(path, extensions[i]))
            return TWITE_OK;
    }
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "%s: unknown plot format; end the name in .png, .svg or .pdf", path);
}

static cairo_status_t write_bytes(void *closure, const unsigned char *data, unsigned length) {
    tw_canvas *canvas = closure;
    if (canvas->written == TWITE_OK)
        canvas->written = tw_output_write(canvas->file, data, length);
    return canvas->written == TWITE_OK ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

/* Escapes all that a URL, or the quotes around it, would not keep. */
static cairo_status_t write_escaped(void *closure, const unsigned char *data, unsigned length) {
    cairo_status_t status = CAIRO_STATUS_SUCCESS;
    for (const unsigned char *next = data; next < data + length; next++) {
        unsigned char escape[4];
        snprintf((char *)escape, sizeof escape, "%%%02X", *next);
        bool plain = *next >= ' ' && *next <= '~' && !strchr("\"#%&<>", *next);
        status = plain ? write_bytes(closure, next, 1) : write_bytes(closure, escape, 3);
    }
    return status;
}

static cairo_surface_t *create_url_surface(tw_canvas *canvas, int width, int height) {
    static const unsigned char scheme[] = "data:image/svg+xml,";
    write_bytes(canvas, scheme, sizeof scheme - 1);
    cairo_surface_t *surface =
        cairo_svg_surface_create_for_stream(write_escaped, canvas, width, height);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
    return surface;
}

void tw_canvas_begin(tw_canvas *canvas, tw_output_file *file, tw_figure_format format, int width,
                     int height) {
#ifdef TW_OWN_FONT
    static pthread_once_t font_is_set = PTHREAD_ONCE_INIT;
    pthread_once(&font_is_set, use_own_font);
#endif
    *canvas = (tw_canvas){.format = format, .file = file};
    cairo_surface_t *surface = NULL;
    if (format == TW_FIGURE_PNG)
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    else if (format == TW_FIGURE_URL)
        surface = create_url_surface(canvas, width, height);
    else if (format == TW_FIGURE_SVG)
        surface = cairo_svg_surface_create_for_stream(write_bytes, canvas, width, height);
    else
        surface = cairo_pdf_surface_create_for_stream(write_bytes, canvas, width, height);
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);

    cairo_font_options_t *grey_edges = cairo_font_options_create();
    cairo_font_options_set_antialias(grey_edges, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas->cairo, grey_edges);
    cairo_font_options_destroy(grey_edges);
    cairo_select_font_face(canvas->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas->cairo, 13);
    cairo_set_source_rgb(canvas->cairo, 1, 1, 1);
    cairo_paint(canvas->cairo);
}

twite_status tw_canvas_end(tw_canvas *canvas) {
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    if (status == CAIRO_STATUS_SUCCESS && canvas->format == TW_FIGURE_PNG)
        status = cairo_surface_write_to_png_stream(surface, write_bytes, canvas);
    cairo_surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    cairo_destroy(canvas->cairo);
    TW_TRY(canvas->written);
    if (status != CAIRO_STATUS_SUCCESS)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot draw: %s", canvas->file->name,
                       cairo_status_to_string(status));
    return canvas->format == TW_FIGURE_URL ? TWITE_OK : tw_output_commit(canvas->file);
}

void tw_set_colour(cairo_t *cairo, tw_colour colour) {
    cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
}

double tw_draw_text(cairo_t *cairo, double x, double y, double align, const char *text) {
    char clean[TW_NOTE_BYTES];
    cairo_text_extents_t extents;
    cairo_text_extents_t capital;
    cairo_text_extents(cairo, tw_clean_text(clean, sizeof clean, text), &extents);
    cairo_text_extents(cairo, "H", &capital);
    cairo_move_to(cairo, x - align * extents.x_advance, y + capital.height / 2);
    cairo_show_text(cairo, clean);
    cairo_new_path(cairo);
    return extents.x_advance;
}

void tw_draw_warning(cairo_t *cairo, double x, double y, const char *text) {
    cairo_save(cairo);
    tw_set_colour(cairo, (tw_colour){0.8, 0, 0});
    tw_draw_text(cairo, x, y, 0, text);
    cairo_restore(cairo);
}
