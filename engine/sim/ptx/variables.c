/* A variable whose initializer cannot be read gets no address, so code that names it is refused. */
#include "engine/sim/ptx/variables.h"

#include "engine/model/each.h"

enum {
    MAX_ALIGNMENT = 1 << 12
};

StateSpace state_space_at(const Lexer *lexer)
{
    static const char *const names[] = {
        [STATE_GLOBAL] = ".global", [STATE_SHARED] = ".shared", [STATE_LOCAL] = ".local",
        [STATE_CONST] = ".const",   [STATE_PARAM] = ".param",
    };
    for (StateSpace space = STATE_GLOBAL; space <= STATE_PARAM; space++)
        if (lexer_is(lexer, names[space]))
            return space;
    return STATE_GENERIC;
}

/* type = (".align" number | ".attribute(" ... ")" | ".v2" | ".v4" | ".u32" ... | ".ptr" ...)* */
bool declaration_read_type(Lexer *lexer, Declaration *declaration)
{
    *declaration = (Declaration){0};
    size_t elements = 1;
    while (lexer->kind == TOKEN_DIRECTIVE || lexer_is(lexer, "(") || lexer_is(lexer, ")")) {
        if (lexer_accept(lexer, ".align")) {
            uint64_t alignment = lexer_integer(lexer);
            if (!declaration->type) /* after the type it speaks of what a pointer points to */
                declaration->alignment = MIN(alignment, MAX_ALIGNMENT);
            continue;
        }
        declaration->is_managed |= lexer_is(lexer, ".managed");
        if (lexer_is(lexer, ".v2") || lexer_is(lexer, ".v4"))
            elements = lexer->text[2] - '0';
        else if (type_at(lexer))
            declaration->type = type_at(lexer);
        lexer_next(lexer);
    }
    declaration->element_size = elements * type_size(declaration->type);
    declaration->alignment = MAX(declaration->alignment, declaration->element_size);
    return declaration->type != TYPE_NONE;
}

/* name = word ("[" number? "]")* */
bool declaration_read_name(Lexer *lexer, Declaration *declaration)
{
    if (lexer->kind != TOKEN_WORD)
        return false;
    g_autofree char *name = lexer_take(lexer);
    declaration->size = declaration->element_size;
    declaration->unsized = false;
    while (lexer_accept(lexer, "[")) {
        declaration->unsized = lexer_is(lexer, "]");
        if (!g_size_checked_mul(&declaration->size, declaration->size, lexer_integer(lexer)) ||
            declaration->size > MEMORY_CAPACITY || !lexer_accept(lexer, "]"))
            return false;
    }
    declaration->name = g_steal_pointer(&name);
    return true;
}

Variable *unit_add_variable(Unit *unit, Lexer *lexer, const Declaration *declaration,
                            StateSpace space)
{
    Variable *variable = unit_own(unit, g_new(Variable, 1));
    *variable = (Variable){.name = unit_own(unit, g_strdup(declaration->name)),
                           .space = space,
                           .size = declaration->size,
                           .is_managed = declaration->is_managed,
                           .is_dynamic = space == STATE_SHARED && declaration->unsized,
                           .type = declaration->type,
                           .initializer = lexer_start("")};
    if (lexer_accept(lexer, "=")) {
        variable->initializer = *lexer;
        while (lexer->kind != TOKEN_END && !lexer_is(lexer, ";"))
            lexer_next(lexer);
    }
    return variable;
}

/* address = ("generic(" name ")" | name) ("+" constant)? */
static bool read_address(Unit *unit, Lexer *lexer, uint64_t *address)
{
    bool generic = lexer_accept(lexer, "generic") && lexer_accept(lexer, "(");
    g_autofree char *name = lexer_take(lexer);
    const Symbol *symbol = unit_find(unit, name);
    if (!symbol || (generic && !lexer_accept(lexer, ")")))
        return false;
    Number offset = {0};
    if (lexer_is(lexer, "+") && !lexer_constant(lexer, &offset))
        return false;
    *address =
        (symbol->variable ? symbol->variable->address : symbol->function->address) + offset.bits;
    return true;
}

/* value = address | constant | mask "(" address ")", where the mask picks one byte */
static bool read_value(Unit *unit, Lexer *lexer, Type type, uint64_t *value)
{
    if (lexer->kind == TOKEN_WORD)
        return read_address(unit, lexer, value);
    Number number;
    if (!lexer_constant(lexer, &number))
        return false;
    *value = type_is_real(type) ? number_as_real(number, type_size(type)) : number.bits;
    if (!lexer_accept(lexer, "("))
        return true;
    if (number.bits == 0 || !read_address(unit, lexer, value))
        return false;
    *value = (*value & number.bits) >> __builtin_ctzll(number.bits);
    return lexer_accept(lexer, ")");
}

/* initializer = value | "{" initializer ("," initializer)* "}" */
static bool initialize(Unit *unit, const Variable *variable, uint8_t *data)
{
    unsigned size = type_size(variable->type);
    size_t offset = 0;
    for (Lexer lexer = variable->initializer; lexer.kind != TOKEN_END && !lexer_is(&lexer, ";");) {
        if (lexer_accept(&lexer, "{") || lexer_accept(&lexer, "}") || lexer_accept(&lexer, ","))
            continue;
        uint64_t value;
        if (offset + size > variable->size || !read_value(unit, &lexer, variable->type, &value))
            return false;
        store_bytes(data + offset, size, value);
        offset += size;
    }
    return true;
}

bool variable_is_as_initialized(Unit *unit, const Variable *variable, const uint8_t *data)
{
    if (variable->initializer.kind == TOKEN_END)
        return false;
    g_autofree uint8_t *initial = g_malloc0(variable->size + 1);
    return initialize(unit, variable, initial) && memcmp(initial, data, variable->size) == 0;
}

static void allocate_variable(Unit *unit, Variable *variable)
{
    if (variable->address || variable->space == STATE_SHARED)
        return;
    RegionKind kind = variable->space == STATE_CONST ? REGION_CONSTANT
                      : variable->is_managed         ? REGION_MANAGED
                                                     : REGION_VARIABLE;
    Region *region = memory_allocate(unit->module->loader->memory, kind, MAX(variable->size, 1));
    if (region) {
        region->symbol = variable->name;
        variable->address = region->address;
    }
}

static void initialize_variable(Unit *unit, Variable *variable)
{
    const Region *region = memory_find(unit->module->loader->memory, variable->address);
    if (region && !initialize(unit, variable, region->data))
        variable->address = 0;
}

void unit_place_variable(Unit *unit, Variable *variable)
{
    allocate_variable(unit, variable);
    initialize_variable(unit, variable);
}

static void clear_variable(Unit *unit, Variable *variable)
{
    const Region *region = memory_find(unit->module->loader->memory, variable->address);
    if (region)
        memset(region->data, 0, region->size);
}

static void for_each_variable(const Module *module, void (*visit)(Unit *, Variable *))
{
    FOR_EACH (Unit, unit, module->units)
        FOR_EACH (Variable, variable, unit->variables)
            visit(unit, variable);
}

void module_place_variables(const Module *module)
{
    for_each_variable(module, allocate_variable);
    for_each_variable(module, initialize_variable);
}

void module_reset_variables(const Module *module)
{
    for_each_variable(module, clear_variable);
    for_each_variable(module, initialize_variable);
}
