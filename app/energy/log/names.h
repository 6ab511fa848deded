/* What the name of a log's column says that it holds. */
#ifndef TW_APP_ENERGY_LOG_NAMES_H
#define TW_APP_ENERGY_LOG_NAMES_H

#include <stdbool.h>

typedef enum { TW_TIME, TW_POWER, TW_CURRENT, TW_VOLTAGE, TW_ENERGY, TW_QUANTITIES } tw_quantity;

/* As in flags, such as --time-unit. */
extern const char *const tw_quantity_names[TW_QUANTITIES];

typedef struct tw_meaning {
    tw_quantity quantity; /* TW_QUANTITIES stands for none. */
    double unit;          /* In seconds, watts, amperes, volts or joules; 0 if it is not known. */
    int rank; /* The highest of a quantity is read. It is 0 for a limit, a setting or the like. */
    bool is_mains; /* Only alternating current has it, as with the power factor. */
} tw_meaning;

/* Reads such names as "time (s)", "current_mA", "Power [W]", "U/V" or "watts". */
tw_meaning tw_meaning_of_name(const char *name);

/* Reads a unit alone, such as "mA" or "[ms]", in any letter case. */
tw_meaning tw_meaning_of_unit(const char *text);

#endif
