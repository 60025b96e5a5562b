/* The program is built with line tables for its host code, which addr2line reads. */
#include "engine/sim/host.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

Location host_locate(const Loader *loader, const void *return_address)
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
