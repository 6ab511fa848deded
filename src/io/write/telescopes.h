/* Telescopes by the numbers that SIGPROC files give them. */
#ifndef TW_IO_WRITE_TELESCOPES_H
#define TW_IO_WRITE_TELESCOPES_H

#include <stddef.h>

/* PRESTO's number for a name or a usual alias, in any letter case. 0, its "fake", if there is none.
 */
size_t tw_telescope_id(const char *name);

/* Empty for a number that is not known. */
const char *tw_telescope_name(size_t id);

#endif
