/* NVIDIA's cards, through the library that comes with their driver. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "measure/energy/meter.h"

/* These and the calls below are as in nvml.h, which building does not need. */
enum { NVML_SUCCESS = 0, NVML_NOT_SUPPORTED = 3, NVML_NO_PERMISSION = 4, NVML_NAME_BYTES = 96 };

typedef struct nvml {
    void *handle;
    int (*init)(void);
    int (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*name)(void *device, char *name, unsigned length);
    int (*milliwatts)(void *device, unsigned *power);
    int (*millijoules)(void *device, unsigned long long *energy); /* Old drivers lack it. */
} nvml;

static bool bind_call(const nvml *library, const char *name, void *call) {
    void *address = dlsym(library->handle, name);
    memcpy(call, &address, sizeof address);
    return address != NULL;
}

static bool load(nvml *library) {
    library->handle = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library->handle)
        return false;
    bind_call(library, "nvmlDeviceGetTotalEnergyConsumption", &library->millijoules);
    if (bind_call(library, "nvmlInit_v2", &library->init) &&
        bind_call(library, "nvmlShutdown", &library->shutdown) &&
        bind_call(library, "nvmlDeviceGetCount_v2", &library->count) &&
        bind_call(library, "nvmlDeviceGetHandleByIndex_v2", &library->device) &&
        bind_call(library, "nvmlDeviceGetName", &library->name) &&
        bind_call(library, "nvmlDeviceGetPowerUsage", &library->milliwatts) &&
        library->init() == NVML_SUCCESS)
        return true;
    dlclose(library->handle);
    return false;
}

/* Asked too often, NVML gives errors or zeros for a moment. */
static int read_card(const tw_domains *domains, const tw_domain *card, int64_t *value) {
    const nvml *library = domains->library;
    unsigned long long energy = 0;
    unsigned power = 0;
    int result = card->is_counter ? library->millijoules(card->device, &energy)
                                  : library->milliwatts(card->device, &power);
    *value = card->is_counter ? (int64_t)energy : power;
    if (result == NVML_NOT_SUPPORTED || result == NVML_NO_PERMISSION)
        return result == NVML_NOT_SUPPORTED ? ENOTSUP : EPERM;
    return result == NVML_SUCCESS && *value > 0 ? 0 : EAGAIN;
}

static twite_status add_card(tw_domains *domains, unsigned index) {
    const nvml *library = domains->library;
    tw_domain card = {.meter = &tw_nvml_meter, .cover = TW_COVERS_CARD, .unit = 1e-3};
    if (library->device(index, &card.device) != NVML_SUCCESS)
        return TWITE_OK;
    snprintf(card.name, sizeof card.name, "gpu%u", index);
    if (library->name(card.device, card.source, NVML_NAME_BYTES) != NVML_SUCCESS)
        snprintf(card.source, sizeof card.source, "NVIDIA card %u", index);
    unsigned long long energy = 0;
    unsigned power = 0;
    card.is_counter =
        library->millijoules && library->millijoules(card.device, &energy) == NVML_SUCCESS;
    if (!card.is_counter && library->milliwatts(card.device, &power) == NVML_NO_PERMISSION)
        snprintf(card.remark, sizeof card.remark, "%s: permission denied by NVML; run as root",
                 card.source);
    return tw_domains_add(domains, &card);
}

static twite_status find_cards(const char *root, tw_domains *domains) {
    (void)root;
    nvml *library = calloc(1, sizeof *library);
    if (!library)
        return TW_OUT_OF_MEMORY();
    if (!load(library)) {
        free(library);
        return TWITE_OK;
    }
    domains->library = library;
    unsigned count = 0;
    if (library->count(&count) != NVML_SUCCESS)
        return TWITE_OK;
    for (unsigned index = 0; index < count; index++)
        TW_TRY(add_card(domains, index));
    return TWITE_OK;
}

static void unload(tw_domains *domains) {
    nvml *library = domains->library;
    if (!library)
        return;
    library->shutdown();
    dlclose(library->handle);
    free(library);
}

const tw_meter tw_nvml_meter = {"nvml", find_cards, read_card, unload};
