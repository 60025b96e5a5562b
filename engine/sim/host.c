/* The program is built with line tables for its host code, which addr2line reads. */
#include "engine/sim/host.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>

enum {
    MAX_FRAMES = 32
};

static Location look_up(const Loader *loader, const void *return_address)
{
    Dl_info frame;
    struct link_map *object;
    if (!dladdr1(return_address, &frame, (void **)&object, RTLD_DL_LINKMAP))
        return (Location){0};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *offset = g_strdup_printf("%#zx", (size_t)return_address - object->l_addr - 1),
                    *output = NULL;
    const char *command[] = {"addr2line", "-ie", *object->l_name ? object->l_name : program, offset,
                             NULL};
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                      NULL, NULL))
        return (Location){0};
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *colon = strrchr(*line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        const Location location = {g_intern_string(*line), .line = strtoul(colon + 1, NULL, 10)};
        if (location.line > 0 && !loader_is_library(loader, location.file))
            return location;
    }
    return (Location){0};
}

const Location *host_locate(Loader *loader, const void *return_address)
{
    Location *known = g_hash_table_lookup(loader->host_places, return_address);
    if (!known) {
        const Location location = look_up(loader, return_address);
        known = g_memdup2(&location, sizeof location);
        g_hash_table_insert(loader->host_places, (void *)return_address, known);
    }
    return known;
}

const void *host_choose_caller(Loader *loader, void *const *frames, int count)
{
    for (int index = 0; index < count; index++)
        if (host_locate(loader, frames[index])->file)
            return frames[index];
    return count > 0 ? frames[0] : NULL;
}

const void *host_find_caller(Loader *loader, const void *return_address)
{
    void *frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    for (int first = 0; first < count; first++)
        if (frames[first] == return_address)
            return host_choose_caller(loader, frames + first, count - first);
    return return_address;
}
