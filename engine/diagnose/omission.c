#include "engine/diagnose/omission.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/report/sentences/fence.h"
#include "engine/source/cite.h"

void omissions_add(GArray *omissions, Omission omission)
{
    omission.code = g_intern_string(omission.code);
    FOR_EACH_VALUE (Omission, known, omissions) {
        if (known->kind != omission.kind || known->side != omission.side ||
            !span_equal(known->statement->span, omission.statement->span))
            continue;
        if (g_str_has_suffix(omission.code, known->code) || omission.together > known->together)
            *known = omission;
        if (omission.kind != OMISSION_WAIT || g_str_has_suffix(known->code, omission.code))
            return;
    }
    g_array_append_val(omissions, omission);
}

char *omissions_list(const GArray *omissions)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < omissions->len; i++) {
        const Omission *omission = &g_array_index(omissions, Omission, i);
        const char *last = g_strrstr(omission->code, ";\n");
        const char *code = last != NULL ? last + 2 : omission->code, *quote = strchr(code, '"');
        const char *label = strstr(code, "again: ");
        code = label != NULL ? strchr(label, ' ') + 1 : quote != NULL ? quote + 1 : code;
        g_string_append(text, i == 0 ? "" : i + 1 < omissions->len ? ", " : " and ");
        g_string_append_printf(text,
                               omission->side == SIDE_BEFORE  ? SAY_OMISSION_BEFORE
                               : omission->side == SIDE_AFTER ? SAY_OMISSION_AFTER
                                                              : SAY_OMISSION_INSTEAD,
                               (int)strcspn(code, ";"), code, cite(omission->statement));
    }
    return g_string_free(text, false);
}
