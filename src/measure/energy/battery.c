/* The batteries of /sys/class/power_supply, which measure the machine while they discharge. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "measure/energy/meter.h"

static tw_sysfs_word status_of(const tw_domain *battery) {
    tw_sysfs_path folder;
    memcpy(folder.text, battery->source, sizeof folder.text);
    *strrchr(folder.text, '/') = '\0';
    return tw_sysfs_text(folder.text, "status");
}

/* Drivers disagree on the sign of a discharge. */
static int read_discharge(const tw_domains *domains, const tw_domain *battery, int64_t *value) {
    tw_sysfs_word status = status_of(battery);
    if (strcmp(status.text, "Discharging") != 0)
        return *status.text ? ENODATA : EAGAIN;
    int error = tw_domain_read_files(domains, battery, value);
    return !error && *value < 0 && __builtin_sub_overflow(0, *value, value) ? ERANGE : error;
}

static twite_status add_supply(void *domains, const char *folder, const char *entry) {
    /* A mouse's battery has the scope of a device. */
    if (strcmp(tw_sysfs_text(folder, "type").text, "Battery") != 0 ||
        strcmp(tw_sysfs_text(folder, "scope").text, "Device") == 0)
        return TWITE_OK;
    tw_domain battery = {.meter = &tw_battery_meter, .cover = TW_COVERS_BATTERY, .unit = 1e-6};
    snprintf(battery.name, sizeof battery.name, "%s", entry);
    memcpy(battery.source, tw_sysfs_file(folder, "power_now").text, TW_PATH_BYTES);
    if (!tw_sysfs_exists(battery.source)) {
        memcpy(battery.source, tw_sysfs_file(folder, "voltage_now").text, TW_PATH_BYTES);
        memcpy(battery.second_source, tw_sysfs_file(folder, "current_now").text, TW_PATH_BYTES);
        battery.unit = 1e-12;
    }
    if (!tw_sysfs_exists(battery.source))
        return TWITE_OK;
    if (strcmp(status_of(&battery).text, "Discharging") != 0)
        snprintf(battery.remark, sizeof battery.remark,
                 "%s is not discharging; unplug the machine to measure with it", battery.name);
    return tw_domains_add(domains, &battery);
}

static twite_status find_batteries(const char *root, tw_domains *domains) {
    return tw_sysfs_each(tw_sysfs_file(root, "class/power_supply").text, add_supply, domains);
}

const tw_meter tw_battery_meter = {"battery", find_batteries, read_discharge, NULL};
