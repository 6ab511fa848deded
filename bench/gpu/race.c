/* Times the main job on an OpenCL device, on the CPU and, where it is built, in a cuFFT loop.
 *
 * Usage: gpu_race [DEVICE [GIB]]
 *
 * Each contender reads GIB (default 16) of noise, as that many passes over one file of 1 GiB in the
 * page cache. Each run is a process of its own, so that its set-up includes the driver's start. The
 * contenders take turns, and the table has each one's median. Every spectrum is compared with the
 * CPU's.
 */
#include <dlfcn.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/integer.h"
#include "support.h"
#include "trial.h"
#include "twite/offload.h"

enum { FILE_BYTES = 1 << 30, MOST_CHANNELS = 1 << 18, ROUNDS = 3 };

static const double most_error = 1e-5;

static const char *device_name = "opencl";

static int read_samples(void *context, const twite_planes *planes) {
    const trial *run = context;
    for (size_t done = 0, count = 0; done < planes->count; done += count) {
        size_t offset = (size_t)((planes->first + done) % run->bytes);
        count = tw_min(planes->count - done, run->bytes - offset);
        if (pread(run->file, planes->samples + done, count, (off_t)offset) != (ssize_t)count)
            return 1;
    }
    return 0;
}

static int keep_spectrum(void *context, const twite_spectrum *spectrum) {
    memcpy(((trial *)context)->spectrum, spectrum->values, spectrum->channels * sizeof(float));
    return 0;
}

/* On the CPU for NULL. */
static void run_twite(trial *run, const char *name) {
    double start = tw_clock();
    twite_spectrometer_options options = {sizeof options, run->channels, .threads = run->threads,
                                          .sink = keep_spectrum, .sink_context = run};
    twite_device *device = NULL;
    twite_spectrometer *spectrometer = NULL;
    if (name)
        must(twite_device_open(name, NULL, &device));
    must(device ? twite_device_spectrometer_create(device, &options, &spectrometer)
                : twite_spectrometer_create(&options, &spectrometer));
    run->setup_seconds = tw_clock() - start;
    must(twite_spectrometer_read_from(spectrometer, read_samples, run, 0,
                                      (uint64_t)run->passes * run->bytes));
    must(twite_spectrometer_finish(spectrometer));
    run->seconds = tw_clock() - start - run->setup_seconds;
    twite_spectrometer_destroy(spectrometer);
    twite_device_close(device);
}

/* The CPU needs no long run to reach its pace. */
static void on_cpu(trial *run) {
    run->passes = tw_min(run->passes, run->threads);
    run_twite(run, NULL);
}

static void on_device(trial *run) {
    run_twite(run, device_name);
}

static int make_noise(void) {
    FILE *file = tmpfile();
    require(file, "a temporary file");
    static int8_t piece[1 << 20];
    for (size_t done = 0; done < FILE_BYTES; done += sizeof piece) {
        for (size_t i = 0; i < sizeof piece; i++)
            piece[i] = next_noise();
        require(fwrite(piece, sizeof piece, 1, file) == 1, "a temporary file");
    }
    require(fflush(file) == 0 && fsync(fileno(file)) == 0, "a temporary file");
    return fileno(file);
}

typedef struct entry {
    const char *name;
    contender *run;
    size_t batch_bytes;
    double rates[ROUNDS], setups[ROUNDS], error;
} entry;

/* `run` is shared with the child. */
static void run_apart(contender *work, trial *run) {
    fflush(stdout);
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        work(run);
        _exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(1);
}

static double worst_error(const float *got, const float *right, size_t count) {
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fabs((double)got[i] / (double)right[i] - 1);
        worst = error <= worst || isnan(worst) ? worst : error;
    }
    return worst;
}

static double median(const double *three) {
    _Static_assert(ROUNDS == 3, "the median is of three");
    return fmax(fmin(three[0], three[1]), fmin(fmax(three[0], three[1]), three[2]));
}

/* The first entry is the reference. Returns whether all agree with it. */
static bool race(entry *entries, size_t count, const trial *settings, trial *run) {
    static float right[MOST_CHANNELS];
    for (size_t turn = 0; turn < ROUNDS * count; turn++) {
        entry *own = &entries[turn % count];
        *run = *settings;
        run->batch_bytes = own->batch_bytes;
        memset(run->spectrum, 0, run->channels * sizeof(float));
        run_apart(own->run, run);
        if (turn == 0)
            memcpy(right, run->spectrum, run->channels * sizeof(float));
        own->rates[turn / count] = (double)(run->passes * run->bytes) / run->seconds / 1e9;
        own->setups[turn / count] = run->setup_seconds;
        double error = worst_error(run->spectrum, right, run->channels);
        own->error = turn < count || !(error <= own->error) ? error : own->error;
    }
    bool agree = true;
    for (const entry *own = entries; own < entries + count; own++) {
        agree = agree && own->error <= most_error;
        printf("%8zu %8zu  %-24s %8.2f %9.2f %9.1e%s\n", settings->channels, settings->threads,
               own->name, median(own->rates), median(own->setups), own->error,
               own->error <= most_error ? "" : "  WRONG");
    }
    return agree;
}

int main(int argc, char **argv) {
    device_name = argc > 1 ? argv[1] : device_name;
    size_t passes = argc > 2 ? tw_max(strtoul(argv[2], NULL, 10), 1) : 16;
    contender *peer = NULL;
#ifdef PEER_LIBRARY
    void *library = dlopen(PEER_LIBRARY, RTLD_NOW);
    *(void **)&peer = library ? dlsym(library, "cufft_loop") : NULL;
    if (!peer)
        printf("No cuFFT loop: %s\n", dlerror());
#else
    puts("No cuFFT loop: the build found no nvcc.");
#endif
    /* The peer's best batch depends on the machine, so it tries two. */
    entry entries[] = {{.name = "Twite on the CPU", on_cpu},
                       {.name = device_name, on_device},
                       {.name = "cuFFT, 4 MiB batches", peer, 4 << 20},
                       {.name = "cuFFT, 16 MiB batches", peer, 16 << 20}};
    trial *run = mmap(NULL, sizeof *run + MOST_CHANNELS * sizeof(float), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(run != MAP_FAILED, "memory");
    trial settings = {.file = make_noise(), FILE_BYTES, passes};
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    bool agree = true;
    printf("channels  threads  %-24s %8s %9s %9s\n", "", "GS/s", "set-up/s", "error");
    for (settings.channels = MOST_CHANNELS; settings.channels >= 1024; settings.channels /= 256) {
        for (settings.threads = 1; settings.threads <= tw_min(cpus, 16); settings.threads *= 4)
            agree = race(entries, peer ? TW_COUNT(entries) : 2, &settings, run) && agree;
    }
    return !agree;
}
