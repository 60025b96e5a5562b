/* From the text alone, since the flags are needed before anything can be parsed. A function that
 * is also the host's may launch from the host, so it is left out. */
#include "engine/run/build/nesting.h"

#include <string.h>

#include "engine/model/scan.h"

static const char *next_token(const char *at)
{
    return scan_blanks(*at == '#' ? scan_directive(at) : scan_token(at));
}

static bool launches_in(const char *at, const char *end)
{
    for (; at < end; at = next_token(at))
        if (g_str_has_prefix(at, "<<<"))
            return true;
    return false;
}

static bool has_nested_launch(const char *text)
{
    bool on_device = false, on_host = false;
    for (const char *at = scan_blanks(text); *at != '\0'; at = next_token(at)) {
        on_device |= scan_is_word(at, "__global__") || scan_is_word(at, "__device__");
        on_host |= scan_is_word(at, "__host__");
        if (*at == '{' && on_device && !on_host && launches_in(at, scan_item(at)))
            return true;
        if (strchr("{};", *at) != NULL)
            on_device = on_host = false;
    }
    return false;
}

bool nesting_is_used(const Sources *sources)
{
    for (unsigned index = 0; index < sources_unit_count(sources); index++) {
        const char *text = sources_file(sources, index)->text;
        if (strstr(text, "<<<") != NULL && !scan_may_mislead(text) && has_nested_launch(text))
            return true;
    }
    return false;
}
