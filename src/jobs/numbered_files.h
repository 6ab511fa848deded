/* Each tuning of a recording has outputs of its own: obs.fil, then obs_0001.fil, which sorts after
 * it. */
#ifndef TW_JOBS_NUMBERED_FILES_H
#define TW_JOBS_NUMBERED_FILES_H

#include "formats/output_file.h"
#include "formats/text.h"

/* The caller frees the name. */
twite_status tw_numbered_name(const char *path, size_t tuning, char **name);

/* Removes `path` and then `suffix`, unless the job uses that file. Says whether it did. */
bool tw_remove_output(const char *path, const char *suffix, const tw_claims *claims);

/* Before `path` is replaced: removes the numbered files of the run that wrote it, and those whose
 * names add `side_suffix`, which may be NULL. The user may have numbered files of their own, so it
 * takes only a series that starts at 1 and was written in order, after `path`. */
void tw_remove_later_tunings(const char *path, const char *side_suffix, const tw_claims *claims,
                             tw_notes *notes);

#endif
