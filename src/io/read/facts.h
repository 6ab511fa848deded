/* What a recording holds, and which header field or option each value came from. */
#ifndef TW_IO_READ_FACTS_H
#define TW_IO_READ_FACTS_H

#include <stdio.h>

#include "io/read/reader.h"
#include "io/text/json.h"

/* Text in which options are named as a front end spells them, and not between backquotes. */
typedef struct tw_spelling {
    char text[2 * TW_NOTE_BYTES];
} tw_spelling;

typedef tw_spelling tw_speller(const char *text);

/* Returns the facts, and also prints them unless `table` is NULL. `spell` may be NULL. */
json_object *tw_reader_facts(const tw_reader *reader, FILE *table, tw_speller *spell);

#endif
