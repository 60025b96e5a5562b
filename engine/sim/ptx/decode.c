/* The structure of a function's body: scopes, declarations, labels and line information.
 *
 * Variables take rows of the frame like a stack, so the arguments of one call reuse those of the
 * last. A jump is resolved when its scope closes, since inline assembly repeats its labels. */
#include "engine/sim/ptx/decode.h"

#include "engine/model/each.h"
#include "engine/sim/ops/forms.h"
#include "engine/sim/ptx/decoder.h"
#include "engine/sim/ptx/variables.h"

enum {
    MAX_SCOPES = 64
};

typedef struct {
    size_t from;
    char *label;
} Jump;

typedef struct {
    GHashTable *names; /* text -> Name */
    GArray *jumps;     /* Jump: not resolved yet */
    unsigned first_row;
} Scope;

static Scope *innermost(const Decoder *decoder)
{
    return decoder->scopes->pdata[decoder->scopes->len - 1];
}

static const Name *define(Scope *scope, const char *text, Name name)
{
    Name *copy = g_memdup2(&name, sizeof name);
    g_hash_table_replace(scope->names, g_strdup(text), copy);
    return copy;
}

static void open_scope(Decoder *decoder)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     g_array_new(FALSE, FALSE, sizeof(Jump)), decoder->free_row};
    g_ptr_array_add(decoder->scopes, scope);
}

static void close_scope(Decoder *decoder)
{
    g_autofree Scope *scope = g_ptr_array_steal_index(decoder->scopes, decoder->scopes->len - 1);
    FOR_EACH_VALUE (const Jump, jump, scope->jumps) {
        const Name *name = g_hash_table_lookup(scope->names, jump->label);
        Instruction *instruction = &g_array_index(decoder->code, Instruction, jump->from);
        if (name && name->kind == NAME_LABEL) {
            instruction->label = name->value;
        } else if (decoder->scopes->len > 0) {
            g_array_append_val(innermost(decoder)->jumps, *jump);
            continue;
        } else {
            decoder_refuse(decoder, instruction, "the label", jump->label);
        }
        g_free(jump->label);
    }
    decoder->free_row = scope->first_row;
    g_array_unref(scope->jumps);
    g_hash_table_unref(scope->names);
}

void decoder_aim(Decoder *decoder, char *label)
{
    Jump jump = {decoder->code->len - 1, NULL};
    jump.label = label;
    g_array_append_val(innermost(decoder)->jumps, jump);
}

void decoder_refuse(Decoder *decoder, Instruction *instruction, const char *what, const char *name)
{
    char *problem = g_strdup_printf("%s %s", what, name);
    *instruction = (Instruction){.run = run_unsupported,
                                 .category = CATEGORY_END,
                                 .problem = unit_own(decoder->function->unit, problem),
                                 .location = instruction->location};
}

Operand decoder_new_register(Decoder *decoder)
{
    Lifetime lifetime = {.first = SIZE_MAX};
    g_array_append_val(decoder->lifetimes, lifetime);
    return (Operand){BANK_VIRTUAL, decoder->lifetimes->len - 1};
}

Operand decoder_constant(Decoder *decoder, uint64_t value)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(decoder->rows, GSIZE_TO_POINTER(value)));
    if (number == 0) {
        g_array_append_val(decoder->constants, value);
        number = decoder->constants->len;
        g_hash_table_insert(decoder->rows, GSIZE_TO_POINTER(value), GUINT_TO_POINTER(number));
    }
    return (Operand){BANK_CONSTANT, number - 1};
}

static const Name *define_register(Decoder *decoder, Scope *scope, const char *text,
                                   bool is_predicate)
{
    return define(
        scope, text,
        (Name){NAME_REGISTER, decoder_new_register(decoder).row, .is_predicate = is_predicate});
}

/* The member of a family such as %r<12> is defined when it is first mentioned. */
static const Name *find_member(Decoder *decoder, Scope *scope, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && g_ascii_isdigit(text[length - 1]))
        length--;
    if (text[length] == '\0')
        return NULL;
    g_autofree char *family = g_strndup(text, length + 1);
    family[length] = '<';
    const Name *name = g_hash_table_lookup(scope->names, family);
    bool member = name && g_ascii_strtoull(text + length, NULL, 10) < name->value;
    return member ? define_register(decoder, scope, text, name->is_predicate) : NULL;
}

const Name *decoder_find(Decoder *decoder, const char *text)
{
    for (unsigned depth = decoder->scopes->len; depth-- > 0;) {
        Scope *scope = decoder->scopes->pdata[depth];
        const Name *name = g_hash_table_lookup(scope->names, text);
        if (name || (name = find_member(decoder, scope, text)))
            return name;
    }
    return NULL;
}

