/* Checks the caller's steps, and turns them into stages and barriers. */
#ifndef TW_IMAGE_STEPS_H
#define TW_IMAGE_STEPS_H

#include "image/plan.h"

/* Reads one of the caller's steps, and fills in the defaults but for its type. */
twite_status tw_step_read(twite_image_step *step, const void *given, const char *name);

/* Checks them all before it allocates anything. */
twite_status tw_plan_steps(tw_image_plan *plan, const twite_image_step *steps, size_t count);

#endif
