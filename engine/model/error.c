#include "engine/model/error.h"

GQuark unrace_error_quark(void)
{
    return g_quark_from_static_string("unrace-error");
}

bool unrace_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(UNRACE_ERROR, UNRACE_ERROR_INPUT, format, arguments));
    va_end(arguments);
    return false;
}
