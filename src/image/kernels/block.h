/* Image kernels work on whole blocks of pixels, so every `count` is a multiple of one. Nothing
 * needs alignment. */
#ifndef TW_IMAGE_KERNELS_BLOCK_H
#define TW_IMAGE_KERNELS_BLOCK_H

#include <stddef.h>
#include <stdint.h>

/* A word of a bit plane. */
enum { TW_BLOCK = 64 };

#endif
