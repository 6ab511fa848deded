/* Each tuning of a recording has files of its own: obs.fil, then obs_0001.fil, which sorts after
 * it. */
#ifndef TW_IO_WRITE_NAMING_H
#define TW_IO_WRITE_NAMING_H

#include "io/file/output_file.h"
#include "io/text/text.h"

typedef struct tw_naming {
    tw_output_rules rules;
    tw_notes *notes;
    const char *input_name;
    bool is_alone;         /* The file is of no run, so numbered files beside it are not its own. */
    bool is_endless;       /* It may come to any number. */
    size_t tuning;         /* The number of the file. */
    size_t last_tuning;    /* As far as is known beforehand. */
    uint64_t steps_before; /* Those of the earlier tunings. */
} tw_naming;

/* The name of an output for this tuning, which the caller frees. At the first, it also checks that
 * the names for the later ones are free. */
twite_status tw_naming_name(const tw_naming *self, const char *path, char **name);

/* Before an output of this tuning is committed. With `force`, it sets aside what an earlier run
 * left beside the file that this one replaces, and removes that one's side file. */
void tw_naming_clear_earlier(const tw_naming *self, const tw_output_file *file,
                             const char *side_suffix);

/* The same for an output that this tuning does not write. */
void tw_naming_leave_out(const tw_naming *self, const char *path);

#endif
