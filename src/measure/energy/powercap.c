/* RAPL and the other zones of /sys/class/powercap. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "measure/energy/meter.h"

typedef struct search {
    const char *root;
    tw_domains *domains;
    bool wants_mmio;
} search;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Intel's dies have counters of their own. Some kernels show AMD's one counter once for each. */
static bool is_mirror(const char *root, const tw_domain *die, const tw_domain *first_die) {
    enum { MICROJOULES_BETWEEN_READS = 2000000 };
    tw_sysfs_word processor = tw_sysfs_text(root, "devices/system/cpu/modalias");
    if (strstr(processor.text, ",ven"))
        return !strstr(processor.text, ",ven0000");
    int64_t ours = 0;
    int64_t theirs = 0;
    return !tw_sysfs_number(die->source, &ours) && !tw_sysfs_number(first_die->source, &theirs) &&
           fabs((double)ours - (double)theirs) < MICROJOULES_BETWEEN_READS;
}

static void relate(tw_domain *zone, tw_cover cover, size_t other) {
    zone->cover = cover;
    zone->other = other;
}

static void place_package(const search *self, tw_domain *zone) {
    zone->cover = TW_COVERS_PROCESSOR;
    const char *die = strstr(zone->name, "-die-");
    if (!die)
        return;
    char name[TW_DOMAIN_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s-die-0", (int)(die - zone->name), zone->name);
    size_t first = tw_domains_index(self->domains, name);
    if (first < self->domains->count && is_mirror(self->root, zone, &self->domains->list[first]))
        relate(zone, TW_COVERS_COPY, first);
}

/* Memory is filed under its package, but is no part of it. */
static void place(const search *self, tw_domain *zone, const char *name, const char *parent_name) {
    const tw_domains *domains = self->domains;
    size_t parent = tw_domains_index(domains, parent_name);
    if (starts_with(name, "package"))
        place_package(self, zone);
    else if (starts_with(name, "psys"))
        zone->cover = TW_COVERS_PLATFORM;
    else if (strcmp(name, "dram") == 0)
        zone->cover = TW_COVERS_PROCESSOR;
    else if (parent < domains->count)
        relate(zone, TW_COVERS_PART, parent);
}

/* The memory-mapped interface shows the same counters, so it serves only in place of a twin. */
static void place_second_view(const search *self, tw_domain *zone) {
    size_t twin = tw_domains_index(self->domains, zone->name);
    if (twin < self->domains->count && !self->domains->list[twin].error)
        relate(zone, TW_COVERS_COPY, twin);
    char name[TW_DOMAIN_NAME_BYTES];
    snprintf(name, sizeof name, "mmio/%.100s", zone->name);
    memcpy(zone->name, name, sizeof name);
}

/* An entry is TYPE:ZONE or TYPE:ZONE:SUBZONE. */
static twite_status add_zone(void *context, const char *folder, const char *entry) {
    const search *self = context;
    bool is_mmio = starts_with(entry, "intel-rapl-mmio:");
    tw_domain zone = {.meter = &tw_powercap_meter, .cover = TW_COVERS_UNKNOWN, .unit = 1e-6};
    zone.is_counter = tw_sysfs_exists(tw_sysfs_file(folder, "energy_uj").text);
    tw_sysfs_path source = tw_sysfs_file(folder, zone.is_counter ? "energy_uj" : "power_uw");
    if (is_mmio != self->wants_mmio || !tw_sysfs_exists(source.text))
        return TWITE_OK;
    memcpy(zone.source, source.text, sizeof zone.source);
    if (tw_sysfs_number(tw_sysfs_file(folder, "max_energy_range_uj").text, &zone.range) != 0)
        zone.range = 0;

    tw_sysfs_word name = tw_sysfs_text(folder, "name");
    tw_sysfs_word parent = {""};
    const char *last_colon = strrchr(entry, ':');
    if (last_colon != strchr(entry, ':'))
        parent =
            tw_sysfs_text(self->root, "class/powercap/%.*s/name", (int)(last_colon - entry), entry);
    snprintf(zone.name, sizeof zone.name, "%s%s%.64s", parent.text, *parent.text ? "/" : "",
             *name.text ? name.text : entry);
    if (is_mmio || starts_with(entry, "intel-rapl:"))
        place(self, &zone, name.text, parent.text);
    if (is_mmio)
        place_second_view(self, &zone);
    return tw_domains_add(self->domains, &zone);
}

static twite_status find_zones(const char *root, tw_domains *domains) {
    tw_sysfs_path folder = tw_sysfs_file(root, "class/powercap");
    TW_TRY(tw_sysfs_each(folder.text, add_zone, &(search){root, domains, false}));
    return tw_sysfs_each(folder.text, add_zone, &(search){root, domains, true});
}

const tw_meter tw_powercap_meter = {"powercap", find_zones, tw_domain_read_files, NULL};
