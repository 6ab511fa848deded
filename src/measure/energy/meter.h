/* What each kind of energy meter implements: it finds its domains, and reads one. */
#ifndef TW_MEASURE_ENERGY_METER_H
#define TW_MEASURE_ENERGY_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "measure/energy/sysfs.h"
#include "twite/core.h"

enum { TW_DOMAIN_NAME_BYTES = 160, TW_REMARK_BYTES = TW_PATH_BYTES + 200 };

/* What a domain takes in. The total is built on the first of these, up to the platform, that can be
 * read. */
typedef enum tw_cover {
    TW_COVERS_PROCESSOR, /* A package or its memory, by RAPL. */
    TW_COVERS_SOCKET,    /* A package, by another driver. */
    TW_COVERS_APU,       /* A processor with its graphics. */
    TW_COVERS_SUPPLY,    /* The whole machine. */
    TW_COVERS_SHARE,     /* One of several rails that are known to make up the machine. */
    TW_COVERS_BATTERY,
    TW_COVERS_PLATFORM, /* The packages, and whatever else the maker chose. */
    TW_COVERS_CARD,     /* A graphics card. */
    TW_COVERS_PART,     /* Some of the domain `other`. */
    TW_COVERS_COPY,     /* The same as the domain `other`. */
    TW_COVERS_UNKNOWN
} tw_cover;

typedef struct tw_domain {
    const struct tw_meter *meter;
    char name[TW_DOMAIN_NAME_BYTES];
    char source[TW_PATH_BYTES];
    char second_source[TW_PATH_BYTES]; /* Of a current, where `source` has a voltage. */
    char remark[TW_REMARK_BYTES];
    void *device;
    tw_cover cover;
    size_t other;
    bool holds_nvidia_cards;        /* As a Grace Hopper module does. */
    bool is_counter;                /* Of energy. Otherwise a reading is a power. */
    double unit;                    /* Joules or watts in 1 of a reading. */
    int64_t range;                  /* Where a counter wraps; 0 if that is unknown. */
    double least_watts, most_watts; /* What is plausible. */
    int error;                      /* Of the first reading. */
    bool in_total;
} tw_domain;

/* All zeros is an empty list. */
typedef struct tw_domains {
    tw_domain *list;
    size_t count;
    void *library; /* NVML's, which the domains of that kind share. */
} tw_domains;

typedef struct tw_meter {
    const char *name;
    twite_status (*find)(const char *root, tw_domains *domains);
    /* Returns 0, or an errno. */
    int (*read)(const tw_domains *domains, const tw_domain *domain, int64_t *value);
    void (*close)(tw_domains *domains); /* Or NULL. */
} tw_meter;

extern const tw_meter tw_powercap_meter, tw_hwmon_meter, tw_battery_meter, tw_nvml_meter;

/* Takes a first reading, and adds a copy. If that fails and there is no remark yet, it says why. */
twite_status tw_domains_add(tw_domains *domains, const tw_domain *domain);

/* The index of the first domain of this name, or the count. */
size_t tw_domains_index(const tw_domains *domains, const char *name);

/* A tw_meter's read: the number in `source`, times that in `second_source` if there is one. */
int tw_domain_read_files(const tw_domains *domains, const tw_domain *domain, int64_t *value);

/* As the meter's read, but tries again for a moment where the meter has no value just now. */
int tw_domain_read_patiently(const tw_domains *domains, const tw_domain *domain, int64_t *value);

/* Asks every kind of meter. The list must be freed even on failure. */
twite_status tw_domains_find(tw_domains *domains, const char *root);
void tw_domains_free(tw_domains *domains);

#endif
