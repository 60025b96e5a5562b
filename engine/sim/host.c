/* The program is built with line tables for its host code, which addr2line reads. */
#include "engine/sim/host.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum {
    OWN_FRAMES = 16
};

HostCall host_call(const char *function, const void *return_address)
{
    void *frames[OWN_FRAMES + HOST_FRAMES];
    const int count = backtrace(frames, G_N_ELEMENTS(frames));
    HostCall call = {function, {return_address}};
    int first = 0;
    while (first < count && frames[first] != return_address)
        first++;
    for (int index = 1; index < HOST_FRAMES && first + index < count; index++)
        call.frames[index] = frames[first + index];
    return call;
}

static void look_up(const void *frame, GArray *lines)
{
    Dl_info symbol;
    struct link_map *object;
    if (host_is_c_library(frame) || !dladdr1(frame, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return;
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *offset = g_strdup_printf("%#zx", (size_t)frame - object->l_addr - 1),
                    *output = NULL;
    const char *command[] = {"addr2line", "-ie", *object->l_name ? object->l_name : program, offset,
                             NULL};
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                      NULL, NULL))
        return;
    g_auto(GStrv) texts = g_strsplit(output, "\n", -1);
    for (char **text = texts; *text; text++) {
        char *colon = strrchr(*text, ':');
        if (!colon)
            continue;
        *colon = '\0';
        const HostLine line = {g_intern_string(*text), strtoul(colon + 1, NULL, 10)};
        if (line.line > 0)
            g_array_append_val(lines, line);
    }
}

const GArray *host_lines(const void *frame)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    GArray *lines = g_hash_table_lookup(known, frame);
    if (!lines) {
        lines = g_array_new(FALSE, FALSE, sizeof(HostLine));
        look_up(frame, lines);
        g_hash_table_insert(known, (void *)frame, lines);
    }
    return lines;
}

bool host_is_c_library(const void *code)
{
    Dl_info symbol;
    return dladdr(code, &symbol) &&
           (strstr(symbol.dli_fname, "/libc.so") || strstr(symbol.dli_fname, "/libstdc++.so"));
}

bool host_hides_order(void)
{
    /* Parts of the names of what is built on atomics, which are compiled in place. */
    static const char *const signs[] = {
        "St6atomic",
        "St13__atomic_base",
        "St10atomic_ref",
        "St11atomic_flag",
        "St7promise",
        "St13packaged_task",
        "St5latch",
        "St7barrier",
        "GOMP_task",
        "GOMP_ordered",
        "omp_set_lock",
        "omp_set_nest_lock",
        "GOMP_single_copy",
        "__kmpc_",
        "thrd_create",
        "N3tbb",
        "St18counting_semaphore",
        "St13shared_future",
    };
    static enum {
        UNASKED,
        NO,
        YES
    } answer;
    if (answer == UNASKED) {
        g_autoptr(GMappedFile) file = g_mapped_file_new("/proc/self/exe", FALSE, NULL);
        answer = file ? NO : YES;
        for (size_t index = 0; answer == NO && index < G_N_ELEMENTS(signs); index++)
            if (memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                       signs[index], strlen(signs[index])))
                answer = YES;
    }
    return answer == YES;
}
