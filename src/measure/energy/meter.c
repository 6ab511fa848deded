#include "measure/energy/meter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/error.h"
#include "core/integer.h"

static const tw_meter *const meters[] = {&tw_powercap_meter, &tw_hwmon_meter, &tw_battery_meter,
                                         &tw_nvml_meter};

/* More than any one server draws. */
static const double most_watts = 20e3;

int tw_domain_read_files(const tw_domains *domains, const tw_domain *domain, int64_t *value) {
    (void)domains;
    int64_t factor = 1;
    int error = tw_sysfs_number(domain->source, value);
    if (!error && *domain->second_source)
        error = tw_sysfs_number(domain->second_source, &factor);
    return !error && __builtin_mul_overflow(*value, factor, value) ? ERANGE : error;
}

int tw_domain_read_patiently(const tw_domains *domains, const tw_domain *domain, int64_t *value) {
    enum { FIRST_PAUSE_NANOSECONDS = 100000, TRIES = 12 }; /* 0.4 s in all. */
    int error = domain->meter->read(domains, domain, value);
    for (int i = 0; error == EAGAIN && i < TRIES; i++) {
        nanosleep(&(struct timespec){.tv_nsec = (long)FIRST_PAUSE_NANOSECONDS << i}, NULL);
        error = domain->meter->read(domains, domain, value);
    }
    return error;
}

static void explain(tw_domain *domain) {
    char cause[64];
    if (domain->error == EACCES || domain->error == EPERM)
        snprintf(domain->remark, sizeof domain->remark,
                 "%s: permission denied; run as root, or have root allow it with chmod a+r",
                 domain->source);
    else
        snprintf(domain->remark, sizeof domain->remark, "%s: cannot read: %s", domain->source,
                 domain->error == EAGAIN ? "it gives no number"
                                         : strerror_r(domain->error, cause, sizeof cause));
}

twite_status tw_domains_add(tw_domains *domains, const tw_domain *domain) {
    tw_domain *list = realloc(domains->list, (domains->count + 1) * sizeof *list);
    if (!list)
        return TW_OUT_OF_MEMORY();
    domains->list = list;
    tw_domain *added = &list[domains->count++];
    *added = *domain;
    added->most_watts = most_watts;
    int64_t value = 0;
    added->error = tw_domain_read_patiently(domains, added, &value);
    if (added->error && !*added->remark)
        explain(added);
    return TWITE_OK;
}

size_t tw_domains_index(const tw_domains *domains, const char *name) {
    size_t index = 0;
    while (index < domains->count && strcmp(domains->list[index].name, name) != 0)
        index++;
    return index;
}

static void number_namesakes(tw_domains *domains) {
    for (size_t i = 0; i < domains->count; i++) {
        char *name = domains->list[i].name;
        size_t length = tw_min(strlen(name), TW_DOMAIN_NAME_BYTES - 16);
        for (unsigned number = 2; tw_domains_index(domains, name) < i; number++)
            snprintf(name + length, TW_DOMAIN_NAME_BYTES - length, "#%u", number);
    }
}

twite_status tw_domains_find(tw_domains *domains, const char *root) {
    for (size_t i = 0; i < TW_COUNT(meters); i++)
        TW_TRY(meters[i]->find(root, domains));
    number_namesakes(domains);
    return TWITE_OK;
}

void tw_domains_free(tw_domains *domains) {
    for (size_t i = 0; i < TW_COUNT(meters); i++) {
        if (meters[i]->close)
            meters[i]->close(domains);
    }
    free(domains->list);
    *domains = (tw_domains){0};
}
