/* Starts a TIFF file. libtiff puts the directory last, and so cannot write to a pipe. */
#ifndef TW_APP_IMAGE_FORMATS_TIFF_HEADER_H
#define TW_APP_IMAGE_FORMATS_TIFF_HEADER_H

#include "app/image/formats/writer.h"

/* The file is uncompressed, and a BigTIFF where 32 bits cannot address it. Its rows follow the
 * header as they are in memory. */
twite_status tw_write_tiff_header(tw_image_writer *writer);

#endif
