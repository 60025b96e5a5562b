/* Replaces GLib's interning in the fuzzers. GLib abandons its table each time that grows, which is
 * a true leak, and one that grows with the square of the names that a fuzzer makes up. */
#include <glib.h>

const char *g_intern_string(const char *text)
{
    static GMutex lock;
    static GStringChunk *strings;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (strings == NULL)
        strings = g_string_chunk_new(4096);
    return text != NULL ? g_string_chunk_insert_const(strings, text) : NULL;
}

const char *g_intern_static_string(const char *text)
{
    return g_intern_string(text);
}
