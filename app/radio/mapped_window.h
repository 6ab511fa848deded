/* A stretch of a seekable file, mapped into memory for the length of one call. */
#ifndef TW_APP_RADIO_MAPPED_WINDOW_H
#define TW_APP_RADIO_MAPPED_WINDOW_H

#include "io/run/feed.h"

tw_window_mapper tw_with_mapped_window;

#endif
