#include "io/read/packed.h"

#include "core/integer.h"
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
    packed.expand =
        dtype->bits < 8 ? tw_expand_kernels_for(isa)->expand[tw_log2(dtype->bits)] : NULL;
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
