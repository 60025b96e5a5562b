#include "engine/model/error.h"

GQuark unrace_error_quark(void)
{
    return g_quark_from_static_string("unrace-error");
}
