/* Stands in for libnvidia-ml.so.1, with as many cards as STAND_IN_CARDS says.
 *
 * Card 0 counts the millijoules in the file "millijoules", and every third reading is a zero. Card
 * 1 has no counter, and draws 75 W. Card 2 has neither.
 */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, NOT_SUPPORTED = 3, DRIVER_NOT_LOADED = 9, LOST = 15 };

typedef struct nvmlDevice_st *nvmlDevice_t;

int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device);
int nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length);
int nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power);
int nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy);

static struct nvmlDevice_st { unsigned index; } cards[] = {{0}, {1}, {2}};

static unsigned card_count;

int nvmlInit_v2(void) {
    const char *text = getenv("STAND_IN_CARDS");
    card_count = text ? (unsigned)strtoul(text, NULL, 10) : 0;
    return card_count ? SUCCESS : DRIVER_NOT_LOADED;
}

int nvmlShutdown(void) {
    card_count = 0;
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = card_count;
    return card_count ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    *device = &cards[index];
    return SUCCESS;
}

int nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
    snprintf(name, length, "Stand-in %u", device->index);
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
    *power = 75000;
    return device->index == 2 ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
    static unsigned readings;
    if (device->index != 0)
        return NOT_SUPPORTED;
    char text[32] = "";
    FILE *file = fopen("millijoules", "r");
    if (!file)
        return LOST;
    *energy = fgets(text, sizeof text, file) && ++readings % 3 ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return SUCCESS;
}
