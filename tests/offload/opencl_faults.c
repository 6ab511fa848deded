/* Preloaded before the OpenCL loader, it makes the device worse in the way that $FAULT names. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name)                                                                                 \
    (*(__typeof__(&(name)) *)&(void *){dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name)})

static bool is(const char *fault) {
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

/* The first $FAULT_AFTER calls succeed. */
static bool strikes(const char *fault) {
    static long calls;
    const char *after = getenv("FAULT_AFTER");
    return is(fault) && ++calls > (after ? strtol(after, NULL, 10) : 0);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (is("small") && param_name == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)param_value = 16 << 20;
    if (is("small") && param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)param_value = 4 << 20;
    if (is("card") && param_name == CL_DEVICE_SVM_CAPABILITIES)
        *(cl_ulong *)param_value = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (is("card") && param_name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_ulong *)param_value = 0;
    if (is("card") && param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = CL_FALSE;
    if (is("card") && param_name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)param_value = 48 << 10;
    if (is("card") && param_name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)
        *(cl_uint *)param_value = 1;
    if (is("card") && param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)param_value = 1024;
    /* VkFFT writes other kernels for each vendor. */
    const char *vendor = getenv("FAULT_VENDOR");
    if (vendor && param_name == CL_DEVICE_VENDOR_ID)
        *(cl_uint *)param_value = (cl_uint)strtoul(vendor, NULL, 16);
    return code;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    return REAL(clCreateBuffer)(context, flags, is("small") && size > 4 << 20 ? 0 : size, host_ptr,
                                errcode_ret);
}

/* Spoils the last subtraction of each program. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    char *text = strdup(strings[count - 1]);
    char *last = NULL;
    for (char *at = strstr(text, ".x - "); at; at = strstr(at + 1, ".x - "))
        last = at + strlen(".x ");
    if (last && (is("miscompile") || is("build")))
        *last = is("build") ? '@' : '+';
    const char *parts[] = {count > 1 ? strings[0] : "", text};
    (void)lengths;
    cl_program program = REAL(clCreateProgramWithSource)(context, 2, parts, NULL, errcode_ret);
    free(text);
    return program;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    if (strikes("launch"))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
    if (is("slow"))
        usleep(400000);
    return strikes("wait") ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                           : REAL(clWaitForEvents)(num_events, event_list);
}
