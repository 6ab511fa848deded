#include "app/energy/meters.h"

#include <math.h>
#include <string.h>

#include "app/cli/console.h"
#include "core/error.h"
#include "io/text/number.h"

static twite_status parse_idle(const char *text, void *field) {
    double *seconds = field;
    if (tw_parse_seconds(text, seconds) && *seconds >= 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time of 0 or more, such as 5 or 500ms");
}

static twite_status parse_scale(const char *text, void *field) {
    tw_metering_request *request = field;
    if (request->scale_count == TW_MOST_SCALES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "among the %d that may be given", TW_MOST_SCALES);
    const char *equals = strrchr(text, '=');
    double *factor = &request->scale_factors[request->scale_count];
    if (!equals || equals == text || equals - text >= TW_SCALE_PATTERN_BYTES ||
        !tw_parse_decimal(equals + 1, factor) || fabs(*factor) < 1e-15 || fabs(*factor) > 1e15)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "DOMAIN=FACTOR, such as ina226/power1=1000");
    snprintf(request->scale_domains[request->scale_count++], TW_SCALE_PATTERN_BYTES, "%.*s",
             (int)(equals - text), text);
    return TWITE_OK;
}

#define FIELD(name) offsetof(tw_metering_request, name)

const tw_option tw_meter_options[] = {
    {"idle", "SECONDS", parse_idle, FIELD(idle_seconds),
     .help = "measure idle power for this long first (default 1;\n0 skips it)"},
    {"total", "DOMAINS", tw_parse_text, FIELD(total),
     .help = "the domains to add up, as 'package-*,gpu0'"},
    {"scale", "DOMAIN=X", parse_scale, .help = "multiply a domain's readings by X"},
    {"sysfs-root", "DIR", tw_parse_text, FIELD(sysfs_root),
     .help = "look for meters here in place of /sys"},
    {0}};

tw_metering_request tw_default_metering(void) {
    return (tw_metering_request){.idle_seconds = 1};
}

bool tw_is_default_metering(const tw_metering_request *request) {
    return request->idle_seconds == tw_default_metering().idle_seconds && !request->total &&
           !request->scale_count && !request->sysfs_root;
}

json_object *tw_energy_as_json(const tw_energy_use *use) {
    return TW_JSON_OBJECT({
        {"seconds", tw_json_number(use->seconds)},
        {"joules", tw_json_number(use->joules)},
        {"watts", tw_json_number(use->watts)},
        {"idle_watts", tw_json_number(use->idle_watts)},
        {"dynamic_joules", tw_json_number(use->dynamic_joules)},
    });
}

void tw_print_energy(FILE *stream, const tw_energy_use *use, const tw_metering *metering) {
    char dynamic[96] = "";
    if (!isnan(use->dynamic_joules))
        snprintf(dynamic, sizeof dynamic, ", %.6g J above the idle %.4g W", use->dynamic_joules,
                 use->idle_watts);
    if (!isnan(use->joules))
        tw_print_line(stream, "%.6g J at %.4g W%s (%s)", use->joules, use->watts, dynamic,
                      tw_metering_sources(metering));
}