static void declare_register(Decoder *decoder, const Declaration *declaration)
{
    const bool is_predicate = declaration->type == TYPE_PRED;
    if (!lexer_accept(&decoder->lexer, "<")) {
        define_register(decoder, innermost(decoder), declaration->name, is_predicate);
        return;
    }
    g_autofree char *family = g_strconcat(declaration->name, "<", NULL);
    define(innermost(decoder), family,
           (Name){NAME_FAMILY, lexer_integer(&decoder->lexer), .is_predicate = is_predicate});
    lexer_accept(&decoder->lexer, ">");
}

static void declare_in_frame(Decoder *decoder, const Declaration *declaration)
{
    Function *function = decoder->function;
    unsigned alignment = MAX(declaration->alignment / sizeof(uint64_t), 1);
    size_t row = round_up(decoder->free_row, alignment);
    size_t end = row + round_up(declaration->size, sizeof(uint64_t)) / sizeof(uint64_t);
    if (end > MAX_FRAME_ROWS)
        return;
    Name name = {NAME_FRAME, row, .size = declaration->size};
    define(innermost(decoder), declaration->name, name);
    /* nvcc keeps all of a function's locals in one depot, and its address in %SP. */
    if (g_str_has_prefix(declaration->name, "__local_depot"))
        define(innermost(decoder), DEPOT_NAME, name);
    decoder->free_row = end;
    function->rows = MAX(function->rows, end);
    function->alignment = MAX(function->alignment, alignment);
}

static void declare_variable(Decoder *decoder, const Declaration *declaration, StateSpace space)
{
    Unit *unit = decoder->function->unit;
    Variable *variable = unit_add_variable(unit, &decoder->lexer, declaration, space);
    unit_place_variable(unit, variable);
    define(innermost(decoder), declaration->name, (Name){NAME_VARIABLE, .variable = variable});
}

/* declaration = (".reg" | space) type name ("," name)* ";" */
static void read_declaration(Decoder *decoder)
{
    Lexer *lexer = &decoder->lexer;
    StateSpace space = state_space_at(lexer);
    lexer_next(lexer);
    Declaration declaration;
    bool more = declaration_read_type(lexer, &declaration);
    while (more && declaration_read_name(lexer, &declaration)) {
        if (space == STATE_GENERIC)
            declare_register(decoder, &declaration);
        else if (space == STATE_LOCAL || space == STATE_PARAM)
            declare_in_frame(decoder, &declaration);
        else
            declare_variable(decoder, &declaration, space);
        g_free(declaration.name);
        more = lexer_accept(lexer, ",");
    }
    lexer_skip_statement(lexer);
}

static guint hash_position(const void *key)
{
    const Location *location = key;
    return g_direct_hash(location->file) + location->line * 131 + location->column;
}

