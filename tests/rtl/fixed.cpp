// Streams words through fixed.v, for test_fixed_core.py. Standard input has 64-bit words: the
// settings, the weights, and then the samples. Standard output gets the results, and then the
// clocks that the samples took to go in.
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

#include "Vfixed.h"

namespace {

struct settings {
    uint64_t lanes, log_length, taps, frames, shifts, is_real, is_unsigned;
    uint64_t idle_percent, stall_percent;
};

void tick(Vfixed &top) {
    top.clock = 1;
    top.eval();
    top.clock = 0;
    top.eval();
}

// Returns the words that follow the weights.
const uint64_t *set_up(Vfixed &top, const settings &given, const uint64_t *words) {
    top.lanes = uint8_t(given.lanes), top.log_length = uint8_t(given.log_length);
    top.taps = uint8_t(given.taps), top.frames = uint16_t(given.frames);
    top.shifts = uint16_t(given.shifts);
    top.is_real = given.is_real != 0, top.is_unsigned = given.is_unsigned != 0;
    top.in_valid = top.clock = 0;
    top.reset = top.weight_valid = 1;
    top.eval();
    for (size_t i = 0; i < given.taps << given.log_length; i++) {
        top.weight_age = uint8_t(given.taps - 1 - (i >> given.log_length));
        top.weight_place = uint16_t(i % (1U << given.log_length));
        top.weight = uint32_t(*words++ & 0x3FFFF);
        tick(top);
    }
    top.weight_valid = 0;
    tick(top);
    top.reset = 0;
    return words;
}

} // namespace

int main() {
    settings given{};
    std::vector<uint64_t> words;
    if (std::fread(&given, sizeof given, 1, stdin) != 1)
        return 1;
    for (uint64_t word = 0; std::fread(&word, sizeof word, 1, stdin) == 1;)
        words.push_back(word);
    Verilated::randReset(2); // What has no reset starts as noise.
    Vfixed top;
    const uint64_t *next = set_up(top, given, words.data());
    const uint64_t *end = words.data() + words.size();
    size_t width = given.lanes ? given.lanes : 1;
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): a test repeats.
    uint64_t clocks = 0;
    for (size_t quiet = 0; quiet < 20000; quiet++) {
        top.in_valid = next < end && (top.in_valid || random() % 100 >= given.idle_percent);
        top.out_ready = given.lanes || random() % 100 >= given.stall_percent;
        for (size_t i = 0; i < 2 * width; i++)
            top.in[i] = top.in_valid ? uint32_t(next[i / 2] >> i % 2 * 32) : uint32_t(random());
        top.eval();
        bool takes = top.in_valid && top.in_ready;
        bool gives = top.out_valid && top.out_ready;
        if (gives)
            std::fwrite(top.out.data(), sizeof(uint64_t), width, stdout);
        clocks += next < end;
        next += takes ? width : 0;
        quiet = takes || gives ? 0 : quiet;
        tick(top);
        top.in_valid = top.in_valid && !takes;
    }
    std::fwrite(&clocks, sizeof clocks, 1, stdout);
    return next != end;
}
