#include "offload/opencl/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

twite_status tw_cl_checked(cl_int code, const char *doing) {
    if (code == CL_SUCCESS)
        return TWITE_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return TW_FAIL(TWITE_ERROR_MEMORY, "cannot %s: out of memory (OpenCL error %d)", doing,
                       code);
    return TW_FAIL(TWITE_ERROR_DEVICE, "cannot %s: OpenCL error %d", doing, code);
}

twite_status tw_cl_check_size(const tw_cl_context *self, size_t bytes) {
    if (bytes > self->most_bytes)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "one row needs %.0f MB at once, and the device gives %.0f MB; take a shorter transform",
            (double)bytes / 1e6, (double)self->most_bytes / 1e6);
    return TWITE_OK;
}

twite_status tw_cl_make_buffer(const tw_cl_context *self, size_t bytes, const void *initial,
                               cl_mem *buffer) {
    TW_TRY(tw_cl_check_size(self, bytes));
    cl_int code = CL_SUCCESS;
    *buffer =
        clCreateBuffer(self->context, CL_MEM_READ_WRITE | (initial ? CL_MEM_COPY_HOST_PTR : 0),
                       bytes, (void *)initial, &code);
    return tw_cl_checked(code, "make a buffer");
}

cl_int tw_cl_compile(cl_program program, cl_device_id device, const char *options) {
    /* Some compilers print their count of warnings. */
    char quiet[1024];
    snprintf(quiet, sizeof quiet, "-w %s", options ? options : "");
    cl_int code = clBuildProgram(program, 1, &device, quiet, NULL, NULL);
    if (code == CL_SUCCESS)
        return code;
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *line = !log ? "" : strstr(log, "error") ? strstr(log, "error") : log;
    tw_set_message("cannot build a kernel (OpenCL error %d): %.*s", code,
                   (int)tw_min(strcspn(line, "\n"), 300), line);
    free(log);
    return code;
}
