#include "core/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

/* From the installed command's folder to the modules. */
#ifndef TW_MODULES
#define TW_MODULES "../lib/"
#endif

/* The file that holds this code: a library, a Python extension, or a program that has it linked in.
 */
static void find_own_file(char *path) {
    Dl_info own = {0};
    if (dladdr(TW_MODULES, &own) && own.dli_fname &&
        (strstr(own.dli_fname, "libtwite.so") || strstr(own.dli_fname, "libtwite-io.so") ||
         strstr(own.dli_fname, ".abi3.so"))) {
        snprintf(path, PATH_MAX, "%s", own.dli_fname);
        return;
    }
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
}

/* Beside that file, in TW_MODULES from it, or else wherever the loader looks. */
static void *load(const char *file) {
    char own[PATH_MAX];
    find_own_file(own);
    const char *slash = strrchr(own, '/');
    static const char *const places[] = {"", TW_MODULES};
    for (size_t i = 0; i < TW_COUNT(places) && slash; i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%.*s/%s%s", (int)(slash - own), own, places[i], file);
        if (access(path, F_OK) == 0)
            return dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

twite_status tw_load_module(const char *name, const char *target, const char *symbol,
                            void **entry) {
    char file[32];
    snprintf(file, sizeof file, "libtwite-%s.so", name);
    void *module = load(file);
    if (module) {
        *entry = dlsym(module, symbol);
        return TWITE_OK;
    }
    const char *reason = dlerror();
    if (strncmp(reason, file, strlen(file)) != 0)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "cannot load %s: %s", file, reason);
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                   "%s is not beside the program or on the library path; 'make %s' builds it", file,
                   target);
}
