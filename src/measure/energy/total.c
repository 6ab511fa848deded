#include "measure/energy/total.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

/* Copies the first pattern of a list, and returns the rest, or NULL after the last. */
static const char *take_pattern(const char *patterns, char pattern[TW_DOMAIN_NAME_BYTES]) {
    patterns += strspn(patterns, " ");
    size_t length = strcspn(patterns, ",");
    snprintf(pattern, TW_DOMAIN_NAME_BYTES, "%.*s", (int)length, patterns);
    return patterns[length] ? patterns + length + 1 : NULL;
}

/* "dram" also stands for every package's, and "ina226" for all of that chip's channels. */
static bool matches_one(const tw_domain *domain, const char *pattern) {
    const char *slash = strrchr(domain->name, '/');
    if (fnmatch(pattern, domain->name, FNM_PATHNAME) == 0)
        return true;
    if (domain->meter == &tw_hwmon_meter && fnmatch(pattern, domain->name, FNM_LEADING_DIR) == 0)
        return true;
    return slash && domain->cover != TW_COVERS_COPY && fnmatch(pattern, slash + 1, 0) == 0;
}

bool tw_domain_matches(const tw_domain *domain, const char *patterns) {
    char pattern[TW_DOMAIN_NAME_BYTES];
    while (patterns) {
        patterns = take_pattern(patterns, pattern);
        if (matches_one(domain, pattern))
            return true;
    }
    return false;
}

twite_status tw_check_patterns(const tw_domains *domains, const char *patterns,
                               const char *option) {
    char pattern[TW_DOMAIN_NAME_BYTES];
    while (patterns) {
        patterns = take_pattern(patterns, pattern);
        bool found = false;
        for (size_t i = 0; i < domains->count; i++)
            found = found || matches_one(&domains->list[i], pattern);
        if (!found)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: no domain is named '%s'", option, pattern);
    }
    return TWITE_OK;
}

static const tw_domain *original(const tw_domains *domains, const tw_domain *domain) {
    while (domain->cover == TW_COVERS_COPY)
        domain = &domains->list[domain->other];
    return domain;
}

static bool is_known_to_hold(const tw_domains *domains, const tw_domain *outer,
                             const tw_domain *inner) {
    outer = original(domains, outer);
    inner = original(domains, inner);
    while (inner->cover == TW_COVERS_PART && inner != outer)
        inner = original(domains, &domains->list[inner->other]);
    if (inner == outer || (outer->holds_nvidia_cards && inner->meter == &tw_nvml_meter))
        return true;
    if (inner->cover == outer->cover)
        return false;
    if (outer->cover == TW_COVERS_SUPPLY || outer->cover == TW_COVERS_BATTERY)
        return true;
    return inner->cover <= TW_COVERS_APU && outer->cover <= TW_COVERS_PLATFORM;
}

static twite_status take_callers_choice(tw_domains *domains, const char *patterns) {
    TW_TRY(tw_check_patterns(domains, patterns, "total"));
    for (tw_domain *next = domains->list; next < domains->list + domains->count; next++) {
        next->in_total = tw_domain_matches(next, patterns);
        if (next->in_total && next->error)
            return TW_FAIL(TWITE_ERROR_IO, "%s", next->remark);
        for (const tw_domain *earlier = domains->list; next->in_total && earlier < next;
             earlier++) {
            if (earlier->in_total && (is_known_to_hold(domains, earlier, next) ||
                                      is_known_to_hold(domains, next, earlier)))
                return TW_FAIL(TWITE_ERROR_ARGUMENT, "total: %s and %s overlap; choose one of them",
                               earlier->name, next->name);
        }
    }
    return TWITE_OK;
}

static size_t count_readable(const tw_domains *domains, tw_cover cover) {
    size_t count = 0;
    for (size_t i = 0; i < domains->count; i++)
        count += !domains->list[i].error && domains->list[i].cover == cover;
    return count;
}

static size_t take(tw_domains *domains, tw_cover cover, size_t most) {
    size_t taken = 0;
    for (size_t i = 0; i < domains->count && taken < most; i++) {
        if (!domains->list[i].error && domains->list[i].cover == cover) {
            domains->list[i].in_total = true;
            taken++;
        }
    }
    return taken;
}

