/* The start of an uncompressed TIFF file, or of a BigTIFF where 32 bits cannot address it. Its rows
 * follow as they are in memory. libtiff puts the directory last, and so cannot write to a pipe. */
#ifndef TW_APP_IMAGE_FORMATS_TIFF_HEADER_H
#define TW_APP_IMAGE_FORMATS_TIFF_HEADER_H

#include "app/image/formats/writer.h"

twite_status tw_tiff_write_header(tw_image_writer *writer);

#endif
