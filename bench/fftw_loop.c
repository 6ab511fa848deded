/* The peer: the spectrometer that a careful user of FFTW would write, for 8-bit samples.
 *
 * Usage: fftw_loop INPUT HEADER_BYTES CHANNELS real|complex WISDOM OUTPUT read|map
 *
 * It reads in pieces that stay in cache, or maps the file; converts into an aligned array; runs a
 * measured plan that may destroy its input; and sums powers in floats, then in doubles. OUTPUT gets
 * the mean spectrum as floats. It prints the seconds taken, without planning, and FFTW's version.
 */
#include <fcntl.h>
#include <fftw3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jobs/progress.h"

enum { READ_BYTES = 256 << 10, FLOAT_FRAMES = 32 };

typedef struct loop {
    size_t channels;
    bool real;
    size_t read_frames;
    int8_t *bytes;
    float *samples, *bins, *sums;
    double *totals;
    fftwf_plan plan;
} loop;

static void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static void *zeros(size_t bytes) {
    void *array = NULL;
    require(posix_memalign(&array, 64, bytes) == 0, "memory");
    return memset(array, 0, bytes);
}

static void convert(const int8_t *restrict bytes, float *restrict samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        samples[i] = bytes[i];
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

static loop prepare(size_t channels, bool real, const char *wisdom) {
    size_t frame_bytes = 2 * channels;
    loop self = {channels, real,
                 .read_frames = frame_bytes < READ_BYTES ? READ_BYTES / frame_bytes : 1};
    self.bytes = zeros(self.read_frames * frame_bytes);
    self.samples = zeros(frame_bytes * sizeof(float));
    self.bins = zeros((channels + 1) * sizeof(fftwf_complex));
    self.sums = zeros(channels * sizeof(float));
    self.totals = zeros(channels * sizeof(double));
    fftwf_import_wisdom_from_filename(wisdom);
    unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    fftwf_complex *bins = (fftwf_complex *)self.bins;
    self.plan = real ? fftwf_plan_dft_r2c_1d((int)(2 * channels), self.samples, bins, flags)
                     : fftwf_plan_dft_1d((int)channels, (fftwf_complex *)self.samples, bins,
                                         FFTW_FORWARD, flags);
    require(self.plan && fftwf_export_wisdom_to_filename(wisdom), wisdom);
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
    for (size_t frame = 0; frame < frames; frame++) {
        size_t offset = header_bytes + frame * frame_bytes;
        size_t place = frame & (self->read_frames - 1);
        if (!mapped && place == 0)
            require(pread(input, self->bytes, self->read_frames * frame_bytes, (off_t)offset) > 0,
                    path);
        convert(mapped ? file + offset : self->bytes + place * frame_bytes, self->samples,
                frame_bytes);
        fftwf_execute(self->plan);
        add_powers(self->bins, self->sums, self->channels);
        if ((frame + 1) % FLOAT_FRAMES == 0)
            drain(self->sums, self->totals, self->channels);
    }
    drain(self->sums, self->totals, self->channels);
    close(input);
    return frames;
}

static void write_mean(const loop *self, size_t frames, const char *path) {
    double scale = 1 / ((double)frames * (double)self->channels * (self->real ? 2 : 1));
    size_t shift = self->real ? 0 : self->channels / 2;
    for (size_t i = 0; i < self->channels; i++)
        self->sums[i ^ shift] = (float)(self->totals[i] * scale);
    FILE *output = fopen(path, "wbe");
    require(output && fwrite(self->sums, sizeof(float), self->channels, output) == self->channels &&
                fclose(output) == 0,
            path);
}

int main(int argc, char **argv) {
    if (argc != 8) {
        fputs("usage: fftw_loop INPUT HEADER_BYTES CHANNELS real|complex WISDOM OUTPUT read|map\n",
              stderr);
        return 2;
    }
    static loop self;
    self = prepare(strtoul(argv[3], NULL, 10), strcmp(argv[4], "real") == 0, argv[5]);
    double start = tw_clock();
    write_mean(&self,
               integrate(&self, argv[1], strtoul(argv[2], NULL, 10), strcmp(argv[7], "map") == 0),
               argv[6]);
    printf("%.6f %s\n", tw_clock() - start, fftwf_version);
    return 0;
}
