/* Launch lines: each gives a main() or an error, never both. */
#include <stdint.h>
#include <stdlib.h>

#include "engine/run/launch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *line = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = launch_main(line, &error);
    if ((text == NULL) == (error == NULL))
        abort();
    return 0;
}
