#include "io/read/packed.h"

#include <string.h>

#include "core/integer.h"
#include "core/memory.h"
#include "unpack/shape.h"

/* A piece stays in L1, unless its steps are so wide that it would give each plane under a line. */
enum { PIECE_BYTES = 16 << 10, LEAST_PIECE_STEPS = 64 };

tw_packed tw_packed_layout(tw_isa isa, const tw_dtype *dtype, tw_bit_coding coding, size_t inputs) {
    size_t parts = dtype->complex_samples ? 2 : 1;
    size_t sample_bytes = parts * tw_number_bytes(dtype->type);
    tw_packed packed = {.coding = coding,
                        .separate = tw_separate_kernels_for(isa)->separate[tw_log2(sample_bytes)],
                        .step_numbers = inputs * parts,
                        .step_bits = inputs * parts * dtype->bits,
                        .sample_bytes = sample_bytes,
                        .step_bytes = inputs * sample_bytes,
                        .piece_steps = SIZE_MAX};
    const tw_expand_kernels *kernels = tw_expand_kernels_for(isa);
    packed.coding.bits = (unsigned)dtype->bits;
    packed.expand = dtype->is_packed  ? kernels->widen
                    : dtype->bits < 8 ? kernels->expand[tw_log2(dtype->bits)]
                                      : NULL;
    packed.convert = tw_convert_kernels_for(isa)->convert[dtype->coding];
    if (packed.expand || packed.convert)
        packed.piece_steps = tw_min(tw_max(PIECE_BYTES / packed.step_bytes, LEAST_PIECE_STEPS),
                                    TW_PACKED_ROOM_BYTES / packed.step_bytes);
    return packed;
}

const char *tw_packed_view(const tw_packed *packed, const char *bytes, size_t first, size_t count,
                           char *room) {
    if (packed->expand)
        packed->expand(&packed->coding, bytes, first * packed->step_numbers,
                       count * packed->step_numbers, room);
    else if (packed->convert)
        packed->convert(bytes + first * packed->step_bits / 8, count * packed->step_numbers, room);
    else
        return bytes + first * packed->step_bytes;
    return room;
}

void tw_packed_unpack(const tw_packed *packed, const char *bytes, size_t first,
                      const tw_plane_part *part) {
    const twite_planes *planes = part->planes;
    size_t size = packed->sample_bytes;
    char *plane = planes->samples + part->stream * planes->stream_pitch + part->done * size;
    if (packed->step_bytes == size) {
        const char *steps = tw_packed_view(packed, bytes, first, part->count, plane);
        if (steps != plane)
            memcpy(plane, steps, part->count * size);
        return;
    }
    _Alignas(TW_CACHE_LINE) char room[TW_PACKED_ROOM_BYTES];
    for (size_t done = 0, count = 0; done < part->count; done += count) {
        count = tw_min(part->count - done, packed->piece_steps);
        const char *steps = tw_packed_view(packed, bytes, first + done, count, room);
        packed->separate(&(tw_separation){
            steps + (part->first_input + planes->first_channel) * size, count, packed->step_bytes,
            planes->channels, plane + done * size, 1, 0, planes->channel_pitch});
    }
}
