/* Corners as CSV or JSON, written as they come. */
#ifndef TW_APP_IMAGE_FORMATS_CORNER_LIST_H
#define TW_APP_IMAGE_FORMATS_CORNER_LIST_H

#include "io/file/output_file.h"
#include "twite/image.h"

/* The caller sets the first three fields, and zeros the rest. */
typedef struct tw_corner_list {
    tw_output_file *file;
    bool json;
    bool numbers_frames;
    uint64_t frames, corners;
} tw_corner_list;

/* Adds one frame's corners, and flushes the file. */
twite_status tw_corner_list_add(tw_corner_list *list, const twite_corner *corners, size_t count);

/* After one frame at least. */
twite_status tw_corner_list_end(tw_corner_list *list);

#endif
