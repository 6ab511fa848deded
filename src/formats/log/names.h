/* What the name of a log's column says that it holds. */
#ifndef TW_FORMATS_LOG_NAMES_H
#define TW_FORMATS_LOG_NAMES_H

#include <stdbool.h>

typedef enum tw_quantity {
    TW_TIME,
    TW_POWER,
    TW_CURRENT,
    TW_VOLTAGE,
    TW_QUANTITIES /* Also stands for none. */
} tw_quantity;

/* As in flags, such as --time-unit. */
extern const char *const tw_quantity_names[TW_QUANTITIES];

typedef struct tw_meaning {
    tw_quantity quantity;
    double unit; /* In seconds, watts, amperes or volts; 0 if it is not given. */
    int rank;    /* Of several columns of one quantity, the highest is the one that is meant. */
} tw_meaning;

/* Reads such names as "time (s)", "current_mA", "Power [W]", "U/V" or "watts". */
tw_meaning tw_meaning_of_name(const char *name);

/* How a column of power, current or voltage stands to what is drawn. */
typedef enum tw_role {
    TW_ROLE_PART,  /* It may be one of several, as "GPU power" is. */
    TW_ROLE_WHOLE, /* A total, or a name that says no more than the quantity. */
    TW_ROLE_ASIDE, /* A limit, a setting, an extreme, a shunt's drop or an energy. */
    TW_ROLE_MAINS  /* An aside that only alternating current has, such as the power factor. */
} tw_role;

tw_role tw_role_of_name(const char *name, tw_quantity quantity);

/* Reads a unit alone, such as "mA" or "[ms]", in any letter case. */
tw_meaning tw_meaning_of_unit(const char *text);

#endif
