/* Plays a recording, or a synthetic signal, as UDP packets. */
#include <inttypes.h>
#include <math.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/radio/job.h"
#include "app/radio/send/player.h"
#include "app/radio/send/synthetic.h"

static const char *const format_names[] = {"vdif", "spead", "counted", NULL};

typedef struct job {
    tw_reader_request input;
    const char *interface;
    tw_synthetic_source synthetic;
    tw_reader reader;
    tw_packer packer;
    tw_wire wire;
    tw_player player;
} job;

static twite_status parse_format(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, format_names, &choice));
    *(tw_wire_format *)field = (tw_wire_format)choice;
    return TWITE_OK;
}

static twite_status parse_payload(const char *text, void *field) {
    return tw_parse_size(text, 16, 64000, field);
}

static twite_status parse_bits(const char *text, void *field) {
    return tw_parse_size(text, 1, 16, field);
}

static twite_status parse_reorder(const char *text, void *field) {
    return tw_parse_size(text, 0, 4096, field);
}

static twite_status parse_share(const char *text, void *field) {
    double *share = field;
    if (tw_parse_decimal(text, share) && *share >= 0 && *share < 1)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a share from 0 up to 1, such as 0.01");
}

static twite_status parse_speed(const char *text, void *field) {
    double *speed = field;
    if (tw_parse_decimal(text, speed) && *speed >= 1e-9 && *speed <= 1e9)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a factor above 0, such as 0.5");
}

#define FIELD(name) offsetof(job, name)

static const tw_option packet_options[] = {
    {"output-format", "NAME", parse_format, FIELD(packer.format),
     .help = "vdif (default), spead or counted"},
    {"packet-bytes", "N", parse_payload, FIELD(packer.most_payload),
     .help = "the most bytes of samples in a packet (default\n8192, or a VDIF file's own)"},
    {"bits", "N", parse_bits, FIELD(packer.bits),
     .help = "of a sample in spead (default 10); in vdif, 8 sends\nsigned bytes in 8 bits, not 16"},
    {"interface", "NAME", tw_parse_text, FIELD(interface), .help = "for multicast, as eth1"},
    {"speed", "FACTOR", parse_speed, FIELD(player.speed),
     .help = "play at FACTOR times the sample rate"},
    {"loop", NULL, tw_parse_switch, FIELD(player.loops),
     .help = "start the input again, while time goes on"},
    {"loss", "SHARE", parse_share, FIELD(wire.loss),
     .help = "leave out this share of the packets, as 0.01"},
    {"repeat", "SHARE", parse_share, FIELD(wire.repeats),
     .help = "send this share of the packets twice"},
    {"reorder", "N", parse_reorder, FIELD(wire.reorder), .help = "shuffle N packets at a time"},
    {0}};

/* Each format's own kind of byte is the default, which it carries exactly. */
static twite_status choose_signal(job *self, double duration) {
    static const char *const name[] = {"the synthetic signal"};
    tw_recording *given = &self->input.reading.given;
    tw_synthesis *signal = &self->synthetic.signal;
    TW_OFFER(given, dtype, tw_dtype_named(self->packer.format == TW_WIRE_VDIF ? "ru8" : "ri8"),
             "default");
    TW_OFFER(given, rate, 64e6, "default");
    for (size_t i = 0; i < signal->sweeps.count && signal->samples == 0; i++) {
        if (signal->sweeps.list[i].from == signal->sweeps.list[i].to)
            continue;
        if (duration == 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "--chirp needs a length; give --samples or --duration");
        signal->samples = (uint64_t)fmin(ceil((self->input.skip + duration) * given->rate), 0x1p49);
    }
    signal->samples = signal->samples ? signal->samples : TW_MOST_SYNTHETIC_SAMPLES;
    self->synthetic.loops = self->player.loops;
    self->input.paths = name;
    self->input.path_count = 1;
    self->input.reading.source_format = &tw_synthetic_format;
    self->input.reading.source_state = &self->synthetic;
    return TWITE_OK;
}