static bool is_held_by_total(const tw_domains *domains, const tw_domain *domain) {
    for (size_t i = 0; i < domains->count; i++) {
        if (domains->list[i].in_total && is_known_to_hold(domains, &domains->list[i], domain))
            return true;
    }
    return false;
}

static void take_cards(tw_domains *domains) {
    for (size_t i = 0; i < domains->count; i++) {
        tw_domain *card = &domains->list[i];
        if (!card->error && card->cover == TW_COVERS_CARD && !is_held_by_total(domains, card))
            card->in_total = true;
    }
}

/* Returns the cover that the total is built on. */
static tw_cover take_own_choice(tw_domains *domains) {
    tw_cover base = TW_COVERS_PROCESSOR;
    while (base < TW_COVERS_CARD && count_readable(domains, base) == 0)
        base++;
    size_t taken = take(domains, base, base == TW_COVERS_SUPPLY ? 1 : SIZE_MAX);
    if (base <= TW_COVERS_APU)
        take_cards(domains);
    if (taken == 0 && count_readable(domains, TW_COVERS_UNKNOWN) == 1)
        take(domains, TW_COVERS_UNKNOWN, 1);
    return base;
}

static void explain_absence(const tw_domains *domains, tw_domain *domain, bool is_callers_choice) {
    char reason[TW_REMARK_BYTES];
    if (domain->cover == TW_COVERS_PART || domain->cover == TW_COVERS_COPY)
        snprintf(reason, sizeof reason, "%s %s",
                 domain->cover == TW_COVERS_PART ? "a part of" : "the same counter as",
                 domains->list[domain->other].name);
    else
        snprintf(reason, sizeof reason, "%s",
                 is_callers_choice                    ? "not chosen"
                 : domain->cover == TW_COVERS_UNKNOWN ? "may overlap the others"
                                                      : "overlaps the total");
    memcpy(domain->remark, reason, sizeof reason);
}

/* The first domain that would have made a better total if it could be read, or NULL. */
static const tw_domain *missed(const tw_domains *domains, tw_cover base, bool has_total) {
    for (const tw_domain *next = domains->list; next < domains->list + domains->count; next++) {
        bool is_wanted =
            next->cover <= base || (next->cover == TW_COVERS_CARD && base <= TW_COVERS_APU);
        if (next->cover == TW_COVERS_CARD && is_held_by_total(domains, next))
            continue;
        if (next->error && (!has_total || (is_wanted && next->cover != TW_COVERS_BATTERY)))
            return next;
    }
    return NULL;
}

twite_status tw_choose_total(tw_domains *domains, const char *patterns, const char *root,
                             char problem[TW_REMARK_BYTES]) {
    tw_cover base = TW_COVERS_UNKNOWN;
    if (patterns)
        TW_TRY(take_callers_choice(domains, patterns));
    else
        base = take_own_choice(domains);
    bool has_total = false;
    for (size_t i = 0; i < domains->count; i++) {
        tw_domain *domain = &domains->list[i];
        has_total = has_total || domain->in_total;
        if (!domain->error && domain->in_total)
            domain->remark[0] = '\0';
        else if (!domain->error)
            explain_absence(domains, domain, patterns != NULL);
    }
    const tw_domain *unread = patterns ? NULL : missed(domains, base, has_total);
    if (unread)
        memcpy(problem, unread->remark, TW_REMARK_BYTES);
    else if (base == TW_COVERS_SUPPLY && count_readable(domains, base) > 1)
        snprintf(
            problem, TW_REMARK_BYTES,
            "only the first of %zu meters of the supply is counted; if each measures a part of "
            "the machine, name them all as the total",
            count_readable(domains, base));
    else if (domains->count == 0)
        snprintf(problem, TW_REMARK_BYTES, "no meter found: %s %s, and there is no NVIDIA card",
                 root,
                 tw_sysfs_exists(root) ? "has no RAPL zone, hwmon power sensor or battery"
                                       : "does not exist");
    else if (!has_total)
        snprintf(problem, TW_REMARK_BYTES, "the domains found may contain one another");
    return TWITE_OK;
}
