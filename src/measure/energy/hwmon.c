/* The energy and power channels of /sys/class/hwmon, and the rails of INA current monitors. */
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "measure/energy/grace.h"
#include "measure/energy/meter.h"

/* Channels 4 to 7 of an INA3221 are shunt voltages and a sum, not rails. */
enum { INA3221_RAILS = 3 };

/* A card that draws 500 W reads this where its driver gives mW in place of microwatts. */
static const double least_card_watts = 0.5;

/* The first row whose patterns match a chip and its channel's label says what that covers. */
static const struct {
    const char *chip, *label;
    tw_cover cover;
} known_channels[] = {{"ina3221*", "VDD_IN", TW_COVERS_SUPPLY},
                      {"ina3221*", "POM_5V_IN", TW_COVERS_SUPPLY},
                      {"ina3221*", "VDD_GPU_SOC", TW_COVERS_SHARE},
                      {"ina3221*", "VDD_CPU_CV", TW_COVERS_SHARE},
                      {"ina3221*", "VIN_SYS_5V0", TW_COVERS_SHARE},
                      {"power_meter", "*", TW_COVERS_SUPPLY},
                      {"amd_energy", "Esocket*", TW_COVERS_SOCKET},
                      {"amdgpu", "*", TW_COVERS_CARD},
                      {"i915", "*", TW_COVERS_CARD},
                      {"nouveau", "*", TW_COVERS_CARD},
                      {"xe", "*", TW_COVERS_CARD}};

typedef struct chip {
    const char *root;
    tw_domains *domains;
    const char *folder;
    tw_sysfs_word driver;
    char name[100];
    size_t first_domain, namesakes;
} chip;

static bool has_file(const chip *self, const char *kind, long channel, const char *suffix) {
    return tw_sysfs_exists(tw_sysfs_file(self->folder, "%s%ld_%s", kind, channel, suffix).text);
}

/* Only an APU has a north bridge, and only a card has a power cap or a fan. */
static tw_cover amdgpu_cover(const chip *self) {
    if (strcmp(tw_sysfs_text(self->folder, "in1_label").text, "vddnb") == 0)
        return TW_COVERS_APU;
    return has_file(self, "power", 1, "cap") || has_file(self, "fan", 1, "input")
               ? TW_COVERS_CARD
               : TW_COVERS_UNKNOWN;
}

static void place(const chip *self, tw_domain *channel, const char *label) {
    channel->cover = TW_COVERS_UNKNOWN;
    for (size_t i = TW_COUNT(known_channels); i-- > 0;) {
        if (fnmatch(known_channels[i].chip, self->driver.text, 0) == 0 &&
            fnmatch(known_channels[i].label, label, 0) == 0)
            channel->cover = known_channels[i].cover;
    }
    if (channel->cover != TW_COVERS_CARD)
        return;
    channel->other = self->first_domain;
    if (self->domains->count > self->first_domain)
        channel->cover = TW_COVERS_PART;
    else if (strcmp(self->driver.text, "amdgpu") == 0)
        channel->cover = amdgpu_cover(self);
}

static twite_status add_channel(const chip *self, tw_domain *channel, const char *kind, long number,
                                const char *suffix) {
    if (strcmp(tw_sysfs_text(self->folder, "%s%ld_enable", kind, number).text, "0") == 0)
        return TWITE_OK;
    tw_sysfs_word label = tw_sysfs_text(self->folder, "%s%ld_label", kind, number);
    if (!*label.text)
        snprintf(label.text, sizeof label.text, "%s%ld", kind, number);
    /* There are hundreds of these, each a part of a socket. */
    if (fnmatch("Ecore*", label.text, 0) == 0)
        return TWITE_OK;
    channel->meter = &tw_hwmon_meter;
    channel->unit = 1e-6; /* Microjoules, microwatts, or mV times mA. */
    snprintf(channel->name, sizeof channel->name, "%s/%s", self->name, label.text);
    memcpy(channel->source, tw_sysfs_file(self->folder, "%s%ld_%s", kind, number, suffix).text,
           sizeof channel->source);
    place(self, channel, label.text);
    return tw_domains_add(self->domains, channel);
}

