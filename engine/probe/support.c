/* What the C library lacks. The probe has no one to return a failure to. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/probe/probe.h"

/* A library that a script loads may keep its runtime out of the common scope. */
void *runtime_function(void **known, const char *name)
{
    static const char *const libraries[] = {"libcudart.so.13", "libcudart.so.12"};
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
    found = found != NULL ? found : dlsym(RTLD_NEXT, name);
    for (size_t index = 0; found == NULL && index < sizeof libraries / sizeof *libraries; index++) {
        void *library = dlopen(libraries[index], RTLD_LAZY | RTLD_NOLOAD);
        found = library != NULL ? dlsym(library, name) : NULL;
    }
    __atomic_store_n(known, found, __ATOMIC_RELAXED);
    return found;
}

void *must_have(void *memory)
{
    if (memory == NULL)
        abort();
    return memory;
}

char *must_print(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length >= 0 ? text : NULL);
}

/* Its room is at least the next power of two. */
void *array_with_room(void *items, size_t count, size_t item_size)
{
    return (count & (count - 1)) != 0 ? items
                                      : must_have(realloc(items, (2 * count + 1) * item_size));
}
