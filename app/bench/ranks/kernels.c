/* An image is in its tiles when the clock starts, and its result stays in them. The spectrometer is
 * the whole job, from a file in memory. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "app/bench/ranks/bench.h"
#include "app/bench/scene.h"
#include "app/cli/interrupt.h"
#include "app/image/ranks/tiles.h"
#include "app/radio/ranks/spectrum.h"
#include "core/error.h"
#include "core/median.h"

enum { WIDTH = 3840, HEIGHT = 2160, CHANNELS = 262144, RECORDING_BYTES = 512 << 20 };

/* One rank and all take turns, so that both meet the same weather. */
enum { ROUNDS = 5, MOST_RUNS = 256 };

#define STEP(operation, ...)                                                                       \
    { sizeof(twite_image_step), TWITE_IMAGE_##operation, __VA_ARGS__ }

static const struct {
    const char *name, *title;
    twite_image_step step; /* All zeros for the spectrometer. */
} kinds[TW_RANK_KERNELS] = {{"gaussian", "Gaussian 3 x 3", STEP(GAUSSIAN, .sigma = 0)},
                            {"sobel", "Sobel", STEP(SOBEL, .l2 = 0)},
                            {"canny", "Canny", STEP(CANNY, .low = 50, .high = 150)},
                            {"harris", "Harris", STEP(HARRIS, .block = 3)},
                            {"corners", "corners", STEP(CORNERS, .quality = 0.1, .distance = 10)},
                            {"highpass", "high-pass", STEP(HIGHPASS, .sigma = 8)},
                            {"spectrum", "spectrum, 262144 ch", {0}}};

typedef struct trial {
    const twite_image_step *step;
    const tw_radio_request *spectrum;
    double seconds;
    tw_kernel_share result; /* The leader sets its `seconds`, share and counts. */
} trial;

static twite_status run_spectrum(tw_team *team, const tw_radio_request *request) {
    tw_radio_job job = {0};
    tw_notes notes = {0};
    twite_status status = tw_radio_job_in_team(team, &job, request, &notes);
    tw_radio_job_close(&job);
    return status;
}

static twite_status time_runs(tw_team *team, trial *self, tw_tiles *tiles) {
    double times[MOST_RUNS];
    double shares[MOST_RUNS];
    double deadline = tw_clock() + self->seconds;
    size_t runs = 0;
    tw_traffic most = {0};
    do {
        MPI_Barrier(MPI_COMM_WORLD);
        team->traffic = (tw_traffic){0};
        double start = tw_clock();
        twite_status status = tiles ? tw_tiles_run(tiles) : run_spectrum(team, self->spectrum);
        double seconds = tw_clock() - start;
        most = team->traffic;
        double busy = seconds - most.seconds;
        TW_TRY(tw_team_agree(team, status));
        tw_team_reduce(team, &seconds, MPI_DOUBLE, MPI_MAX);
        tw_team_reduce(team, &busy, MPI_DOUBLE, MPI_SUM);
        times[runs] = seconds;
        shares[runs++] = 1 - busy / (seconds * team->size);
    } while (!tw_team_any(team, runs == MOST_RUNS || tw_clock() > deadline));
    tw_team_reduce(team, &most.messages, MPI_UINT64_T, MPI_MAX);
    tw_team_reduce(team, &most.bytes, MPI_UINT64_T, MPI_MAX);
    if (team->rank == 0)
        self->result = (tw_kernel_share){.seconds = tw_median(times, runs),
                                         .share = tw_median(shares, runs),
                                         .messages = most.messages,
                                         .bytes = most.bytes,
                                         .collectives = most.collectives};
    return TWITE_OK;
}

static twite_status time_tiles(tw_team *team, trial *self, tw_tiles *tiles) {
    twite_pipeline_options options = {sizeof options, WIDTH, HEIGHT,      TWITE_PIXEL_U8,
                                      self->step,     1,     .threads = 1};
    TW_TRY(tw_tiles_open(tiles, team, &options, true));
    TW_TRY(tw_tiles_equip(tiles));
    twite_image tile = tw_patch_view(&tiles->source, tiles->grid.tile);
    tw_draw_scene(&tile, tiles->grid.tile.x, tiles->grid.tile.y);
    TW_TRY(tw_tiles_run(tiles));
    return time_runs(team, self, tiles);
}

static twite_status run_trial(tw_team *team, void *context) {
    trial *self = context;
    if (!self->step->operation)
        return time_runs(team, self, NULL);
    tw_tiles tiles;
    twite_status status = time_tiles(team, self, &tiles);
    tw_tiles_close(&tiles);
    return status;
}

static twite_status time_kernel(const tw_mpi_bench *request, trial *self, tw_kernel_share *kernel) {
    double alone[ROUNDS];
    double together[ROUNDS];
    double shares[ROUNDS];
    double deadline = tw_clock() + 4 * request->seconds / TW_RANK_KERNELS;
    size_t rounds = 0;
    do {
        if (tw_interrupted())
            return TW_FAIL(TWITE_ERROR_STOPPED, "bench: interrupted");
        TW_TRY(tw_team_run(1, run_trial, self));
        alone[rounds] = self->result.seconds;
        TW_TRY(tw_team_run(request->ranks, run_trial, self));
        together[rounds] = self->result.seconds;
        shares[rounds++] = self->result.share;
    } while (rounds < ROUNDS && tw_clock() < deadline);
    *kernel = self->result;
    kernel->alone_seconds = tw_median(alone, rounds);
    kernel->seconds = tw_median(together, rounds);
    kernel->share = tw_median(shares, rounds);
    return TWITE_OK;
}

static twite_status record_noise(int file) {
    int8_t samples[1 << 16];
    tw_fill_with_noise(samples, sizeof samples, sizeof *samples);
    for (size_t done = 0; done < RECORDING_BYTES; done += sizeof samples) {
        if (file < 0 || write(file, samples, sizeof samples) != (ssize_t)sizeof samples)
            return TW_FAIL(TWITE_ERROR_MEMORY, "bench: cannot hold a recording of %d MiB: %s",
                           RECORDING_BYTES >> 20, strerror(errno));
    }
    return TWITE_OK;
}

static twite_status time_all(const tw_mpi_bench *request, int file, tw_kernel_share *kernels) {
    TW_TRY(record_noise(file));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    tw_recording given = {.origins = {.dtype = "bench"},
                          .dtype = tw_dtype_of(TWITE_SAMPLE_I8, false)};
    tw_radio_request spectrum = {
        {(const char *[]){path}, 1, .reading = {"raw", .given = given}},
        {{.channels = CHANNELS, .output = "/dev/null", .output_format = "npy"}},
        1,
        .threads = 1};
    double start = tw_clock();
    for (size_t i = 0; i < TW_RANK_KERNELS; i++) {
        request->observer.report(request->observer.context,
                                 &(tw_progress){TW_RANK_KERNELS + i, (uint64_t)2 * TW_RANK_KERNELS,
                                                tw_clock() - start, NAN, kinds[i].title});
        trial self = {&kinds[i].step, &spectrum,
                      .seconds = request->seconds / (2 * ROUNDS * TW_RANK_KERNELS)};
        TW_TRY(time_kernel(request, &self, &kernels[i]));
        kernels[i].name = kinds[i].name;
        kernels[i].title = kinds[i].title;
    }
    return TWITE_OK;
}

twite_status tw_time_rank_kernels(const tw_mpi_bench *request,
                                  tw_kernel_share kernels[TW_RANK_KERNELS]) {
    int file = memfd_create("recording", MFD_CLOEXEC);
    twite_status status = time_all(request, file, kernels);
    if (file >= 0)
        close(file);
    return status;
}
