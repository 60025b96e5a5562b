/* Notices what the simulator does not stand in for.
 *
 * Any other function of the real runtime, and any library such as cuFFT, must load the driver
 * before it can do anything. So dlopen() is where they all pass, and the call stack there says
 * which function the program called, and from where. */
#include <dlfcn.h>
#include <execinfo.h>

#include "engine/report/sentences/simulator.h"
#include "engine/sim/finish.h"
#include "engine/sim/report.h"
#include "engine/sim/runtime/runtime.h"

enum {
    MAX_FRAMES = 64
};

EXPORTED int cuInit(unsigned flags);

static bool is_library_frame(const Dl_info *frame)
{
    g_autofree char *name = g_path_get_basename(frame->dli_fname);
    return g_str_has_prefix(name, "libcu") || g_str_has_prefix(name, "libnv") ||
           g_str_has_prefix(name, "libnpp") || g_str_has_prefix(name, "libnccl") ||
           g_str_has_prefix(name, "libunrace-sim");
}

/* With no `what`, it names the function by which the program entered NVIDIA's code. */
void runtime_give_up(const char *what)
{
    Runtime *runtime = runtime_enter();
    void *frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    const char *function = SAY_SIM_DRIVER_USE;
    int caller = 0;
    for (int index = 0; index < count; index++) {
        Dl_info frame;
        if (!dladdr(frames[index], &frame) || !is_library_frame(&frame))
            continue;
        caller = index + 1;
        if (frame.dli_sname && !g_str_equal(frame.dli_sname, "dlopen"))
            function = frame.dli_sname;
    }
    const HostCall call = host_call(NULL, caller < count ? frames[caller] : NULL);
    const Location *location = loader_locate(runtime->device->loader, &call);
    report_host_fault(runtime->device->report, FAULT_UNSUPPORTED, location, NULL,
                      SAY_SIM_UNSUPPORTED, what ? what : function);
    exposure_lift(runtime->exposure);
    device_exit(runtime->device, SIM_EXIT_GAVE_UP);
}

EXPORTED void *dlopen(const char *file, int mode)
{
    if (file && strstr(file, "libcuda.so") && runtime_has_started())
        runtime_give_up(NULL);
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return next(file, mode);
}

/* For a program that is linked with the driver. */
int cuInit(UNUSED unsigned flags)
{
    runtime_give_up(SAY_SIM_DRIVER);
}
