/* The kernel lists the real folder that a descriptor stands for. From each batch of its entries we
 * drop those that are gone, and after its last we add those that it lacked when the listing began.
 */
#include <dirent.h>
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/overlay/overlay.h"

/* What the kernel lacked, for one descriptor. */
typedef struct Addition {
    pid_t process;
    int descriptor;
    char real[PATH_MAX];
    struct dirent64 **entries;
    size_t count, given;
    struct Addition *next;
} Addition;

static Addition *additions;

/* The number after `key` in a thread's file in /proc. */
static long long fact_of(const Thread *thread, const char *name, const char *key)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/%s", thread->id, name);
    FILE *file = fopen(line, "re");
    bool is_found = false;
    while (!is_found && file != NULL && fgets(line, sizeof line, file) != NULL)
        is_found = strncmp(line, key, strlen(key)) == 0;
    if (file != NULL)
        fclose(file);
    return is_found ? strtoll(line + strlen(key), NULL, 10) : -1;
}

static pid_t process_of(const Thread *thread)
{
    return (pid_t)fact_of(thread, "status", "Tgid:");
}

/* Of all the process's descriptors, if that is negative. */
static void drop_additions(pid_t process, int descriptor)
{
    for (Addition **link = &additions, *addition; (addition = *link) != NULL;) {
        if (addition->process != process ||
            (descriptor >= 0 && addition->descriptor != descriptor)) {
            link = &addition->next;
            continue;
        }
        *link = addition->next;
        while (addition->count > 0)
            free(addition->entries[--addition->count]);
        free(addition->entries);
        free(addition);
    }
}

void listing_forget(pid_t process)
{
    drop_additions(process, -1);
}

static bool add_if_lacking(const Entry *entry, void *data)
{
    Addition *addition = data;
    const char *name = strrchr(entry->path, '/') + 1;
    char real[2 * PATH_MAX];
    struct stat about = {0};
    snprintf(real, sizeof real, "%s/%s", addition->real, name);
    if (lstat(real, &about) == 0 || lstat(view_file(entry), &about) != 0)
        return true;
    const size_t size = (offsetof(struct dirent64, d_name) + strlen(name) + 8) / 8 * 8;
    struct dirent64 *added = checked(calloc(1, sizeof *added));
    *added =
        (struct dirent64){.d_ino = about.st_ino, .d_reclen = size, .d_type = IFTODT(entry->mode)};
    memcpy(added->d_name, name, strnlen(name, NAME_MAX));
    addition->entries = checked(realloc(addition->entries, (addition->count + 1) * sizeof added));
    addition->entries[addition->count++] = added;
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct dirent64 *const *)left)->d_name,
                  (*(struct dirent64 *const *)right)->d_name);
}

static Addition *addition_for(const Thread *thread, const Entry *folder)
{
    Addition wanted = {process_of(thread), (int)thread_argument(thread, 0), .count = 0};
    view_descriptor(thread->id, wanted.descriptor, wanted.real);
    for (Addition *addition = additions; addition != NULL; addition = addition->next)
        if (addition->process == wanted.process && addition->descriptor == wanted.descriptor &&
            strcmp(addition->real, wanted.real) == 0)
            return addition;
    view_list(folder, add_if_lacking, &wanted);
    if (wanted.count > 0)
        qsort(wanted.entries, wanted.count, sizeof *wanted.entries, by_name);
    wanted.next = additions;
    additions = memcpy(checked(malloc(sizeof wanted)), &wanted, sizeof wanted);
    return additions;
}

static long give_additions(const Thread *thread, Addition *addition)
{
    const size_t room = (unsigned)thread_argument(thread, 2);
    size_t used = 0;
    for (; addition->given < addition->count; addition->given++) {
        struct dirent64 *const *next = addition->entries + addition->given;
        if (addition->given > 0 && by_name(next - 1, next) == 0)
            continue;
        if (used + (*next)->d_reclen > room)
            return used > 0 ? (long)used : -EINVAL;
        if (!thread_write(thread, thread_argument(thread, 1) + used, *next, (*next)->d_reclen))
            return -EFAULT;
        used += (*next)->d_reclen;
    }
    return (long)used;
}

static bool holds_scratch(const Entry *folder)
{
    const size_t length = strrchr(layer.scratch, '/') - layer.scratch;
    return strlen(folder->path) == length && strncmp(folder->path, layer.scratch, length) == 0;
}

/* Whoever walks a tree must not stray into the scratch folder, nor into a layer, which is all. */
static bool is_hidden(const Entry *entry)
{
    return strcmp(entry->path, layer.scratch) == 0 || view_unlayered(entry->path) != NULL;
}

/* Also drops what has been copied up meanwhile, and will be added. Returns the size of the rest. */
static size_t drop_gone(const Entry *folder, const Addition *addition, char *batch, size_t size)
{
    size_t kept = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        struct dirent64 *each = (struct dirent64 *)(batch + at);
        length = each->d_reclen;
        Entry entry = *folder;
        if (strcmp(each->d_name, ".") != 0 && strcmp(each->d_name, "..") != 0 &&
            view_descend(&entry, each->d_name) == 0)
            each->d_type = IFTODT(entry.mode);
        if (entry.mode != 0 && !is_hidden(&entry) &&
            (addition->count == 0 ||
             !bsearch(&each, addition->entries, addition->count, sizeof each, by_name))) {
            memmove(batch + kept, each, length);
            kept += length;
        }
    }
    return kept;
}

static bool find_folder(const Thread *thread, Entry *folder)
{
    return view_resolve(thread->id, (int)thread_argument(thread, 0), "", true, folder) == 0 &&
           S_ISDIR(folder->mode);
}

static void listing_end(Thread *thread, long size)
{
    Entry folder;
    if (size < 0 || !find_folder(thread, &folder))
        return;
    Addition *addition = addition_for(thread, &folder);
    if (size == 0) {
        thread_set_result(thread, give_additions(thread, addition));
        return;
    }
    char *batch = checked(malloc(size));
    if (thread_read(thread, thread_argument(thread, 1), batch, size)) {
        const size_t kept = drop_gone(&folder, addition, batch, size);
        if (kept == 0)
            thread_repeat(thread);
        else if (thread_write(thread, thread_argument(thread, 1), batch, kept))
            thread_set_result(thread, (long)kept);
    }
    free(batch);
}

void listing_begin(Thread *thread)
{
    const int descriptor = (int)thread_argument(thread, 0);
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%d", descriptor);
    if (additions != NULL && fact_of(thread, name, "pos:") == 0)
        drop_additions(process_of(thread), descriptor);
    Entry folder;
    size_t count = 0;
    if (find_folder(thread, &folder) &&
        ((folder.has_upper && *folder.lower != '\0') || holds_scratch(&folder) ||
         is_within(folder.path, layer.scratch) || origins_inside(folder.path, &count) != NULL)) {
        addition_for(thread, &folder);
        thread->on_exit = listing_end;
    }
}
