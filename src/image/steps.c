#include "image/steps.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "core/sized.h"
#include "image/barriers/corners.h"
#include "image/barriers/fourier.h"
#include "image/barriers/hysteresis.h"
#include "image/stages/stages.h"

enum { DEFAULT_BLOCK = 3 };

static twite_status refuse(const char *name, const char *field, double value, const char *rule) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.%s is %g; it must be %s", name, field, value, rule);
}

#define TEXT_OF(number) #number
#define UP_TO(limit) "from 0 to " TEXT_OF(limit)
#define REQUIRE(field, holds, rule)                                                                \
    TW_TRY((holds) ? TWITE_OK : refuse(name, #field, (double)step->field, rule))

static twite_status check_full_scale(const twite_image_step *step, const char *name) {
    REQUIRE(full_scale,
            step->full_scale == 0 || (step->full_scale >= 1e-36 && step->full_scale <= 1e36),
            "0, or from 1e-36 to 1e36");
    return TWITE_OK;
}

static twite_status check_border(const twite_image_step *step, const char *name) {
    REQUIRE(border, (unsigned)step->border <= TWITE_BORDER_CONSTANT, "a twite_border");
    return TWITE_OK;
}

static bool is_tap_count(size_t taps) {
    return taps == 0 || (taps % 2 == 1 && taps <= TWITE_IMAGE_MAX_TAPS);
}

static twite_status check_gaussian(const twite_image_step *step, const char *name) {
    REQUIRE(sigma, step->sigma >= 0 && step->sigma <= TWITE_IMAGE_MAX_SIGMA,
            UP_TO(TWITE_IMAGE_MAX_SIGMA));
    REQUIRE(sigma_y, step->sigma_y >= 0 && step->sigma_y <= TWITE_IMAGE_MAX_SIGMA,
            UP_TO(TWITE_IMAGE_MAX_SIGMA));
    REQUIRE(taps, is_tap_count(step->taps), "0 or odd, and " UP_TO(TWITE_IMAGE_MAX_TAPS));
    REQUIRE(taps_y, is_tap_count(step->taps_y), "0 or odd, and " UP_TO(TWITE_IMAGE_MAX_TAPS));
    return check_border(step, name);
}

static twite_status check_step(const twite_image_step *step, const char *name) {
    REQUIRE(type, (unsigned)step->type <= TWITE_PIXEL_F32, "a twite_pixel_type");
    switch (step->operation) {
    case TWITE_IMAGE_GAUSSIAN:
        return check_gaussian(step, name);
    case TWITE_IMAGE_GRADIENT_X:
    case TWITE_IMAGE_GRADIENT_Y:
    case TWITE_IMAGE_SOBEL:
        return check_border(step, name);
    case TWITE_IMAGE_CANNY:
        REQUIRE(low, !isnan(step->low), "a number");
        REQUIRE(high, !isnan(step->high), "a number");
        return TWITE_OK;
    case TWITE_IMAGE_HARRIS:
        REQUIRE(measure, (unsigned)step->measure <= TWITE_CORNER_DETERMINANT,
                "a twite_corner_measure");
        REQUIRE(block, step->block <= TWITE_IMAGE_MAX_BLOCK, UP_TO(TWITE_IMAGE_MAX_BLOCK));
        REQUIRE(k, fabs(step->k) <= 1e6, "from -1e6 to 1e6");
        return check_full_scale(step, name);
    case TWITE_IMAGE_CORNERS:
        REQUIRE(quality, step->quality >= 0 && step->quality <= 1, "from 0 to 1");
        REQUIRE(distance, step->distance >= 0, "0 or more");
        return check_full_scale(step, name);
    case TWITE_IMAGE_LOWPASS:
    case TWITE_IMAGE_HIGHPASS:
        REQUIRE(sigma, step->sigma > 0 && isfinite(step->sigma), "finite and above 0");
        return TWITE_OK;
    }
    return refuse(name, "operation", (double)step->operation, "a twite_image_operation");
}

twite_status tw_step_read(twite_image_step *step, const void *given, const char *name) {
    TW_TRY(tw_sized_read(step, sizeof *step, TW_SIZE_THROUGH(twite_image_step, max_corners), given,
                         name));
    TW_TRY(check_step(step, name));
    step->block = step->block ? step->block : DEFAULT_BLOCK;
    step->sigma_y = step->sigma_y != 0 ? step->sigma_y : step->sigma;
    step->taps_y = step->taps_y ? step->taps_y : step->taps;
    step->k = step->k != 0 ? step->k : 0.04;
    step->quality = step->quality != 0 ? step->quality : 0.01;
    return TWITE_OK;
}

/* The rolling kernels are the quickest, but know only gray pixels and the default border. */
static bool can_roll(const tw_image_plan *plan, const twite_image_step *step) {
    return plan->size.channels == 1 && step->border == TWITE_BORDER_REFLECT_101;
}

static bool is_plain_3_by_3(const twite_image_step *step) {
    return step->sigma == 0 && step->sigma_y == 0 && (step->taps == 0 || step->taps == 3) &&
           (step->taps_y == 0 || step->taps_y == 3);
}

/* Only bytes to bytes has kernels in integers. */
static twite_status plan_gaussian(tw_image_plan *plan, const twite_image_step *step) {
    twite_pixel_type type = step->type ? step->type : plan->type;
    if (plan->type != TWITE_PIXEL_U8 || type != TWITE_PIXEL_U8)
        TW_TRY(tw_plan_conversion(plan, TWITE_PIXEL_F32));
    TW_TRY(can_roll(plan, step) && is_plain_3_by_3(step)
               ? tw_plan_rolling(plan, TW_ROLLING_GAUSSIAN, 1, plan->type)
               : tw_plan_separable_gaussian(plan, step));
    return tw_plan_conversion(plan, type);
}

static twite_status plan_sobel(tw_image_plan *plan, const twite_image_step *step) {
    if (step->l2 || plan->type != TWITE_PIXEL_U8)
        return tw_plan_rolling(plan, step->l2 ? TW_ROLLING_L2 : TW_ROLLING_L1, 1, TWITE_PIXEL_F32);
    if (step->type == TWITE_PIXEL_DEFAULT || step->type == TWITE_PIXEL_U8)
        return tw_plan_rolling(plan, TW_ROLLING_SATURATED_L1, 1, TWITE_PIXEL_U8);
    return tw_plan_rolling(plan, TW_ROLLING_L1, 1,
                           step->type == TWITE_PIXEL_I16 ? TWITE_PIXEL_I16 : TWITE_PIXEL_U16);
}

static twite_status plan_gradient(tw_image_plan *plan, const twite_image_step *step) {
    bool bytes = plan->type == TWITE_PIXEL_U8;
    bool is_sobel = step->operation == TWITE_IMAGE_SOBEL;
    bool across = step->operation == TWITE_IMAGE_GRADIENT_X;
    twite_pixel_type usual = !bytes || (is_sobel && step->l2) ? TWITE_PIXEL_F32
                             : is_sobel                       ? TWITE_PIXEL_U8
                                                              : TWITE_PIXEL_I16;
    if (can_roll(plan, step))
        return is_sobel
                   ? plan_sobel(plan, step)
                   : tw_plan_rolling(plan, across ? TW_ROLLING_GRADIENT_X : TW_ROLLING_GRADIENT_Y,
                                     1, usual);
    tw_gradient_result result = is_sobel ? (step->l2 ? TW_GRADIENT_L2 : TW_GRADIENT_L1)
                                         : (across ? TW_GRADIENT_X : TW_GRADIENT_Y);
    TW_TRY(tw_plan_padded_gradient(plan, result, step->border));
    return tw_plan_conversion(plan, step->type ? step->type : usual);
}

static twite_status plan_canny(tw_image_plan *plan, const twite_image_step *step) {
    if (step->blur)
        TW_TRY(plan_gaussian(plan, &(twite_image_step){0}));
    TW_TRY(tw_plan_thinning(plan, step));
    return step->one_hop ? tw_plan_one_hop(plan) : tw_plan_hysteresis(plan);
}

static twite_status plan_corners(tw_image_plan *plan, const twite_image_step *step, bool scored) {
    if (!scored)
        TW_TRY(tw_plan_corner_measure(plan, &(twite_image_step){.measure = TWITE_CORNER_EIGEN,
                                                                .block = DEFAULT_BLOCK,
                                                                .full_scale = step->full_scale}));
    return tw_plan_corners(plan, step);
}

static twite_status plan_step(tw_image_plan *plan, const twite_image_step *step, bool scored) {
    if (plan->size.channels > 1 && step->operation > TWITE_IMAGE_SOBEL)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "edges, corners and FFT filters take one channel, not %zu; give a gray "
                       "image, or a view of one channel",
                       plan->size.channels);
    switch (step->operation) {
    case TWITE_IMAGE_GAUSSIAN:
        return plan_gaussian(plan, step);
    case TWITE_IMAGE_GRADIENT_X:
    case TWITE_IMAGE_GRADIENT_Y:
    case TWITE_IMAGE_SOBEL:
        return plan_gradient(plan, step);
    case TWITE_IMAGE_CANNY:
        return plan_canny(plan, step);
    case TWITE_IMAGE_HARRIS:
        return tw_plan_corner_measure(plan, step);
    case TWITE_IMAGE_CORNERS:
        return plan_corners(plan, step, scored);
    default:
        return tw_plan_fourier_filter(plan, step->sigma, step->operation == TWITE_IMAGE_HIGHPASS);
    }
}

static twite_status read_steps(twite_image_step *steps, const twite_image_step *given,
                               size_t count) {
    if (count > TWITE_IMAGE_MAX_STEPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "step_count is %zu; the limit is %d", count,
                       TWITE_IMAGE_MAX_STEPS);
    for (size_t i = 0; i < count; i++) {
        char name[sizeof "steps[18446744073709551615]"];
        snprintf(name, sizeof name, "steps[%zu]", i);
        /* The caller's array is of the struct that the caller was built with. */
        TW_TRY(tw_step_read(&steps[i],
                            i ? (const char *)given + i * given->size : (const char *)given, name));
        if (steps[i].operation == TWITE_IMAGE_CORNERS && i + 1 < count)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "%s gives a list of corners, so it must be the last", name);
    }
    return TWITE_OK;
}

twite_status tw_plan_steps(tw_image_plan *plan, const twite_image_step *steps, size_t count) {
    twite_image_step read[TWITE_IMAGE_MAX_STEPS];
    TW_TRY(read_steps(read, steps, count));
    for (size_t i = 0; i < count; i++) {
        plan->hysteresis = NULL;
        plan->fourier = NULL;
        TW_TRY(plan_step(plan, &read[i], i > 0 && read[i - 1].operation == TWITE_IMAGE_HARRIS));
        if (read[i].type && !plan->corners)
            TW_TRY(tw_plan_conversion(plan, read[i].type));
    }
    return TWITE_OK;
}