static gboolean same_position(const void *left, const void *right)
{
    const Location *a = left, *b = right;
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

static guint hash_location(const void *key)
{
    return hash_position(key) ^ g_direct_hash(((const Location *)key)->inlined_at);
}

static gboolean same_location(const void *left, const void *right)
{
    const Location *a = left, *b = right;
    return same_position(a, b) && a->inlined_at == b->inlined_at && a->function == b->function;
}

/* position = file line column */
static Location read_position(Decoder *decoder)
{
    unsigned number = lexer_integer(&decoder->lexer);
    const SourceFile *file =
        g_hash_table_lookup(decoder->function->unit->files, GUINT_TO_POINTER(number));
    Location location = {.file = file ? file->path : NULL,
                         .function = decoder->function->name,
                         .in_library = !file || file->in_library};
    location.line = lexer_integer(&decoder->lexer);
    location.column = lexer_integer(&decoder->lexer);
    return location;
}

static const Location *intern_location(Decoder *decoder, const Location *location)
{
    Location *known = g_hash_table_lookup(decoder->places, location);
    if (!known) {
        known = unit_own(decoder->function->unit, g_memdup2(location, sizeof *location));
        g_hash_table_add(decoder->places, known);
    }
    g_hash_table_add(decoder->latest, known);
    return known;
}

/* loc = ".loc" position (", function_name" label ("+" number)? ", inlined_at" position)?
 * The caller is named by its position alone; its own callers were given when it was last seen. */
static void read_location(Decoder *decoder)
{
    Lexer *lexer = &decoder->lexer;
    Location location = read_position(decoder);
    if (lexer_accept(lexer, ",") && lexer_accept(lexer, "function_name")) {
        g_autofree char *label = lexer_take(lexer);
        location.function = g_hash_table_lookup(decoder->function->unit->strings, label);
        if (lexer_accept(lexer, "+"))
            lexer_integer(lexer);
    }
    if (lexer_accept(lexer, ",") && lexer_accept(lexer, "inlined_at")) {
        Location caller = read_position(decoder);
        location.inlined_at = g_hash_table_lookup(decoder->latest, &caller);
        if (!location.inlined_at)
            location.inlined_at = intern_location(decoder, &caller);
    }
    if (location.line > 0)
        decoder->here = intern_location(decoder, &location);
}

/* Unoptimised code ends every block with a jump, mostly to the very next instruction. */
static void drop_jump_to(Decoder *decoder, const char *label)
{
    Scope *scope = innermost(decoder);
    GArray *code = decoder->code;
    if (scope->jumps->len == 0 || code->len < 2)
        return;
    Jump *jump = &g_array_index(scope->jumps, Jump, scope->jumps->len - 1);
    Instruction *last = &g_array_index(code, Instruction, code->len - 1);
    if (jump->from != code->len - 1 || last->operand_count > 0 ||
        decoder->last_label == code->len || !g_str_equal(jump->label, label))
        return;
    last[-1].weight += last->weight;
    g_free(jump->label);
    g_array_set_size(scope->jumps, scope->jumps->len - 1);
    g_array_set_size(code, code->len - 1);
}

/* label = word ":" */
static bool read_label(Decoder *decoder)
{
    Lexer ahead = decoder->lexer;
    lexer_next(&ahead);
    if (decoder->lexer.kind != TOKEN_WORD || !lexer_accept(&ahead, ":"))
        return false;
    g_autofree char *label = lexer_take(&decoder->lexer);
    decoder->lexer = ahead;
    drop_jump_to(decoder, label);
    decoder->last_label = decoder->code->len;
    define(innermost(decoder), label, (Name){NAME_LABEL, .value = decoder->code->len});
    return true;
}

static void read_item(Decoder *decoder)
{
    Lexer *lexer = &decoder->lexer;
    if (decoder->scopes->len < MAX_SCOPES && lexer_accept(lexer, "{"))
        open_scope(decoder);
    else if (lexer_accept(lexer, "}"))
        close_scope(decoder);
    else if (lexer_accept(lexer, ".loc"))
        read_location(decoder);
    else if (lexer_is(lexer, ".reg") || state_space_at(lexer))
        read_declaration(decoder);
    else if (lexer->kind == TOKEN_DIRECTIVE || lexer_is(lexer, ";"))
        lexer_skip_statement(lexer);
    else if (!read_label(decoder))
        statement_read(decoder);
}

static void define_parameter(Decoder *decoder, const Slot *slot)
{
    if (slot->name)
        define(innermost(decoder), slot->name,
               (Name){NAME_FRAME, slot->start.row, .size = slot->size});
}

/* A frame's size is fixed, so a function that mentions alloca gets a variable to serve it from. */
static void declare_arena(Decoder *decoder)
{
    Lexer end = decoder->lexer;
    lexer_skip_braces(&end);
    if (!g_strstr_len(decoder->lexer.text, end.text - decoder->lexer.text, "alloca."))
        return;
    declare_in_frame(decoder, &(Declaration){.name = ARENA_NAME, .size = ARENA_SIZE});
    const Name *arena = decoder_find(decoder, ARENA_NAME);
    if (arena)
        statement_emit_clear(decoder, arena->value);
}

static void read_body(Decoder *decoder)
{
    open_scope(decoder);
    define_parameter(decoder, &decoder->function->result);
    FOR_EACH_VALUE (const Slot, slot, decoder->function->parameters)
        define_parameter(decoder, slot);
    declare_arena(decoder);
    do
        read_item(decoder);
    while (decoder->scopes->len > 1 && decoder->lexer.kind != TOKEN_END);
    while (decoder->scopes->len > 0)
        close_scope(decoder);
    statement_emit_bare(decoder, "ret");
}

void function_decode(Function *function)
{
    if (function->code)
        return;
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(Instruction));
    g_autoptr(GArray) lifetimes = g_array_new(FALSE, FALSE, sizeof(Lifetime));
    g_autoptr(GArray) constants = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new(hash_location, same_location);
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_position, same_position);
    Decoder decoder = {function, function->body, code,           lifetimes, constants,
                       rows,     scopes,         function->rows, places,    .latest = latest};
    if (function->is_kernel)
        function->unit->module->loader->shared_taken = 0;
    read_body(&decoder);
    peephole_fuse(&decoder);
    layout_finish(&decoder);
}

Needs function_needs(Function *kernel)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, kernel);
    Needs needs = {0};
    while (pending->len > 0) {
        Function *function = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!function_is_defined(function) || !g_hash_table_add(seen, function))
            continue;
        function_decode(function);
        needs.signals |= function->signals;
        needs.uses_proxy |= function->uses_proxy;
        g_ptr_array_extend(pending, function->callees, NULL, NULL);
        FOR_EACH (Variable, variable, function->shared_variables) {
            variable->kernel = kernel;
            if (variable->is_dynamic)
                needs.dynamic = variable;
            else if (g_hash_table_add(seen, variable))
                needs.shared_size += variable->size;
        }
    }
    return needs;
}