static twite_status print_summary(const job *self, tw_console *console) {
    const tw_wire *wire = &self->wire;
    uint64_t samples = self->player.slots * self->packer.steps;
    double seconds = self->player.seconds;
    double factor = (double)samples / self->packer.recording.rate / seconds;
    uint64_t clipped = self->packer.clipped + self->synthetic.signal.clipped;
    if (clipped > 0)
        tw_note(&console->notes, "%" PRIu64 " values were clipped", clipped);
    uint64_t unsent = self->packer.unsent_steps + self->player.unsent_steps;
    if (unsent > 0 && !tw_interrupted() && self->player.most_steps == UINT64_MAX)
        tw_note(&console->notes,
                "%" PRIu64 " samples at the ends filled no packet, and were not sent", unsent);
    if (factor < 0.98 * self->player.speed && seconds > 0.5)
        tw_note(&console->notes,
                "it reached only %.3g%% of the rate; a short file with --loop is "
                "the quickest input",
                100 * factor / self->player.speed);
    if (!console->json) {
        tw_print_line(tw_console_results(console),
                      "%s: %" PRIu64 " %s packets of %zu bytes in %.3f s, %s (%" PRIu64
                      " left out, %" PRIu64 " repeated)",
                      wire->name, wire->sent, format_names[self->packer.format], self->packer.bytes,
                      seconds, tw_with_prefix((double)samples / seconds, 4, "S/s").text,
                      wire->left_out, wire->repeated);
        return TWITE_OK;
    }
    json_object *keys = TW_JSON_OBJECT({
        {"output", tw_json_text(wire->name)},
        {"output_format", tw_json_string(format_names[self->packer.format])},
        {"samples", tw_json_count(samples)},
        {"packet_bytes", tw_json_count(self->packer.bytes)},
        {"sent", tw_json_count(wire->sent)},
        {"left_out", tw_json_count(wire->left_out)},
        {"repeated", tw_json_count(wire->repeated)},
        {"seconds", tw_json_number(seconds)},
        {"realtime_factor", tw_json_number(factor)},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_console_json(console, keys);
}

static twite_status run(job *self, tw_console *console) {
    tw_reader_request *input = &self->input;
    tw_player *player = &self->player;
    const tw_synthesis *signal = &self->synthetic.signal;
    self->wire.seed = ~signal->generator.seed;
    TW_TRY(tw_wire_open(&self->wire, input->paths[--input->path_count], self->interface));
    /* The duration is of all that is sent, and not of each pass through the input. */
    double duration = input->duration;
    input->duration = 0;
    if (input->path_count == 0)
        TW_TRY(choose_signal(self, duration));
    else if (signal->samples || signal->sweeps.count || signal->pulsar.period > 0 ||
             signal->generator.noise != TW_DEFAULT_SYNTHESIS.generator.noise)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--samples, --noise, --tone and --chirp make a "
                                             "signal; leave out them or the input");
    else if (tw_is_live(input->paths[0]))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is live; send plays recordings", input->paths[0]);
    TW_TRY(tw_reader_open(&self->reader, input, &console->notes));
    TW_TRY(tw_reader_check_supported(&self->reader));
    if (player->loops && !input->reading.source_format && !tw_reader_can_repeat(&self->reader))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: can only be read once, so it takes no --loop",
                       self->reader.name);
    TW_TRY(tw_packer_plan(&self->packer, &self->reader, &console->notes));
    if (duration > 0)
        player->most_steps = (uint64_t)fmin(round(duration * self->reader.recording.rate), 0x1p62);
    TW_TRY(tw_play(player));
    if (player->slots == 0)
        return TW_FAIL(tw_interrupted() ? TWITE_ERROR_STOPPED : TWITE_ERROR_DATA,
                       "%s: ended before it had filled a packet of %zu samples", self->reader.name,
                       self->packer.steps);
    return print_summary(self, console);
}

twite_status tw_send_command(int argc, char **argv, tw_console *console) {
    job self = {.synthetic.signal = TW_DEFAULT_SYNTHESIS,
                .player = {&self.reader, &self.packer, &self.wire, 1, false, UINT64_MAX,
                           .observer = tw_console_observer(console)}};
    const tw_option_group groups[] = {
        {"Packets", packet_options, &self},
        {"Without an input: noise at 64M, from now until Ctrl-C", tw_signal_options,
         &self.synthetic.signal},
        {"Input", tw_reading_options, &self.input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &self.input.reading.given},
        {0}};
    tw_usage usage = {
        "send",
        "[INPUT]... udp://ADDRESS:PORT [OPTION]...",
        "Plays a recording, or a synthetic signal, as packets at its sample rate, which\n"
        "--rate changes. --seed also decides which packets are lost, repeated and moved.",
        "  twite send obs.vdif udp://127.0.0.1:5000 --loss 0.001 --reorder 8\n"
        "  twite send udp://127.0.0.1:5000 --rate 100M --tone 12.5M:2 --duration 60",
        .groups = groups,
        .inputs = tw_reading_operands(&self.input)};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    twite_status status = run(&self, console);
    tw_wire_close(&self.wire);
    tw_reader_close(&self.reader);
    tw_arena_free(&self.player.arena);
    tw_synthesis_free(&self.synthetic.signal);
    return status;
}
