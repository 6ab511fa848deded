/* What a format asks of the reader while it decodes. */
#include <inttypes.h>

#include "app/cli/machine.h"
#include "app/image/formats/reader.h"
#include "core/error.h"
#include "core/integer.h"

twite_status tw_image_damaged(const tw_image_reader *reader, const char *fault) {
    if (reader->frame > 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: frame %" PRIu64 " is damaged (%s); make it again",
                       reader->source.file.name, reader->frame, fault);
    return TW_FAIL(TWITE_ERROR_DATA, "%s: is a damaged %s file (%s); copy or save it again",
                   reader->source.file.name, reader->format->title, fault);
}

void tw_image_note_more(const tw_image_reader *reader, const char *parts) {
    tw_note(reader->notes, "%s: only the first of its %s is read", reader->source.file.name, parts);
}

twite_status tw_image_look_for_more(tw_image_reader *reader) {
    tw_source *source = &reader->source;
    TW_TRY(tw_source_peek(source, TW_IMAGE_MARK_BYTES));
    if (tw_image_format_matches(reader->format, tw_source_next(source), tw_source_ready(source)))
        tw_note(reader->notes, "%s: only the first of its images is read; pipe frames as PNM",
                reader->source.file.name);
    return TWITE_OK;
}

twite_status tw_image_set_shape(tw_image_reader *reader, uint64_t width, uint64_t height,
                                tw_npy_type samples) {
    if (width == 0 || height == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no pixels: it is %" PRIu64 " x %" PRIu64,
                       reader->source.file.name, width, height);
    if (width > TWITE_IMAGE_MAX_SIDE || height > TWITE_IMAGE_MAX_SIDE ||
        width * height > TWITE_IMAGE_MAX_PIXELS)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: claims %" PRIu64 " x %" PRIu64 " pixels, and the limit is %d a side and "
            "%" PRIu64 " in all; cut it into parts",
            reader->source.file.name, width, height, TWITE_IMAGE_MAX_SIDE, TWITE_IMAGE_MAX_PIXELS);
    reader->stored = (tw_image_shape){(size_t)width, (size_t)height, tw_pixel_type_for(samples)};
    return TWITE_OK;
}

twite_status tw_image_check_memory(const tw_image_reader *reader, uint64_t bytes) {
    double memory = (double)tw_machine_memory();
    double needed = (double)bytes + (double)reader->held_bytes;
    if (needed <= memory)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_MEMORY,
                   "%s: its %zu x %zu pixels need %.1f GB at once, and this machine has %.1f GB of "
                   "memory; cut it into parts",
                   reader->source.file.name, reader->stored.width, reader->stored.height,
                   needed / 1e9, memory / 1e9);
}

void *tw_image_hold(tw_image_reader *reader, uint64_t count, uint64_t element_bytes) {
    size_t bytes =
        tw_saturating_product(tw_at_most(SIZE_MAX, count), tw_at_most(SIZE_MAX, element_bytes));
    if (tw_image_check_memory(reader, bytes) != TWITE_OK)
        return NULL;
    reader->held_bytes += bytes;
    void *held = tw_arena_array(&reader->arena, bytes, 1);
    if (!held)
        tw_set_message("%s: %s", reader->source.file.name, twite_error_message());
    return held;
}

void tw_image_make_gray(tw_image_reader *reader, const void *from, tw_samples samples, size_t count,
                        void *to) {
    if (tw_make_gray(from, samples, count, to) && !reader->rounded) {
        reader->rounded = true;
        tw_note(reader->notes, "%s: its values are rounded to float32, which has 7 digits",
                reader->source.file.name);
    }
}
