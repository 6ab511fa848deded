/* Each tuning of a recording has outputs of its own: obs.fil, then obs_0001.fil, which sorts after
 * it. */
#ifndef TW_IO_WRITE_NUMBERED_FILES_H
#define TW_IO_WRITE_NUMBERED_FILES_H

#include "io/file/output_file.h"
#include "io/text/text.h"

/* The caller frees the name. */
twite_status tw_numbered_name(const char *path, size_t tuning, char **name);

/* Renames a file that the job does not use, and those that describe it, to end in .old. It may be
 * the user's own and not an earlier run's, so it is never removed. */
void tw_set_aside(const char *path, const tw_claims *claims, tw_notes *notes);

/* Before `path` is replaced: sets aside its numbered files beyond `last_tuning`. A series that
 * starts at 0, or that is older than `path`, is not of the run that wrote it, and stays. */
void tw_set_aside_later_tunings(const char *path, size_t last_tuning, const tw_claims *claims,
                                tw_notes *notes);

/* Removes `path` and then `suffix`, unless the job uses that file. */
void tw_remove_side_file(const char *path, const char *suffix, const tw_claims *claims);

#endif
