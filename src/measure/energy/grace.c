#include "measure/energy/grace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"

/* From the outside in. A module holds a socket and its GPUs; a socket holds its rails and memory.
 */
typedef enum depth { NOT_GRACE, MODULE, SOCKET, RAIL } depth;

/* The firmware's names in power1_oem_info, which end in the socket's number. */
static const struct {
    const char *prefix;
    depth depth;
} names[] = {{"Module Power Socket ", MODULE},
             {"Grace Power Socket ", SOCKET},
             {"CPU Power Socket ", RAIL},
             {"SysIO Power Socket ", RAIL}};

typedef struct position {
    depth depth;
    long socket;
    tw_sysfs_word name;
} position;

static position position_of(const tw_domain *domain) {
    char folder[TW_PATH_BYTES];
    memcpy(folder, domain->source, sizeof folder);
    char *slash = strrchr(folder, '/');
    if (domain->meter != &tw_hwmon_meter || !slash)
        return (position){.depth = NOT_GRACE};
    *slash = '\0';
    tw_sysfs_word name = tw_sysfs_text(folder, "power1_oem_info");
    for (size_t i = 0; i < TW_COUNT(names); i++) {
        size_t length = strlen(names[i].prefix);
        if (strncmp(name.text, names[i].prefix, length) == 0)
            return (position){names[i].depth, strtol(name.text + length, NULL, 10), name};
    }
    return (position){.depth = NOT_GRACE};
}

/* A meter that fails or shows nothing must not hide the working ones inside it. */
static bool works(const tw_domains *domains, const tw_domain *domain) {
    int64_t microwatts = 0;
    return !domain->error && !tw_domain_read_patiently(domains, domain, &microwatts) &&
           microwatts > 0;
}

static void rename_channel(tw_domain *domain, const char *label) {
    size_t chip_length = strcspn(domain->name, "/");
    snprintf(domain->name + chip_length, sizeof domain->name - chip_length, "/%s", label);
}

void tw_nest_grace_meters(tw_domains *domains) {
    for (size_t index = 0; index < domains->count; index++) {
        tw_domain *inner = &domains->list[index];
        position own = position_of(inner);
        if (own.depth == NOT_GRACE)
            continue;
        rename_channel(inner, own.name.text);
        inner->cover = TW_COVERS_SOCKET;
        inner->holds_nvidia_cards = own.depth == MODULE && works(domains, inner);
        depth nearest = NOT_GRACE;
        for (size_t i = 0; i < domains->count; i++) {
            position outer = position_of(&domains->list[i]);
            if (outer.socket == own.socket && outer.depth > nearest && outer.depth < own.depth &&
                works(domains, &domains->list[i])) {
                nearest = outer.depth;
                inner->cover = TW_COVERS_PART;
                inner->other = i;
            }
        }
    }
}
