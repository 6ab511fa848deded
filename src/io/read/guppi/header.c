#include "io/read/guppi/header.h"

#include <string.h>
#include <strings.h>

enum { KEY_BYTES = 8 };

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n' || letter == '\0';
}

static size_t skip_blanks(const char *card, size_t place) {
    while (place < TW_GUPPI_CARD_BYTES && is_blank(card[place]))
        place++;
    return place;
}

/* The place of what follows the key and any blanks, or 0 if the card has another key. */
static size_t after_key(const char *card, const char *key) {
    size_t start = 0;
    while (start < KEY_BYTES && card[start] == ' ')
        start++;
    if ((card[start] ^ key[0]) & ~0x20)
        return 0;
    size_t length = strlen(key);
    return strncasecmp(card + start, key, length) == 0 ? skip_blanks(card, start + length) : 0;
}

tw_guppi_scan tw_guppi_scan_header(const char *text, size_t bytes, tw_guppi_header *header) {
    for (*header = (tw_guppi_header){text, 0}; header->count < bytes / TW_GUPPI_CARD_BYTES;
         header->count++) {
        const char *card = text + header->count * TW_GUPPI_CARD_BYTES;
        if (after_key(card, "END") == TW_GUPPI_CARD_BYTES)
            return TW_GUPPI_WHOLE;
        for (size_t i = 0; i < KEY_BYTES; i++) {
            unsigned char letter = (unsigned char)card[i];
            if ((letter < ' ' && letter != '\t') || letter > '~')
                return TW_GUPPI_NOT_CARDS;
        }
    }
    return bytes < TW_GUPPI_MOST_HEADER_BYTES ? TW_GUPPI_UNFINISHED : TW_GUPPI_NOT_CARDS;
}

static void copy_value(const char *card, size_t place, char value[TW_GUPPI_CARD_BYTES]) {
    place = skip_blanks(card, place);
    char end = '/';
    if (place < TW_GUPPI_CARD_BYTES && (card[place] == '\'' || card[place] == '"')) {
        end = card[place];
        place = skip_blanks(card, place + 1);
    }
    size_t length = 0;
    for (; place < TW_GUPPI_CARD_BYTES; place++) {
        /* A quote that is doubled stands for itself. */
        if (card[place] == end &&
            (end == '/' || ++place == TW_GUPPI_CARD_BYTES || card[place] != end))
            break;
        value[length++] = card[place];
    }
    while (length > 0 && is_blank(value[length - 1]))
        length--;
    value[length] = '\0';
}

bool tw_guppi_find(tw_guppi_header header, const char *key, char value[TW_GUPPI_CARD_BYTES]) {
    value[0] = '\0';
    for (size_t i = 0; i < header.count && !value[0]; i++) {
        const char *card = header.cards + i * TW_GUPPI_CARD_BYTES;
        size_t place = after_key(card, key);
        if (place > 0 && place < TW_GUPPI_CARD_BYTES && card[place] == '=')
            copy_value(card, place + 1, value);
    }
    return value[0];
}
