/* What `twite info` says of a file of spectra. */
#ifndef TW_APP_SPECTRA_DESCRIPTION_H
#define TW_APP_SPECTRA_DESCRIPTION_H

#include "app/cli/console.h"

twite_status tw_describe_spectra(const char *path, tw_console *console);

#endif
