/* The C library's functions that hand a buffer to the kernel, which would fail at a closed page
 * instead of trapping. */
#include <sys/uio.h>

#include "engine/sim/runtime/stand_in.h"

static void announce(const void *data, size_t size, AccessKind kind, const void *caller)
{
    const Runtime *outside = runtime_outside();
    if (!outside || !exposure_is_armed(outside->exposure))
        return;
    g_autoptr(Runtime) runtime = runtime_enter();
    exposure_announce(runtime->exposure, (Interval){(uintptr_t)data, (uintptr_t)data + size}, kind,
                      caller);
}

#define SPREAD(...) __VA_ARGS__
/* `data` is among the parameters. */
#define PASSES(name, kind, size, parameters, arguments)                                            \
    STAND_IN(ssize_t, name, SPREAD parameters)                                                     \
    {                                                                                              \
        announce(data, size, kind, __builtin_return_address(0));                                   \
        return REAL(name)(SPREAD arguments);                                                       \
    }
/* Its further arguments, up to three, are numbers or pointers. */
#define ON_FILE(name, kind)                                                                        \
    PASSES(name, kind, size, (int file, void *data, size_t size, size_t a, size_t b, size_t c),    \
           (file, data, size, a, b, c))
#define ON_STREAM(name, kind)                                                                      \
    PASSES(name, kind, (size * count), (void *data, size_t size, size_t count, void *stream),      \
           (data, size, count, stream))
#define ON_STREAM_CHECKED(name)                                                                    \
    PASSES(name, ACCESS_WRITE, (size * count),                                                     \
           (void *data, size_t room, size_t size, size_t count, void *stream),                     \
           (data, room, size, count, stream))
#define ON_PARTS(name, kind)                                                                       \
    STAND_IN(ssize_t, name, int file, const struct iovec *parts, int count, off_t offset)          \
    {                                                                                              \
        for (int index = 0; index < count; index++)                                                \
            announce(parts[index].iov_base, parts[index].iov_len, kind,                            \
                     __builtin_return_address(0));                                                 \
        return REAL(name)(file, parts, count, offset);                                             \
    }

// clang-format off
ON_FILE(read, ACCESS_WRITE) ON_FILE(pread, ACCESS_WRITE) ON_FILE(pread64, ACCESS_WRITE)
ON_FILE(__read_chk, ACCESS_WRITE) ON_FILE(__pread_chk, ACCESS_WRITE)
ON_FILE(__pread64_chk, ACCESS_WRITE) ON_FILE(recv, ACCESS_WRITE) ON_FILE(recvfrom, ACCESS_WRITE)
ON_FILE(write, ACCESS_READ) ON_FILE(pwrite, ACCESS_READ) ON_FILE(pwrite64, ACCESS_READ)
ON_FILE(send, ACCESS_READ) ON_FILE(sendto, ACCESS_READ)
ON_STREAM(fread, ACCESS_WRITE) ON_STREAM(fread_unlocked, ACCESS_WRITE)
ON_STREAM(fwrite, ACCESS_READ) ON_STREAM(fwrite_unlocked, ACCESS_READ)
ON_STREAM_CHECKED(__fread_chk) ON_STREAM_CHECKED(__fread_unlocked_chk)
ON_PARTS(readv, ACCESS_WRITE) ON_PARTS(preadv, ACCESS_WRITE)
ON_PARTS(writev, ACCESS_READ) ON_PARTS(pwritev, ACCESS_READ)
    // clang-format on
