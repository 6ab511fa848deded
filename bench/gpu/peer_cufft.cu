/* The peer: the spectrometer that a careful user of cuFFT would write.
 *
 * Each thread reads straight into pinned memory, and has two streams, so that it reads one batch
 * while the other is copied and transformed. The sums stay on the card until the end.
 */
#include <cufft.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/clock.h"
#include "trial.h"

#define MUST(call) must((call) == 0, #call)

namespace {

constexpr unsigned BLOCK = 256;
constexpr unsigned FLOAT_FRAMES = 32; /* Summed in a float, before a double takes over. */

void must(bool succeeded, const char *call) {
    if (!succeeded) {
        fprintf(stderr, "%s failed\n", call);
        exit(1);
    }
}

__global__ void convert(const char4 *bytes, float4 *samples) {
    size_t i = size_t{blockIdx.x} * BLOCK + threadIdx.x;
    char4 four = bytes[i];
    samples[i] = make_float4(four.x, four.y, four.z, four.w);
}

__global__ void add_powers(const float2 *bins, size_t channels, size_t frames, double *totals) {
    size_t channel = size_t{blockIdx.x} * BLOCK + threadIdx.x;
    size_t first = size_t{blockIdx.y} * FLOAT_FRAMES;
    float sum = 0;
    for (size_t frame = first; frame < min(frames, first + FLOAT_FRAMES); frame++) {
        float2 bin = bins[frame * (channels + 1) + channel];
        sum += bin.x * bin.x + bin.y * bin.y;
    }
    atomicAdd(totals + channel, double{sum});
}

struct lane {
    cudaStream_t stream;
    cufftHandle plan;
    char *pinned;
    char4 *bytes;
    float4 *samples;
    float2 *bins;
};

lane make_lane(size_t channels, size_t frames) {
    lane self;
    MUST(cudaStreamCreateWithFlags(&self.stream, cudaStreamNonBlocking));
    MUST(cufftPlan1d(&self.plan, int(2 * channels), CUFFT_R2C, int(frames)));
    MUST(cufftSetStream(self.plan, self.stream));
    MUST(cudaMallocHost(&self.pinned, 2 * channels * frames));
    MUST(cudaMalloc(&self.bytes, 2 * channels * frames));
    MUST(cudaMalloc(&self.samples, 2 * channels * frames * sizeof(float)));
    MUST(cudaMalloc(&self.bins, (channels + 1) * frames * sizeof(float2)));
    return self;
}

void run_batch(const trial *run, const lane &own, size_t batch, double *totals) {
    size_t bytes = run->batch_bytes;
    size_t frames = bytes / (2 * run->channels);
    MUST(cudaStreamSynchronize(own.stream));
    must(pread(run->file, own.pinned, bytes, off_t(batch * bytes % run->bytes)) == ssize_t(bytes),
         "pread");
    MUST(cudaMemcpyAsync(own.bytes, own.pinned, bytes, cudaMemcpyHostToDevice, own.stream));
    convert<<<unsigned(bytes / 4 / BLOCK), BLOCK, 0, own.stream>>>(own.bytes, own.samples);
    MUST(cufftExecR2C(own.plan, &own.samples->x, own.bins));
    dim3 grid(unsigned(run->channels / BLOCK), unsigned((frames - 1) / FLOAT_FRAMES + 1));
    add_powers<<<grid, BLOCK, 0, own.stream>>>(own.bins, run->channels, frames, totals);
    MUST(cudaGetLastError());
}

} // namespace

extern "C" void cufft_loop(trial *run) {
    double start = tw_clock();
    std::vector<lane> lanes;
    for (size_t i = 0; i < 2 * run->threads; i++)
        lanes.push_back(make_lane(run->channels, run->batch_bytes / (2 * run->channels)));
    double *totals;
    MUST(cudaMalloc(&totals, run->channels * sizeof(double)));
    MUST(cudaMemset(totals, 0, run->channels * sizeof(double)));
    MUST(cudaDeviceSynchronize());
    run->setup_seconds = tw_clock() - start;

    size_t batches = run->passes * run->bytes / run->batch_bytes;
    std::atomic<size_t> next{0};
    std::vector<std::thread> threads;
    for (size_t i = 0; i < run->threads; i++)
        threads.emplace_back([&, i] {
            for (size_t turn = 0, batch; (batch = next++) < batches; turn++)
                run_batch(run, lanes[2 * i + turn % 2], batch, totals);
        });
    for (std::thread &each : threads)
        each.join();
    MUST(cudaDeviceSynchronize());
    std::vector<double> sums(run->channels);
    MUST(cudaMemcpy(sums.data(), totals, run->channels * sizeof(double), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < run->channels; i++)
        run->spectrum[i] = float(sums[i] / double(run->passes * run->bytes));
    run->seconds = tw_clock() - start - run->setup_seconds;
}
