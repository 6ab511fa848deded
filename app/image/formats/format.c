#include "app/image/formats/format.h"

#include "core/integer.h"
#include "io/text/text.h"

static const tw_image_format *const formats[] = {
    &tw_png_format, &tw_jpeg_format, &tw_tiff_format,     &tw_fits_format,
    &tw_pnm_format, &tw_y4m_format,  &tw_npy_image_format};

const tw_image_format *tw_image_format_named(const char *name) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (tw_find_word(formats[i]->extensions, name) >= 0)
            return formats[i];
    }
    return NULL;
}

const tw_image_format *tw_image_format_of_path(const char *path) {
    const char *dot = strrchr(tw_base_name(path), '.');
    return dot ? tw_image_format_named(dot + 1) : NULL;
}

const tw_image_format *tw_image_format_of_content(const char *start, size_t bytes) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (tw_image_format_matches(formats[i], start, bytes))
            return formats[i];
    }
    return NULL;
}
