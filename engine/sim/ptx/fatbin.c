#include "engine/sim/ptx/fatbin.h"

#include <stdbool.h>

#include "engine/sim/protocol.h"

/* As a GPU chooses: the newest that is not too new, or else the oldest. */
static bool suits_better(uint32_t architecture, uint32_t so_far)
{
    const char *setting = g_getenv(SIM_ENV_ARCHITECTURE);
    const guint64 wanted = setting ? g_ascii_strtoull(setting, NULL, 10) : G_MAXUINT32;
    return so_far > wanted ? architecture < so_far
                           : architecture >= so_far && architecture <= wanted;
}

void fatbin_add_text(GPtrArray *texts, const FatHeader *header)
{
    const char *start = (const char *)header + header->header_size, *end = start + header->size;
    const char *text = NULL;
    size_t length = 0;
    uint32_t architecture = 0;
    for (FatEntry entry; (size_t)(end - start) >= sizeof entry;
         start += entry.header_size + entry.size) {
        const size_t left = end - start;
        memcpy(&entry, start, sizeof entry);
        if (entry.header_size == 0 || entry.size > left || entry.header_size > left - entry.size)
            break;
        if (entry.kind == ENTRY_PTX && !(entry.flags & ENTRY_COMPRESSED) &&
            (!text || suits_better(entry.architecture, architecture))) {
            architecture = entry.architecture;
            text = start + entry.header_size;
            length = entry.size;
        }
    }
    if (text)
        g_ptr_array_add(texts, g_strndup(text, length));
}

void fatbin_find_texts(GPtrArray *texts, const char *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(FatHeader) <= size; at += _Alignof(FatHeader)) {
        const FatHeader *header = (const void *)(bytes + at);
        if (header->magic == FAT_MAGIC && header->header_size == sizeof *header &&
            header->size <= size - at - sizeof *header)
            fatbin_add_text(texts, header);
    }
}
