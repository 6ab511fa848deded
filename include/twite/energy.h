/** Joules from the machine's own meters: powercap (RAPL), hwmon, batteries and NVML.
 *
 * A domain is what one meter covers, such as a processor package or a supply rail. It covers every
 * process, not just the caller's. The total is a sum of domains that do not overlap. Nothing is
 * estimated: what was not measured is NaN.
 *
 * Any thread may make any call but destroy at any time. A thread of the object's own polls the
 * meters, so the child of a fork must neither use nor destroy it.
 */
#ifndef TWITE_ENERGY_H
#define TWITE_ENERGY_H

#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/** In place of a domain's index. */
#define TWITE_ENERGY_TOTAL SIZE_MAX

typedef struct twite_energy twite_energy;

/** Domains are chosen by lists of shell patterns with commas between them: "package-?,gpu0". It is
 * an error if a pattern matches none. The options may be freed once the object is made. */
typedef struct twite_energy_options {
    size_t size;            /**< sizeof(twite_energy_options) */
    const char *sysfs_root; /**< Stands for "/sys". */
    /** The domains to add up, in place of Twite's choice. Each must be readable, and those that are
     * known to overlap are refused. */
    const char *total;
    /** `scale_count` patterns, and the factors by which to multiply their domains' readings. */
    const char *const *scale_domains;
    const double *scale_factors;
    size_t scale_count;
} twite_energy_options;

/** Text in this struct and the next lasts as long as the object. */
typedef struct twite_energy_info {
    size_t size; /**< sizeof(twite_energy_info) */
    size_t domains;
    size_t domains_in_total; /**< 0 where there is no total. */
    const char *problem;     /**< Why there is no total, or what it lacks; or NULL. */
    const char *governor;    /**< Of the CPUs' frequency; NULL if unknown. */
} twite_energy_info;

typedef struct twite_energy_domain {
    size_t size;        /**< sizeof(twite_energy_domain) */
    const char *name;   /**< As "package-0/dram". No two are alike. */
    const char *meter;  /**< "powercap", "hwmon", "battery" or "nvml". */
    const char *source; /**< The file or device that is read. */
    const char *remark; /**< Why it cannot be read, or is not in the total; or NULL. */
    int readable, in_total;
} twite_energy_domain;

/** Later versions may add more. With the last three, the joules are NaN. */
typedef enum twite_energy_fault {
    TWITE_ENERGY_SOUND = 0,
    TWITE_ENERGY_TOO_LOW = 1,  /**< Implausibly few watts: the driver's unit may be wrong. */
    TWITE_ENERGY_TOO_HIGH = 2, /**< Implausibly many. */
    TWITE_ENERGY_STALLED = 3,  /**< The counter stood still for seconds, so joules may be lost. */
    TWITE_ENERGY_STILL = 4,    /**< It never moved: it is dead, or the region was too short. */
    TWITE_ENERGY_RESET = 5,    /**< The counter fell, and no wrap explains it. */
    TWITE_ENERGY_UNREAD = 6    /**< The meter could not be read, or there is none. */
} twite_energy_fault;

typedef struct twite_energy_reading {
    size_t size; /**< sizeof(twite_energy_reading) */
    double seconds, joules;
    uint64_t starts;
    /** The total has the highest fault of its domains, but one that is still among others that
     * move adds nothing, and counts as stalled. */
    twite_energy_fault fault;
} twite_energy_reading;

/** Finds the meters. It is no failure if there are none. `options` may be NULL. On failure
 * `*created` is NULL. */
TWITE_API twite_status twite_energy_create(const twite_energy_options *options,
                                           twite_energy **created);

/** Takes NULL. */
TWITE_API void twite_energy_destroy(twite_energy *energy);

TWITE_API twite_status twite_energy_describe(const twite_energy *energy, twite_energy_info *info);
TWITE_API twite_status twite_energy_describe_domain(const twite_energy *energy, size_t index,
                                                    twite_energy_domain *domain);

/** A region gathers time and energy while it has had more starts than stops, so it may repeat, and
 * what several threads spend in it at once counts once. Regions may nest and overlap. NULL is the
 * name "". Each call reads every meter. */
TWITE_API twite_status twite_energy_start(twite_energy *energy, const char *region);
TWITE_API twite_status twite_energy_stop(twite_energy *energy, const char *region);

/** What a region has gathered in one domain, or in TWITE_ENERGY_TOTAL. For one that is running,
 * that is as of the last poll, start or stop. */
TWITE_API twite_status twite_energy_read(twite_energy *energy, const char *region, size_t domain,
                                         twite_energy_reading *reading);

/** Forgets a region, running or not, if there is one of that name. */
TWITE_API twite_status twite_energy_forget(twite_energy *energy, const char *region);

#ifdef __cplusplus
}
#endif

#endif
