/* Loops over GLib's arrays that keep the element's type. `break` and `continue` work as usual. */
#pragma once

#include <glib.h>

/* FOR_EACH (const Hazard, hazard, hazards): each element of a GPtrArray. */
#define FOR_EACH(type, name, array)                                                                \
    for (type * name, **name##_slot = (void *)(array)->pdata;                                      \
         name##_slot != NULL && name##_slot < (type **)(array)->pdata + (array)->len &&            \
         (name = *name##_slot, 1);                                                                 \
         name##_slot++)

/* FOR_EACH_VALUE (const Place, place, stack): a pointer to each element of a GArray. */
#define FOR_EACH_VALUE(type, name, array)                                                          \
    for (type *name = (void *)(array)->data;                                                       \
         name != NULL && name < (type *)(void *)(array)->data + (array)->len; name++)
