/* Each record is appended in one write, so threads and processes can share a report. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "engine/probe/probe.h"

static int report_file = -1;

bool report_is_wanted(void)
{
    return getenv(PROBE_ENV_REPORT) != NULL;
}

/* Once, since the overlay makes opening a file slow. */
static void open_report(void)
{
    const char *path = getenv(PROBE_ENV_REPORT);
    if (path != NULL)
        report_file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

void report_write(ProbeRecord record, const char *kernel, const char *symbol, const void *contents)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_report);
    record.kernel_length = kernel != NULL ? strlen(kernel) : 0;
    record.symbol_length = symbol != NULL ? strlen(symbol) : 0;
    const struct iovec parts[] = {{&record, sizeof record},
                                  {(char *)kernel, record.kernel_length},
                                  {(char *)symbol, record.symbol_length},
                                  {(void *)contents, record.size}};
    /* After a record that is lost, no later one may make the report look whole. */
    if (report_file >= 0 && writev(report_file, parts, sizeof parts / sizeof *parts) < 0)
        report_file = -1;
}
