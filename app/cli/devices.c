#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/device.h"
#include "app/cli/options.h"

static json_object *device_as_json(const twite_device_info *info, bool is_default) {
    return TW_JSON_OBJECT({
        {"name", tw_json_text(info->name)},
        {"description", tw_json_text(info->description)},
        {"memory_bytes", info->memory_bytes ? tw_json_count(info->memory_bytes) : NULL},
        {"double", tw_json_boolean(info->has_double)},
        {"cpu", tw_json_boolean(info->is_cpu)},
        {"simulated", tw_json_boolean(info->simulated_hz > 0)},
        {"best_opencl", tw_json_boolean(is_default)},
    });
}

static void print_device(FILE *stream, const twite_device_info *info, bool is_default) {
    char memory[80] = "";
    if (info->memory_bytes)
        snprintf(memory, sizeof memory, ", %s",
                 tw_with_prefix((double)info->memory_bytes, 3, "B").text);
    tw_print_line(stream, "%-16s%s%s%s%s", info->name, info->description, memory,
                  info->has_double ? "" : ", float only", is_default ? "; this is 'opencl'" : "");
}

twite_status tw_devices_command(int argc, char **argv, tw_console *console) {
    const tw_option_group groups[] = {{"Options", &(tw_option){0}, NULL}, {0}};
    tw_usage usage = {
        "devices", "[OPTION]...",
        "Lists what --device can name in fft, spectrum, roofline and bench offload.",
        "  twite devices\n  twite spectrum obs.dada -o obs.npy --channels 262144 --device opencl",
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    twite_device *device = NULL;
    twite_device_info best = {0};
    if (tw_open_device("opencl", &device, &best) != TWITE_OK)
        tw_note(&console->notes, "%s", twite_error_message());
    twite_device_close(device);
    json_object *list = console->json ? tw_json_array() : NULL;
    twite_device_info info = {.size = sizeof info};
    for (size_t i = 0; twite_device_list(i, &info) == TWITE_OK && *info.name; i++) {
        bool is_best = strcmp(info.name, best.name) == 0;
        if (console->json)
            tw_json_append(list, device_as_json(&info, is_best));
        else
            print_device(tw_console_results(console), &info, is_best);
    }
    return console->json ? tw_console_json(console, TW_JSON_OBJECT({{"devices", list}})) : TWITE_OK;
}
