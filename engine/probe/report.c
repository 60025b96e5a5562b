/* Each record is appended under the file's lock, so threads and processes can share a report. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "engine/probe/probe.h"

bool report_is_wanted(void)
{
    return getenv(PROBE_ENV_REPORT) != NULL;
}

static void append(FILE *file, const void *bytes, size_t size)
{
    if (size > 0)
        fwrite(bytes, 1, size, file);
}

void report_write(ProbeRecord record, const char *kernel, const char *symbol, const void *contents)
{
    const char *path = getenv(PROBE_ENV_REPORT);
    FILE *file = path != NULL ? fopen(path, "ae") : NULL;
    if (file == NULL)
        return;
    record.kernel_length = kernel != NULL ? strlen(kernel) : 0;
    record.symbol_length = symbol != NULL ? strlen(symbol) : 0;
    flock(fileno(file), LOCK_EX);
    append(file, &record, sizeof record);
    append(file, kernel, record.kernel_length);
    append(file, symbol, record.symbol_length);
    append(file, contents, record.size);
    fclose(file);
}
