#include "tests/unit/support/kernels.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "engine/model/each.h"
#include "engine/run/build/targets.h"
#include "engine/source/parser.h"

static Parser *parser;

static void free_parser(void)
{
    parser_free(parser);
}

Program *kernels_parse_any(const Sources *sources)
{
    static const Settings settings;
    if (parser == NULL) {
        g_autoptr(Flags) flags = flags_gather(&settings, sources, NULL);
        parser = parser_for(flags, TARGET_USUAL, false, NULL);
        atexit(free_parser);
    }
    Program *program = parser_parse(parser, sources, NULL);
    assert_non_null(program);
    return program;
}

Program *kernels_parse(const char *text)
{
    g_autoptr(Sources) sources = sources_from_text(KERNELS_PATH, text);
    Program *program = kernels_parse_any(sources);
    FOR_EACH_VALUE (const ParseError, error, program->errors)
        fail_msg("line %u: %s", error->span.line, error->message);
    return program;
}

const Kernel *kernels_find(const Program *program, const char *name)
{
    FOR_EACH (const Kernel, kernel, program->kernels)
        if (name == NULL || g_str_equal(kernel->name, name))
            return kernel;
    fail_msg("no kernel %s", name);
    abort();
}

static bool reads(const Node *node, const char *text)
{
    g_autofree char *own = node_text(node);
    return g_str_equal(own, text);
}

const Node *kernels_node(const Kernel *kernel, const char *text, unsigned skip)
{
    FOR_EACH (const Node, node, kernel->nodes)
        if (reads(node, text) && !(node->parent != NULL && reads(node->parent, text)) &&
            skip-- == 0)
            return node;
    fail_msg("no node %s", text);
    abort();
}

const Variable *kernels_variable(const Kernel *kernel, const char *name)
{
    const Variable *found = NULL;
    FOR_EACH (const Variable, variable, kernel->variables)
        if (g_str_equal(variable->name, name) &&
            (found == NULL || (variable_is_memory(variable) && !variable_is_memory(found))))
            found = variable;
    if (found == NULL)
        fail_msg("no variable %s", name);
    return found;
}

const Access *kernels_access(const Kernel *kernel, AccessKind kind, const char *text, unsigned skip)
{
    FOR_EACH (const Access, access, kernel->accesses)
        if (access->kind == kind && variable_is_memory(access->variable) &&
            reads(access->node, text) && skip-- == 0)
            return access;
    fail_msg("no %s of %s", access_kind_name(kind), text);
    abort();
}
