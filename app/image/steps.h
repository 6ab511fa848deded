/* The steps of `twite image`, as NAME or NAME:KEY=VALUE,KEY=VALUE. */
#ifndef TW_APP_IMAGE_STEPS_H
#define TW_APP_IMAGE_STEPS_H

#include "twite/image.h"

/* `steps` has room for TWITE_IMAGE_MAX_STEPS. */
twite_status tw_parse_image_steps(const char *const *words, size_t count, twite_image_step *steps);

#endif
