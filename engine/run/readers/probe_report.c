/* Buffers are written as they are freed, and put back into the order of their allocation. */
#include "engine/run/readers/probe_report.h"

#include <string.h>

#include "engine/model/names.h"
#include "engine/probe/protocol.h"

/* Of cudaError_t. */
enum {
    ERROR_UNLOADING = 4, /* this and those below it say nothing about a kernel */
    ERROR_OUT_OF_RESOURCES = 701,
    ERROR_ASSERT = 710, /* device_output.c has the details */
};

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

/* A refusal counts as giving up: another build, or the simulator, may well run that kernel. */
static void add_failure(Outcome *outcome, const ProbeRecord *record, const char *kernel,
                        const char *words)
{
    const int length = (int)record->symbol_length;
    if (record->number == ERROR_ASSERT || outcome_find_fault(outcome, FAULT_BAD_ACCESS) != NULL)
        return;
    if (record->kind == PROBE_ENDING && record->number > ERROR_UNLOADING)
        outcome_add_fault(outcome, FAULT_BAD_ACCESS, "a kernel crashed on the GPU: %.*s", length,
                          words);
    if (record->kind == PROBE_REFUSAL && outcome_find_fault(outcome, FAULT_UNSUPPORTED) == NULL)
        outcome_add_fault(outcome, FAULT_UNSUPPORTED, "the GPU refused to launch %s: %.*s%s",
                          kernel != NULL ? kernel : "a kernel", length, words,
                          record->number == ERROR_OUT_OF_RESOURCES
                              ? "; -G takes more registers, which -maxrregcount=64 limits"
                              : "");
}

/* Returns whether it is whole. */
static bool read_records(const char *path, Outcome *outcome)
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
            add_buffer(outcome, numbers, &record,
                       (Buffer){symbol, kernel, record.parameter,
                                .contents = g_bytes_new(at + head, record.size)});
        else
            add_failure(outcome, &record, kernel, at + head - record.symbol_length);
        at += head + record.size;
        left -= head + record.size;
    }
    return left == 0;
}

void probe_report_read(const char *path, Outcome *outcome)
{
    outcome->complete = read_records(path, outcome) && outcome->launches->len > 0;
}

void probe_report_confirm(const char *path, Outcome *outcome)
{
    const unsigned known = outcome->faults->len;
    const bool is_whole = read_records(path, outcome);
    if (outcome->complete && outcome->faults->len == 0 && outcome->hazards->len == 0 &&
        outcome->launches->len == 0)
        outcome_add_fault(outcome, FAULT_UNSUPPORTED,
                          "the program launched no kernel through the CUDA runtime");
    outcome->complete &= is_whole && outcome->faults->len == known;
}
