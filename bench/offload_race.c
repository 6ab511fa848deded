/* Jobs through the queue beside the same work called directly, in turns: the tables of
 * docs/performance-systems.md. The peer on OpenCL is VkFFT on whole buffers, with nothing of ours
 * between.
 *
 * Usage: offload_race [ROUNDS [MIB]] */
#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 200
#include <sched.h>
#include <stdbool.h>
#include <vkFFT.h>

#include "core/clock.h"
#include "core/median.h"
#include "twite/offload.h"

enum { MOST_ROUNDS = 99, CALLS = 201, MODES = 3 };

static const char *const modes[MODES] = {"opencl:copy", "opencl:map", "opencl:svm"};

#define REQUIRE(holds)                                                                             \
    do {                                                                                           \
        if (!(holds)) {                                                                            \
            fprintf(stderr, "%s failed: %s\n", #holds, twite_error_message());                     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* With a length of 0, its jobs are empty. */
typedef struct contender {
    void (*run)(struct contender *self);
    uint64_t bytes;
    float *source, *target;
    twite_device *device;
    twite_device_plan *plan;
    twite_fft_plan *direct;
    twite_fft_workspace *workspace;
    bool copies;
    cl_mem buffers[2];
    VkFFTApplication *vkfft; /* One at a time. */
} contender;

static cl_device_id cl_device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel nothing;

static void open_peer(void) {
    cl_platform_id platform = NULL;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &cl_device, NULL) == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &cl_device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, cl_device, 0, NULL);
    cl_program program = clCreateProgramWithSource(
        context, 1, &(const char *){"kernel void nothing(void) {}"}, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &cl_device, "", NULL, NULL) == CL_SUCCESS);
    nothing = clCreateKernel(program, "nothing", NULL);
    char name[256] = "";
    clGetDeviceInfo(cl_device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    printf("%s; VkFFT %d; %s\n", name, VkFFTGetVersion(), twite_isa());
}

static void run_job(contender *self) {
    twite_ticket ticket = 0;
    twite_job job = {sizeof job, self->plan, self->source, self->target, self->plan != NULL};
    REQUIRE(twite_job_submit(self->device, &job, &ticket) == TWITE_OK);
    REQUIRE(twite_job_wait(self->device, ticket, 600) == TWITE_OK);
}

static void run_direct(contender *self) {
    REQUIRE(twite_fft_execute(self->direct, self->workspace, self->source, self->target) ==
            TWITE_OK);
}

static void run_vkfft(contender *self) {
    VkFFTLaunchParams launch = {&queue, .inputBuffer = &self->buffers[0],
                                .buffer = &self->buffers[1]};
    if (self->copies)
        clEnqueueWriteBuffer(queue, self->buffers[0], CL_FALSE, 0, self->bytes, self->source, 0,
                             NULL, NULL);
    if (self->vkfft)
        REQUIRE(VkFFTAppend(self->vkfft, -1, &launch) == VKFFT_SUCCESS);
    else
        clEnqueueNDRangeKernel(queue, nothing, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    if (self->copies)
        clEnqueueReadBuffer(queue, self->buffers[1], CL_FALSE, 0, self->bytes, self->target, 0,
                            NULL, NULL);
    REQUIRE(clFinish(queue) == CL_SUCCESS);
}

static void fill(const contender *self) {
    for (size_t i = 0; i < self->bytes / sizeof(float); i++)
        self->source[i] = (float)(i * i % 1021) - 510;
}

static contender ours(const char *name, size_t length, size_t batch) {
    contender self = {run_job, .bytes = length * batch * 2 * sizeof(float)};
    twite_fft_options options = {sizeof options, length, .batch = batch};
    REQUIRE(twite_device_open(name, NULL, &self.device) == TWITE_OK);
    if (length == 0)
        return self;
    void *arrays[2];
    REQUIRE(twite_device_plan_fft(self.device, &options, &self.plan) == TWITE_OK);
    REQUIRE(twite_device_alloc(self.device, self.bytes, &arrays[0]) == TWITE_OK);
    REQUIRE(twite_device_alloc(self.device, self.bytes, &arrays[1]) == TWITE_OK);
    self.source = arrays[0];
    self.target = arrays[1];
    fill(&self);
    return self;
}

/* The peers work on the arrays of `other`. */
static contender direct(const contender *other, size_t length) {
    contender self = {run_direct, other->bytes, other->source, .target = other->target};
    twite_fft_options options = {sizeof options, length,
                                 .batch = self.bytes / (2 * sizeof(float) * length)};
    REQUIRE(twite_fft_plan_create(&options, &self.direct) == TWITE_OK);
    REQUIRE(twite_fft_workspace_create(self.direct, 1, &self.workspace) == TWITE_OK);
    return self;
}

static contender vkfft(const contender *other, size_t length, bool copies) {
    contender self = {run_vkfft, other->bytes, other->source, other->target, .copies = copies};
    for (size_t i = 0; i < 2; i++)
        self.buffers[i] = clCreateBuffer(
            context, CL_MEM_READ_WRITE | (copies ? 0 : CL_MEM_USE_HOST_PTR), self.bytes,
            copies ? NULL
            : i    ? self.target
                   : self.source,
            NULL);
    static uint64_t bytes;
    bytes = self.bytes;
    static VkFFTApplication application;
    self.vkfft = memset(&application, 0, sizeof application);
    VkFFTConfiguration configuration = {1,
                                        {length},
                                        .device = &cl_device,
                                        .context = &context,
                                        .bufferSize = &bytes,
                                        .inputBufferSize = &bytes,
                                        .numberBatches = bytes / (2 * sizeof(float) * length),
                                        .useLUT = 1,
                                        .makeForwardPlanOnly = 1,
                                        .isInputFormatted = 1};
    REQUIRE(initializeVkFFT(self.vkfft, configuration) == VKFFT_SUCCESS);
    return self;
}

static void release(contender *self) {
    if (self->vkfft) {
        deleteVkFFT(self->vkfft);
        clReleaseMemObject(self->buffers[0]);
        clReleaseMemObject(self->buffers[1]);
    }
    twite_fft_workspace_destroy(self->workspace);
    twite_fft_plan_destroy(self->direct);
    twite_device_close(self->device);
}

/* Also warms both. They share a target, of which the last number must agree. */
static void compare_results(contender *one, contender *other) {
    float *last = one->target + one->bytes / sizeof(float) - 1;
    one->run(one);
    float first = *last;
    *last = NAN;
    other->run(other);
    REQUIRE(fabsf(*last - first) < 0.1F);
}

static double time_calls(contender *self, size_t calls) {
    double times[CALLS];
    for (size_t i = 0; i < calls; i++) {
        double start = tw_clock();
        self->run(self);
        times[i] = tw_clock() - start;
    }
    return tw_median(times, calls);
}

static void print_spread(double *ratios, size_t rounds) {
    double median = tw_median(ratios, rounds);
    printf(" **%.2f** (%.2f to %.2f) |\n", median, ratios[0], ratios[rounds - 1]);
    fflush(stdout);
}

/* Each ratio is to the first, in the same round. */
static void race_latency(size_t length, size_t rounds) {
    enum { COUNT = 2 + MODES };
    contender all[COUNT];
    all[0] = ours("coherent", length, 1);
    for (size_t i = 0; i < MODES; i++)
        all[1 + i] = ours(modes[i], length, 1);
    all[COUNT - 1] = length ? vkfft(all, length, false) : (contender){.run = run_vkfft};
    if (length)
        compare_results(all, &all[COUNT - 1]);
    double times[COUNT][MOST_ROUNDS];
    double ratios[COUNT][MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            times[i][round] = time_calls(&all[i], CALLS);
            ratios[i][round] = times[i][round] / times[0][round];
        }
    }
    printf("\n| %s | µs | times `coherent` |\n|---|--:|---|\n",
           length ? "one FFT of 4096 points" : "an empty job");
    for (size_t i = COUNT; i-- > 0;) {
        printf("| %s | %.3g |",
               i == 0       ? "coherent"
               : i <= MODES ? modes[i - 1]
                            : "OpenCL called directly",
               1e6 * tw_median(times[i], rounds));
        print_spread(ratios[i], rounds);
        release(&all[i]);
    }
}

/* To `count` of the allowed CPUs, after the first `skipped`, if there are two or more. */
static void confine(const cpu_set_t *allowed, int skipped, int count) {
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < count; cpu++) {
        if (CPU_ISSET(cpu, allowed) && skipped-- <= 0)
            CPU_SET(cpu, &chosen);
    }
    if (CPU_COUNT(allowed) > 1)
        REQUIRE(sched_setaffinity(0, sizeof chosen, &chosen) == 0);
}

