/* The cards of a GUPPI RAW header. */
#ifndef TW_IO_READ_GUPPI_HEADER_H
#define TW_IO_READ_GUPPI_HEADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TW_GUPPI_CARD_BYTES = 80, TW_GUPPI_MOST_HEADER_BYTES = 4096 * TW_GUPPI_CARD_BYTES };

/* The cards before END. */
typedef struct tw_guppi_header {
    const char *cards;
    size_t count;
} tw_guppi_header;

typedef enum tw_guppi_scan {
    TW_GUPPI_WHOLE,
    TW_GUPPI_UNFINISHED,
    TW_GUPPI_NOT_CARDS
} tw_guppi_scan;

/* The header has the cards that were found, also if it is not whole. */
tw_guppi_scan tw_guppi_scan_header(const char *text, size_t bytes, tw_guppi_header *header);

/* The first value of `key`, in any letter case, without quotes or a comment. An empty one counts as
 * none. */
bool tw_guppi_find(tw_guppi_header header, const char *key, char value[TW_GUPPI_CARD_BYTES]);

#endif
