/* Finds and opens OpenCL devices, and is the module's table. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "offload/opencl/kernel.h"
#include "offload/opencl/transfers.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

/* Long enough that a launch costs nothing beside it, and short enough to overlap well. */
enum { PIECE_BYTES = 8 << 20, PIECES_IN_MEMORY = 256 };

static const char *const mode_names[TW_CL_MODES] = {"copy", "map", "svm"};

typedef struct device_list {
    cl_device_id ids[MOST_DEVICES];
    size_t count;
} device_list;

/* Of one of the integer properties; 0 if the device does not know it. */
static cl_ulong number_of(cl_device_id device, cl_device_info property) {
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {0};
    size_t bytes = 0;
    if (clGetDeviceInfo(device, property, sizeof value, &value, &bytes) != CL_SUCCESS)
        return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

static bool is_cpu(cl_device_id device) {
    return number_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
}

/* A driver's threads are gone after a fork, and its calls would wait for them for ever. */
static bool is_first_process(void) {
    static _Atomic pid_t first;
    atomic_compare_exchange_strong(&first, &(pid_t){0}, getpid());
    return first == getpid();
}

/* In the loader's order, but CPUs last. */
static device_list find_devices(void) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    device_list found = {0};
    if (!is_first_process() ||
        clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return found;
    for (int cpus = 0; cpus < 2; cpus++) {
        for (size_t i = 0; i < tw_min(platform_count, MOST_PLATFORMS); i++) {
            cl_device_id ids[MOST_DEVICES];
            cl_uint count = 0;
            if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) !=
                CL_SUCCESS)
                continue;
            for (size_t j = 0; j < tw_min(count, MOST_DEVICES) && found.count < MOST_DEVICES; j++) {
                if (is_cpu(ids[j]) == cpus && number_of(ids[j], CL_DEVICE_COMPILER_AVAILABLE))
                    found.ids[found.count++] = ids[j];
            }
        }
    }
    return found;
}

/* Coarse-grained sharing would need a map around each use, which is the mode before. */
static bool has_mode(cl_device_id device, tw_cl_mode mode) {
    return mode != TW_CL_SVM ||
           number_of(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
}

/* A card with memory of its own does best with copies: a transform reads its data several times. */
static tw_cl_mode best_mode(cl_device_id device) {
    if (!number_of(device, CL_DEVICE_HOST_UNIFIED_MEMORY))
        return TW_CL_COPY;
    return has_mode(device, TW_CL_SVM) ? TW_CL_SVM : TW_CL_MAP;
}

static twite_device_info describe(cl_device_id device, size_t index, tw_cl_mode mode) {
    twite_device_info info = {
        sizeof info, .memory_bytes = number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .has_double = number_of(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0, .is_cpu = is_cpu(device)};
    snprintf(info.name, sizeof info.name, "opencl:%s:%d", mode_names[mode], (int)index);
    char names[2][1024] = {"", ""};
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof names[0] - 1, names[0], NULL);
    if (clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ==
        CL_SUCCESS)
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof names[1] - 1, names[1], NULL);
    snprintf(info.description, sizeof info.description, "%.160s (%.90s)", names[0], names[1]);
    return info;
}

static bool list(size_t index, twite_device_info *info) {
    device_list devices = find_devices();
    for (size_t i = 0; i < devices.count; i++) {
        for (tw_cl_mode mode = 0; mode < TW_CL_MODES; mode++) {
            if (has_mode(devices.ids[i], mode) && index-- == 0) {
                *info = describe(devices.ids[i], i, mode);
                return true;
            }
        }
    }
    return false;
}

/* Leaves `*mode` as it is without a variant, and `*index` without one in that. */
static twite_status parse_variant(const char *variant, tw_cl_mode *mode, size_t *index) {
    if (!variant)
        return TWITE_OK;
    size_t length = strcspn(variant, ":");
    for (tw_cl_mode each = 0; each < TW_CL_MODES; each++) {
        if (strlen(mode_names[each]) == length &&
            strncasecmp(variant, mode_names[each], length) == 0)
            *mode = each;
    }
    const char *digits = variant + length + (variant[length] != '\0');
    size_t count = strspn(digits, "0123456789");
    if (*mode == TW_CL_MODES || digits[count] || (variant[length] && (count == 0 || count > 4)))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "is not opencl:MODE or opencl:MODE:INDEX, with copy, map or svm; see 'twite devices'");
    if (count > 0)
        *index = strtoul(digits, NULL, 10);
    return TWITE_OK;
}

static twite_status choose(const char *variant, tw_cl_context *self, size_t *index) {
    self->mode = TW_CL_MODES;
    TW_TRY(parse_variant(variant, &self->mode, index));
    if (!is_first_process())
        return TW_FAIL(TWITE_ERROR_DEVICE,
                       "OpenCL was in use before a fork, which it does not survive; fork first");
    device_list devices = find_devices();
    if (devices.count == 0)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "no OpenCL platform has a device; install the "
                                                "GPU's driver, or pocl-opencl-icd for the CPU");
    if (*index >= devices.count)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "the last OpenCL device has the index %zu; see 'twite devices'",
                       devices.count - 1);
    self->device = devices.ids[*index];
    self->mode = self->mode == TW_CL_MODES ? best_mode(self->device) : self->mode;
    if (!has_mode(self->device, self->mode))
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s has no fine-grained shared virtual memory; use the mode copy or map",
                       describe(self->device, *index, self->mode).description);
    return TWITE_OK;
}

static void close_device(void *state) {
    tw_cl_context *self = state;
    if (self->empty_kernel)
        clReleaseKernel(self->empty_kernel);
    if (self->empty_program)
        clReleaseProgram(self->empty_program);
    for (size_t i = 0; i < TW_CL_QUEUES && self->queues[i]; i++)
        clReleaseCommandQueue(self->queues[i]);
    if (self->context)
        clReleaseContext(self->context);
    free(self);
}

static twite_status connect_to(tw_cl_context *self) {
    cl_int code = CL_SUCCESS;
    self->context = clCreateContext(NULL, 1, &self->device, NULL, NULL, &code);
    for (size_t i = 0; i < TW_CL_QUEUES && code == CL_SUCCESS; i++)
        self->queues[i] = clCreateCommandQueue(self->context, self->device, 0, &code);
    self->most_bytes = number_of(self->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return tw_cl_checked(code, "open it");
}

static twite_status open_device(const char *variant, tw_driver *driver) {
    tw_cl_context *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    size_t index = 0;
    twite_status status = choose(variant, self, &index);
    if (status == TWITE_OK)
        status = connect_to(self);
    if (status != TWITE_OK) {
        close_device(self);
        return status;
    }
    *driver = (tw_driver){self, describe(self->device, index, self->mode), .depth = TW_MOST_DEPTH};
    driver->piece_bytes = tw_at_most(PIECE_BYTES, driver->info.memory_bytes / PIECES_IN_MEMORY);
    return TWITE_OK;
}

const tw_device_kind tw_module_kind = {list,        open_device, close_device,
                                       tw_cl_alloc, tw_cl_free,  tw_cl_build,
                                       tw_cl_drop,  tw_cl_start, tw_cl_finish};
