/* An output's options, as a caller gives them. */
#ifndef TW_IO_PUBLIC_OPTIONS_H
#define TW_IO_PUBLIC_OPTIONS_H

#include "twite/io.h"

/* Copies them, and refuses values that the command's flags could not have. */
twite_status tw_read_output_options(twite_output_options *options,
                                    const twite_output_options *given);

#endif
