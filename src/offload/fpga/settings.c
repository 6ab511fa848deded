#include "offload/fpga/settings.h"

#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"

static const struct {
    const char *key;
    size_t offset;
    double least, most;
} keys[] = {{"mhz=", offsetof(tw_fpga_settings, megahertz), 1, 2000},
            {"latency_ns=", offsetof(tw_fpga_settings, latency_ns), 0, 20000},
            {"gbs=", offsetof(tw_fpga_settings, gbs), 0.1, 1000}};

/* strtod() would want the locale's decimal mark. Returns what follows, or NULL without a digit. */
static const char *parse_decimal(const char *text, double *value) {
    const char *start = text;
    for (*value = 0; *text >= '0' && *text <= '9'; text++)
        *value = 10 * *value + (*text - '0');
    double place = 1;
    for (text += text > start && *text == '.'; *text >= '0' && *text <= '9'; text++)
        *value += (place /= 10) * (*text - '0');
    return text > start ? text : NULL;
}

twite_status tw_fpga_settings_parse(const char *text, tw_fpga_settings *settings) {
    *settings = (tw_fpga_settings){.megahertz = 100, .latency_ns = 600};
    while (text) {
        size_t i = 0;
        while (i < TW_COUNT(keys) && strncasecmp(text, keys[i].key, strlen(keys[i].key)) != 0)
            i++;
        double value = 0;
        text = i < TW_COUNT(keys) ? parse_decimal(text + strlen(keys[i].key), &value) : NULL;
        if (!text || (*text && *text != ','))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "its settings are not as in fpga-sim:mhz=100,latency_ns=600,gbs=3.04");
        if (value < keys[i].least || value > keys[i].most)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s takes a number from %g to %g", keys[i].key,
                           keys[i].least, keys[i].most);
        memcpy((char *)settings + keys[i].offset, &value, sizeof value);
        text = *text ? text + 1 : NULL;
    }
    return TWITE_OK;
}
