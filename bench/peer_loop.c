/* The peer: the spectrometer for 8-bit samples that a careful user of FFTW or IPP would write.
 *
 * Usage: PROGRAM INPUT HEADER_BYTES CHANNELS real|complex WISDOM OUTPUT 1|4 read|map apart|in-place
 *
 * It reads in pieces that stay in cache, or maps the file; converts into an array on huge pages;
 * transforms; and sums powers in floats, then in doubles. OUTPUT gets the mean spectrum as floats.
 * It prints the seconds taken, without planning, and the library's version.
 *
 * With 4 taps, for real frames of READ_BYTES or more, the conversion is also the filter of a
 * polyphase filter bank. It reads each block once, into a ring.
 */
#include "peer_loop.h"

#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"

enum { READ_BYTES = 256 << 10, FLOAT_FRAMES = 32, TAPS = 4, RUN = 64 };
enum { HUGE_PAGE = 2 << 20, STAGGER = 1088 };

typedef struct loop {
    size_t channels;
    bool real;
    size_t taps, read_frames;
    float *weights; /* For each run of samples, those of each tap: one stream through memory. */
    double energy;
    int8_t *bytes;
    float *samples, *bins, *sums;
    double *totals;
} loop;

void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        exit(1);
    }
}

void *zeros(size_t bytes) {
    /* Each array starts 17 cache lines further into its page, so that they share no cache sets. */
    static size_t offset;
    offset += STAGGER;
    size_t size = (offset + bytes + HUGE_PAGE) / HUGE_PAGE * HUGE_PAGE;
    char *pages = aligned_alloc(HUGE_PAGE, size);
    require(pages, "memory");
    madvise(pages, size, MADV_HUGEPAGE);
    return (char *)memset(pages, 0, size) + offset;
}

static void convert(const int8_t *restrict bytes, float *restrict samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        samples[i] = bytes[i];
}

static void filter(const int8_t *const *blocks, const float *restrict weights,
                   float *restrict samples, size_t count) {
    for (size_t run = 0; run < count; run += RUN, weights += (size_t)TAPS * RUN) {
        for (size_t i = 0; i < RUN; i++) {
            float sum = 0;
            for (size_t tap = 0; tap < TAPS; tap++)
                sum += weights[tap * RUN + i] * (float)blocks[tap][run + i];
            samples[run + i] = sum;
        }
    }
}

/* A sinc under a Hann window. */
static void make_weights(loop *self) {
    size_t length = 2 * self->channels;
    self->weights = zeros(TAPS * length * sizeof(float));
    self->energy = 0;
    for (size_t i = 0; i < TAPS * length; i++) {
        double x = M_PI * ((double)i / (double)length - TAPS / 2.0);
        double weight = pow(cos(x / TAPS), 2) * (x == 0 ? 1 : sin(x) / x);
        self->weights[(i % length / RUN * TAPS + i / length) * RUN + i % RUN] = (float)weight;
        self->energy += weight * weight;
    }
}

static void add_powers(const float *restrict bins, float *restrict sums, size_t channels) {
    for (size_t i = 0; i < channels; i++)
        sums[i] += bins[2 * i] * bins[2 * i] + bins[2 * i + 1] * bins[2 * i + 1];
}

static void drain(float *restrict sums, double *restrict totals, size_t channels) {
    for (size_t i = 0; i < channels; i++) {
        totals[i] += sums[i];
        sums[i] = 0;
    }
}

static loop prepare(size_t channels, bool real, size_t taps, bool in_place, const char *wisdom) {
    size_t frame_bytes = 2 * channels;
    loop self = {channels, real, taps,
                 .read_frames = frame_bytes < READ_BYTES ? READ_BYTES / frame_bytes : 1,
                 .energy = (double)(real ? 2 * channels : channels)};
    require(taps == 1 || (taps == TAPS && real && self.read_frames == 1), "taps");
    if (taps > 1)
        make_weights(&self);
    self.bytes = zeros(taps * self.read_frames * frame_bytes);
    self.samples = zeros((frame_bytes + 2) * sizeof(float));
    self.sums = zeros(channels * sizeof(float));
    self.totals = zeros(channels * sizeof(double));
    self.bins = peer_plan(self.samples, channels, real, in_place, wisdom);
    return self;
}

static size_t integrate(const loop *self, const char *path, size_t header_bytes, bool mapped) {
    size_t frame_bytes = 2 * self->channels;
    int input = open(path, O_RDONLY | O_CLOEXEC);
    require(input >= 0, path);
    size_t size = (size_t)lseek(input, 0, SEEK_END);
    size_t frames = (size - header_bytes) / frame_bytes;
    int8_t *file = mapped ? mmap(NULL, size, PROT_READ, MAP_SHARED, input, 0) : NULL;
    require(file != MAP_FAILED, path);
    const int8_t *blocks[TAPS] = {0};
    for (size_t frame = 0; frame < frames; frame++) {
        size_t offset = header_bytes + frame * frame_bytes;
        int8_t *block = self->bytes + (frame & (self->taps * self->read_frames - 1)) * frame_bytes;
        if (!mapped && (frame & (self->read_frames - 1)) == 0)
            require(pread(input, block, self->read_frames * frame_bytes, (off_t)offset) > 0, path);
        blocks[frame % TAPS] = mapped ? file + offset : block;
        if (frame + 1 < self->taps)
            continue;
        if (self->taps == 1)
            convert(blocks[frame % TAPS], self->samples, frame_bytes);
        else
            filter((const int8_t *const[]){blocks[(frame + 1) % TAPS], blocks[(frame + 2) % TAPS],
                                           blocks[(frame + 3) % TAPS], blocks[frame % TAPS]},
                   self->weights, self->samples, frame_bytes);
        peer_transform();
        add_powers(self->bins, self->sums, self->channels);
        if ((frame + 1) % FLOAT_FRAMES == 0)
            drain(self->sums, self->totals, self->channels);
    }
    drain(self->sums, self->totals, self->channels);
    close(input);
    return frames - (self->taps - 1);
}

static void write_mean(const loop *self, size_t frames, const char *path) {
    double scale = 1 / ((double)frames * self->energy);
    size_t shift = self->real ? 0 : self->channels / 2;
    for (size_t i = 0; i < self->channels; i++)
        self->sums[i ^ shift] = (float)(self->totals[i] * scale);
    FILE *output = fopen(path, "wbe");
    require(output && fwrite(self->sums, sizeof(float), self->channels, output) == self->channels &&
                fclose(output) == 0,
            path);
}

int main(int argc, char **argv) {
    if (argc != 10) {
        fputs("the arguments are listed at the top of peer_loop.c\n", stderr);
        return 2;
    }
    static loop self;
    self = prepare(strtoul(argv[3], NULL, 10), strcmp(argv[4], "real") == 0,
                   strtoul(argv[7], NULL, 10), strcmp(argv[9], "in-place") == 0, argv[5]);
    double start = tw_clock();
    write_mean(&self,
               integrate(&self, argv[1], strtoul(argv[2], NULL, 10), strcmp(argv[8], "map") == 0),
               argv[6]);
    printf("%.6f %s\n", tw_clock() - start, peer_version());
    return 0;
}