/* Cores of a shared machine differ in speed by up to a factor of two. So `coherent`, whose thread
 * avoids its caller's core, is given two, and the direct call runs on that of the thread. */
static void race_batch(const char *name, size_t length, size_t bytes, size_t rounds) {
    bool on_host = strcmp(name, "coherent") == 0;
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    if (on_host)
        confine(&allowed, 0, 2);
    contender own = ours(name, length, bytes / (2 * sizeof(float) * length));
    contender peer = on_host ? direct(&own, length) : vkfft(&own, length, name == modes[0]);
    compare_results(&own, &peer);
    double times[2][MOST_ROUNDS];
    double ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        for (int side = 0; side < 2; side++) {
            if (on_host)
                confine(&allowed, side, 1);
            times[side][round] = time_calls(side ? &peer : &own, 1);
        }
        ratios[round] = times[1][round] / times[0][round];
    }
    REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
    double gigaflops = 5e-9 * log2((double)length) * (double)bytes / (2 * sizeof(float));
    printf("| %s, %zu | %.1f | %.1f |", name, length, gigaflops / tw_median(times[0], rounds),
           gigaflops / tw_median(times[1], rounds));
    print_spread(ratios, rounds);
    release(&peer);
    release(&own);
}

int main(int argc, char **argv) {
    size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 11;
    size_t mebibytes = argc > 2 ? strtoul(argv[2], NULL, 10) : 1024;
    REQUIRE(rounds > 0 && rounds <= MOST_ROUNDS && mebibytes > 0);
    open_peer();
    race_latency(0, rounds);
    race_latency(4096, rounds);
    printf("\n| %zu MiB | GFLOPS | called directly | share |\n|---|--:|--:|---|\n", mebibytes);
    for (size_t length = 1024; length <= 4096; length *= 4) {
        for (size_t i = 0; i <= MODES; i++)
            race_batch(i ? modes[i - 1] : "coherent", length, mebibytes << 20,
                       i ? rounds : MOST_ROUNDS);
    }
    return 0;
}
