#include "io/read/vdif/packet.h"

#include "core/integer.h"

enum { WITNESSES = 16, NEAR_PACKETS = 4096 };

/* Samples can look like one header and its neighbour, if every byte is tried as their start. */
enum { NEIGHBOURS_OF_A_SHIFTED_HEADER = 3 };

/* How far to look for the next header, before the packet ahead of the damage is judged. */
enum { FEWEST_SEARCHED_PACKETS = 4, MOST_SEARCHED_PACKETS = 64, SEARCHED_BYTES = 1 << 20 };

bool tw_vdif_is_plausible(tw_vdif_header header) {
    size_t bytes = tw_vdif_packet_bytes(header);
    return !tw_vdif_is_flagged(header) && bytes > tw_vdif_header_bytes(header) &&
           bytes <= TW_VDIF_MOST_PACKET_BYTES;
}

/* Close in time but not the same packet, which raw samples that repeat would give. */
static bool is_neighbour(tw_vdif_header a, tw_vdif_header b) {
    if ((a.words[1] ^ b.words[1]) >> TW_VDIF_NUMBER_BITS)
        return false;
    if (a.words[0] != b.words[0])
        return b.words[0] == a.words[0] + 1 && (b.words[1] & 0xFFFFFF) < NEAR_PACKETS;
    if (a.words[1] == b.words[1])
        return tw_vdif_thread(a) != tw_vdif_thread(b);
    return b.words[1] - a.words[1] + NEAR_PACKETS < 2 * NEAR_PACKETS;
}

static bool is_borne_out(const char *packet, size_t bytes, size_t fewest_neighbours) {
    tw_vdif_header model = tw_vdif_header_at(packet);
    size_t length = tw_vdif_packet_bytes(model);
    size_t neighbours = 0;
    size_t strangers = 0;
    for (size_t i = 1; i <= WITNESSES && i * length + sizeof model <= bytes; i++) {
        tw_vdif_header header = tw_vdif_header_at(packet + i * length);
        if (tw_vdif_is_flagged(header))
            continue;
        if (tw_vdif_is_like(header, model))
            neighbours += is_neighbour(model, header);
        else
            strangers++;
    }
    return neighbours > strangers && neighbours >= fewest_neighbours;
}

bool tw_vdif_find_model(const char *head, size_t bytes, size_t *offset) {
    for (*offset = 0; *offset + TW_VDIF_HEADER_BYTES <= bytes; ++*offset) {
        tw_vdif_header header = tw_vdif_header_at(head + *offset);
        if (tw_vdif_is_plausible(header) &&
            is_borne_out(head + *offset, bytes - *offset,
                         *offset % tw_vdif_packet_bytes(header) ? NEIGHBOURS_OF_A_SHIFTED_HEADER
                                                                : 1))
            return true;
    }
    return false;
}

/* The first header after the first byte; 0 if there is none. */
static size_t find_next_header(tw_vdif_header model, const char *bytes, size_t count) {
    enum { MARK = 2 * sizeof(uint32_t) };
    for (size_t from = 1; from + sizeof model <= count; from++) {
        const char *mark =
            memmem(bytes + from + MARK, count - from - sizeof model + sizeof(uint32_t),
                   &model.words[2], sizeof(uint32_t));
        if (!mark)
            break;
        from = (size_t)(mark - bytes) - MARK;
        if (tw_vdif_is_like(tw_vdif_header_at(bytes + from), model))
            return from;
    }
    return 0;
}

/* Whether the `count` bytes after a packet begin as the next header would: with the seconds. */
static bool starts_as_header(tw_vdif_header before, const char *bytes, size_t count) {
    uint32_t seconds = before.words[0];
    memcpy(&seconds, bytes, tw_min(count, sizeof seconds));
    return (seconds - before.words[0] + 1) % (UINT32_C(1) << 31) <= 2;
}

/* Recorders put a word over and over in place of packets. It must start just at `end`. */
static bool starts_a_fill(const char *end) {
    enum { WORD = sizeof(uint32_t) };
    return memcmp(end, end + WORD, TW_VDIF_LEGACY_BYTES - WORD) == 0 &&
           memcmp(end - WORD, end, WORD) != 0;
}

/* An invalid packet may hold anything but for its flag. */
static bool are_flagged(const char *bytes, size_t count, size_t length) {
    size_t at = length;
    while (at + sizeof(tw_vdif_header) <= count &&
           tw_vdif_is_flagged(tw_vdif_header_at(bytes + at)))
        at += length;
    return at + sizeof(tw_vdif_header) > count && at >= FEWEST_SEARCHED_PACKETS * length;
}

/* No header follows the packet. Either that header is damaged, or the packet itself is. */
static tw_vdif_piece judge_packet(tw_vdif_header model, const char *bytes, size_t count,
                                  bool is_all) {
    size_t length = tw_vdif_packet_bytes(model);
    size_t next = find_next_header(model, bytes, count);
    if (next > 0 && next < length)
        return (tw_vdif_piece){TW_VDIF_SPOILED, next};
    if (count < length)
        return (tw_vdif_piece){TW_VDIF_CUT, count};
    bool keeps_step = next > 0
                          ? next % length == 0
                          : (is_all && count % length == 0) || are_flagged(bytes, count, length);
    bool whole = keeps_step ||
                 starts_as_header(tw_vdif_header_at(bytes), bytes + length, count - length) ||
                 (count >= length + TW_VDIF_LEGACY_BYTES && starts_a_fill(bytes + length));
    return (tw_vdif_piece){whole ? TW_VDIF_WHOLE : TW_VDIF_SPOILED, length};
}

tw_vdif_piece tw_vdif_first_piece(tw_vdif_header model, const char *bytes, size_t count,
                                  bool ended) {
    size_t length = tw_vdif_packet_bytes(model);
    if (count < sizeof model)
        return (tw_vdif_piece){ended && count > 0 ? TW_VDIF_CUT : TW_VDIF_UNDECIDED, count};
    if (!tw_vdif_is_like(tw_vdif_header_at(bytes), model)) {
        size_t next = find_next_header(model, bytes, count);
        return (tw_vdif_piece){TW_VDIF_JUNK, next > 0 ? next
                                             : ended  ? count
                                                      : count + 1 - sizeof model};
    }
    if (count >= length + sizeof model && tw_vdif_is_like(tw_vdif_header_at(bytes + length), model))
        return (tw_vdif_piece){TW_VDIF_WHOLE, length};
    size_t searched =
        length * tw_clamp(SEARCHED_BYTES / length, FEWEST_SEARCHED_PACKETS, MOST_SEARCHED_PACKETS) +
        sizeof model;
    if (count < searched && !ended)
        return (tw_vdif_piece){TW_VDIF_UNDECIDED, count};
    return judge_packet(model, bytes, tw_min(count, searched), count < searched);
}
