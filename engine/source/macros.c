/* Asks clang which definition stands behind each macro call that holds an access to memory. */
#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/source/build.h"

/* The empty span unless it is the user's, and the same in every build. */
static Span definition_at(const Unit *unit, Span call)
{
    CXFile file = clang_getFile(unit->clang, call.file);
    if (file == NULL)
        return (Span){0};
    const CXCursor use =
        clang_getCursor(unit->clang, clang_getLocationForOffset(unit->clang, file, call.start));
    if (use.kind != CXCursor_MacroExpansion)
        return (Span){0};
    const Span definition = unit_span(unit, clang_getCursorReferenced(use), NULL);
    const SourceFile *text = sources_find(unit->program->sources, definition.file);
    return text != NULL && unit_span(unit, use, NULL).start == call.start &&
                   !knob_is_conditional(text->text, text->text + definition.start)
               ? definition
               : (Span){0};
}

void kernel_find_macros(Kernel *kernel, const Unit *unit)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Access, access, kernel->accesses) {
        if (!variable_is_memory(access->variable))
            continue;
        Node *call = (Node *)node_macro_call(access->operation);
        const char *text = unit_text(unit, call->span);
        if (scan_macro_call(text) + 1 >= text + (call->span.end - call->span.start) &&
            (call != access->operation || access->kind != ACCESS_READ || !call->exact) &&
            g_hash_table_add(asked, call))
            call->macro = definition_at(unit, call->span);
    }
}
