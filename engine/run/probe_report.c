/* Buffers are written as they are freed, and put back into the order of their allocation. */
#include "engine/run/probe_report.h"

#include <string.h>

#include "engine/model/names.h"
#include "engine/probe/protocol.h"

static const char *read_name(const char *at, gsize length)
{
    g_autofree char *name = g_strndup(at, length);
    return names_plain(name);
}

static void add_launch(Outcome *outcome, const ProbeRecord *record, const char *kernel)
{
    const Launch launch = {
        .kernel = kernel != NULL ? kernel : g_intern_static_string("unnamed"),
        .grid = {record->grid[0], record->grid[1], record->grid[2]},
        .block = {record->block[0], record->block[1], record->block[2]},
        .shared_bytes = record->shared_bytes,
        .registers = record->registers,
        .milliseconds = record->milliseconds,
    };
    g_array_append_val(outcome->launches, launch);
}

static void add_buffer(Outcome *outcome, GArray *numbers, const ProbeRecord *record, Buffer buffer)
{
    unsigned index = numbers->len;
    while (index > 0 && g_array_index(numbers, guint32, index - 1) > record->number)
        index--;
    g_array_insert_val(numbers, index, record->number);
    g_array_insert_val(outcome->buffers, index, buffer);
}

void probe_report_read(const char *path, Outcome *outcome)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    const char *at = file != NULL ? g_mapped_file_get_contents(file) : NULL;
    gsize left = file != NULL ? g_mapped_file_get_length(file) : 0;
    for (ProbeRecord record; left >= sizeof record;) {
        memcpy(&record, at, sizeof record);
        const gsize head = sizeof record + record.kernel_length + record.symbol_length;
        if (head > left || record.size > left - head)
            break;
        const char *kernel = read_name(at + sizeof record, record.kernel_length);
        const char *symbol = read_name(at + head - record.symbol_length, record.symbol_length);
        if (record.kind == PROBE_LAUNCH)
            add_launch(outcome, &record, kernel);
        else if (record.kind == PROBE_BUFFER)
            add_buffer(
                outcome, numbers, &record,
                (Buffer){symbol, kernel, record.parameter, g_bytes_new(at + head, record.size)});
        at += head + record.size;
        left -= head + record.size;
    }
    outcome->complete = left == 0 && outcome->launches->len > 0;
}
