#include "app/image/formats/tiff_samples.h"

tw_npy_type tw_tiff_unpacked_type(tw_tiff_coding coding) {
    size_t bytes = coding.palette || coding.bits <= 8 ? 1 : coding.bits <= 16 ? 2 : 4;
    return (tw_npy_type){coding.is_signed ? 'i' : 'u', bytes, 1, false};
}

/* libtiff puts whole bytes in this machine's order. Other widths start with their highest bit. */
static uint32_t load(const uint8_t *from, size_t index, unsigned bits) {
    size_t first = index * bits;
    size_t end = (first + bits + 7) / 8;
    uint64_t value = 0;
    if (bits % 8 == 0 && TW_LITTLE_ENDIAN) {
        for (size_t at = end; at-- > first / 8;)
            value = value << 8 | from[at];
        return (uint32_t)value;
    }
    for (size_t at = first / 8; at < end; at++)
        value = value << 8 | from[at];
    return (uint32_t)(value >> (8 * end - first - bits));
}

void tw_tiff_unpack(const uint8_t *from, tw_tiff_coding coding, size_t count, void *to) {
    uint32_t largest = UINT32_MAX >> (32 - coding.bits);
    uint32_t sign = largest / 2 + 1;
    size_t bytes = tw_tiff_unpacked_type(coding).number_bytes;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = load(from, i, coding.bits);
        value = (coding.inverted ? ~value : value) & largest;
        if (coding.palette)
            value = coding.palette[value];
        else if (coding.is_signed)
            value = (value ^ sign) - sign;
        else if (coding.bits < 8)
            value = (value * UINT8_MAX + largest / 2) / largest;
        if (bytes == 1)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else if (bytes == 2)
            ((uint16_t *)to)[i] = (uint16_t)value;
        else
            ((uint32_t *)to)[i] = value;
    }
}

void tw_tiff_gray_palette(uint16_t *const colours[3], size_t count, uint8_t *grays) {
    /* Against the standard, some writers give colours of 8 bits. */
    unsigned all = 0;
    for (size_t i = 0; i < count; i++)
        all |= (unsigned)(colours[0][i] | colours[1][i] | colours[2][i]);
    int shift = all > UINT8_MAX ? 8 : 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t colour[3];
        for (size_t channel = 0; channel < 3; channel++)
            colour[channel] = (uint8_t)(colours[channel][i] >> shift);
        tw_make_gray(colour, tw_big_endian_samples(1, 3), 1, &grays[i]);
    }
}