/* A small rail may really draw milliwatts, and then its voltage and current bear that out. */
static bool is_borne_out(const chip *self) {
    int64_t millivolts = 0;
    int64_t milliamperes = 0;
    return fnmatch("ina2*", self->driver.text, 0) == 0 &&
           !tw_sysfs_number(tw_sysfs_file(self->folder, "in1_input").text, &millivolts) &&
           !tw_sysfs_number(tw_sysfs_file(self->folder, "curr1_input").text, &milliamperes) &&
           fabs(1e-6 * (double)millivolts * (double)milliamperes) < 10 * least_card_watts;
}

static bool is_channel(const char *file, const char *kind, const char *suffix, long *number) {
    size_t length = strlen(kind);
    if (strncmp(file, kind, length) != 0)
        return false;
    char *end = NULL;
    *number = strtol(file + length, &end, 10);
    return *end == '_' && strcmp(end + 1, suffix) == 0;
}

/* Of the files that show one channel, a counter is the best, and then an average. */
static twite_status add_file(void *context, const char *path, const char *file) {
    const chip *self = context;
    tw_domain channel = {0};
    long number = 0;
    if (is_channel(file, "curr", "input", &number)) {
        if (fnmatch("ina*", self->driver.text, 0) != 0 || number > INA3221_RAILS ||
            has_file(self, "power", number, "input") || !has_file(self, "in", number, "input"))
            return TWITE_OK;
        snprintf(channel.second_source, sizeof channel.second_source, "%s", path);
        return add_channel(self, &channel, "in", number, "input");
    }
    channel.is_counter = is_channel(file, "energy", "input", &number);
    bool is_average = is_channel(file, "power", "average", &number);
    if (!channel.is_counter && !is_average && !is_channel(file, "power", "input", &number))
        return TWITE_OK;
    if ((!channel.is_counter && has_file(self, "energy", number, "input")) ||
        (!channel.is_counter && !is_average && has_file(self, "power", number, "average")))
        return TWITE_OK;
    channel.least_watts = is_borne_out(self) ? 0 : least_card_watts;
    return add_channel(self, &channel, channel.is_counter ? "energy" : "power", number,
                       is_average ? "average" : "input");
}

static twite_status count_namesake(void *context, const char *folder, const char *entry) {
    (void)entry;
    chip *self = context;
    self->namesakes += strcmp(tw_sysfs_text(folder, "name").text, self->driver.text) == 0;
    return TWITE_OK;
}

/* Chips of one kind are told apart by their devices, since hwmon's numbers change between boots. */
static twite_status name_chip(chip *self, const char *entry) {
    TW_TRY(tw_sysfs_each(tw_sysfs_file(self->root, "class/hwmon").text, count_namesake, self));
    char link[TW_PATH_BYTES] = "";
    if (readlink(tw_sysfs_file(self->folder, "device").text, link, sizeof link - 1) > 0)
        entry = basename(link);
    bool is_alone = self->namesakes == 1;
    snprintf(self->name, sizeof self->name, "%s%s%.40s", self->driver.text, is_alone ? "" : "@",
             is_alone ? "" : entry);
    return TWITE_OK;
}

static twite_status add_chip(void *context, const char *folder, const char *entry) {
    chip self = *(const chip *)context;
    self.driver = tw_sysfs_text(folder, "name");
    /* Older drivers, ACPI's power meter among them, keep their files with the device. */
    tw_sysfs_path device = tw_sysfs_file(folder, "device");
    self.folder = *self.driver.text ? folder : device.text;
    self.driver = tw_sysfs_text(self.folder, "name");
    self.namesakes = self.folder != folder;
    self.first_domain = self.domains->count;
    /* Every battery shows here again. */
    if (!*self.driver.text ||
        tw_sysfs_exists(tw_sysfs_file(self.root, "class/power_supply/%s", self.driver.text).text))
        return TWITE_OK;
    TW_TRY(name_chip(&self, entry));
    return tw_sysfs_each(self.folder, add_file, &self);
}

static twite_status find_chips(const char *root, tw_domains *domains) {
    TW_TRY(tw_sysfs_each(tw_sysfs_file(root, "class/hwmon").text, add_chip,
                         &(chip){.root = root, .domains = domains}));
    tw_nest_grace_meters(domains);
    return TWITE_OK;
}

const tw_meter tw_hwmon_meter = {"hwmon", find_chips, tw_domain_read_files, NULL};
