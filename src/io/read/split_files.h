/* Tells the files that start a recording of their own from those that were split off another. */
#ifndef TW_IO_READ_SPLIT_FILES_H
#define TW_IO_READ_SPLIT_FILES_H

#include "io/read/radio_file.h"

/* Each group is a file and those after it that have no header. There is room for one for each path.
 * Of several paths, none may be a pipe. */
twite_status tw_group_split_files(tw_paths paths, const tw_reading *reading, tw_paths *groups,
                                  size_t *count);

#endif
