/* Chooses domains that can be added without counting anything twice. */
#ifndef TW_MEASURE_ENERGY_TOTAL_H
#define TW_MEASURE_ENERGY_TOTAL_H

#include "measure/energy/meter.h"

/* Sets `in_total`, and gives each other domain a remark. `patterns` is the caller's choice, or
 * NULL. `problem` gets why there is no total or what it lacks, or else is left alone. */
twite_status tw_choose_total(tw_domains *domains, const char *patterns, const char *root,
                             char problem[TW_REMARK_BYTES]);

/* Whether a list of shell patterns, with commas between them, takes in the domain. */
bool tw_domain_matches(const tw_domain *domain, const char *patterns);

/* Refuses a list in which some pattern matches no domain. `option` is for the message. */
twite_status tw_check_patterns(const tw_domains *domains, const char *patterns, const char *option);

#endif
