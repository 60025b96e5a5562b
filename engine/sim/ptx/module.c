/* The top level of PTX: variables, function headers, and the tables of files and names that line
 * information refers to. Variables go into memory only after all units are read, since an
 * initializer may hold the address of anything. */
#include "engine/sim/ptx/module.h"

#include "engine/model/each.h"
#include "engine/sim/ptx/variables.h"

enum {
    MAX_PARAMETER_SIZE = 1 << 16,
    DYNAMIC_ADDRESS = SHARED_STRETCH + SHARED_MARGIN,
};

typedef struct {
    bool exported, external;
} Linkage;

static void function_free(Function *function)
{
    g_array_unref(function->parameters);
    g_ptr_array_unref(function->callees);
    g_ptr_array_unref(function->shared_variables);
    g_aligned_free(function->constants);
    g_free(function->code);
    g_free(function);
}

static void unit_free(Unit *unit)
{
    g_hash_table_unref(unit->symbols);
    g_hash_table_unref(unit->files);
    g_hash_table_unref(unit->strings);
    g_ptr_array_unref(unit->variables);
    g_ptr_array_unref(unit->owned);
    g_free(unit->text);
    g_free(unit);
}

static void module_free(Module *module)
{
    g_hash_table_unref(module->exports);
    g_ptr_array_unref(module->units);
    g_free(module);
}

static guint hash_line(const void *key)
{
    return ((const Location *)key)->line;
}

static gboolean same_line(const void *left, const void *right)
{
    const Location *a = left, *b = right;
    return a->file == b->file && a->line == b->line && a->function == b->function;
}

Loader *loader_new(Memory *memory, const char *library_folders)
{
    /* The driver keeps some shared memory of each block for cooperative groups. */
    static Variable reserved = {"reserved_shared_memory", STATE_SHARED, RESERVED_SHARED_SIZE,
                                .address = SHARED_MARGIN};
    /* All extern __shared__ arrays are this one. */
    static Variable dynamic = {"dynamic_shared_memory", STATE_SHARED, .is_dynamic = true,
                               .address = DYNAMIC_ADDRESS};
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){
        .memory = memory,
        .functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_free),
        .shared_variables = g_ptr_array_new(),
        .opcodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .library_folders = g_ptr_array_new_with_free_func(g_free),
        .modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_free),
        .host_places = g_hash_table_new_full(hash_line, same_line, g_free, NULL),
    };
    g_ptr_array_add(loader->shared_variables, &reserved);
    g_ptr_array_add(loader->shared_variables, &dynamic);
    g_auto(GStrv) folders = g_strsplit(library_folders ? library_folders : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (**folder)
            g_ptr_array_add(loader->library_folders, g_canonicalize_filename(*folder, NULL));
    return loader;
}

void loader_free(Loader *loader)
{
    g_ptr_array_unref(loader->functions);
    g_ptr_array_unref(loader->shared_variables);
    g_hash_table_unref(loader->opcodes);
    g_ptr_array_unref(loader->library_folders);
    g_ptr_array_unref(loader->modules);
    g_hash_table_unref(loader->host_places);
    g_free(loader);
}

Function *loader_function_at(const Loader *loader, uint64_t address)
{
    uint64_t index = (address - FUNCTION_WINDOW) / FUNCTION_SPACING;
    bool valid = address % FUNCTION_SPACING == 0 && index < loader->functions->len;
    return valid ? loader->functions->pdata[index] : NULL;
}

/* A matrix descriptor keeps too few bits of an address to tell the stretch. So what could hold a
 * matrix lies where, in their stretches, no other variable of its kernel does: from the top down,
 * as dynamic memory goes from the bottom up. */
static uint64_t place_in_stretch(Loader *loader, size_t size)
{
    const size_t step = round_up(size, SWIZZLE_PERIOD),
                 top = SHARED_STRETCH - SHARED_MARGIN * 3 / 4;
    if (size < SMALLEST_MATRIX || loader->shared_taken + step > top - SHARED_MARGIN)
        return SHARED_MARGIN;
    loader->shared_taken += step;
    return top - loader->shared_taken;
}

uint64_t loader_place_shared(Loader *loader, Variable *variable)
{
    uint64_t stretch = (uint64_t)loader->shared_variables->len * SHARED_STRETCH;
    if (variable->is_dynamic)
        variable->address = DYNAMIC_ADDRESS;
    if (!variable->address && stretch < WINDOW_SIZE &&
        variable->size <= SHARED_STRETCH - SHARED_MARGIN) {
        variable->address = stretch + place_in_stretch(loader, variable->size);
        g_ptr_array_add(loader->shared_variables, variable);
    }
    return variable->address;
}

const Symbol *module_find(const Module *module, const char *name)
{
    FOR_EACH (const Unit, unit, module->units) {
        const Symbol *symbol = unit_find(unit, name);
        if (symbol)
            return symbol;
    }
    return NULL;
}

static void add_symbol(Unit *unit, const char *name, Symbol value, bool defined)
{
    if (!defined && g_hash_table_contains(unit->symbols, name))
        return;
    Symbol *symbol = unit_own(unit, g_memdup2(&value, sizeof value));
    g_hash_table_insert(unit->symbols, (char *)name, symbol);
    if (defined && value.exported && !g_hash_table_contains(unit->module->exports, name))
        g_hash_table_insert(unit->module->exports, (char *)name, symbol);
}

/* variables = space type name ("=" initializer)? ("," name)* ";" */
static void read_variables(Unit *unit, Lexer *lexer, Linkage linkage)
{
    StateSpace space = state_space_at(lexer);
    lexer_next(lexer);
    Declaration declaration;
    bool more = declaration_read_type(lexer, &declaration) && space != STATE_LOCAL;
    while (more && declaration_read_name(lexer, &declaration)) {
        Variable *variable = unit_add_variable(unit, lexer, &declaration, space);
        g_free(declaration.name);
        if (variable->is_dynamic || !linkage.external) {
            add_symbol(unit, variable->name, (Symbol){NULL, variable, linkage.exported}, true);
            g_ptr_array_add(unit->variables, variable);
        }
        more = lexer_accept(lexer, ",");
    }
    lexer_skip_statement(lexer);
}

/* parameter = (".param" | ".reg") type name. It takes the next rows of the frame. */
static bool read_parameter(Function *function, Lexer *lexer, Slot *slot)
{
    Declaration declaration;
    if (!declaration_read_type(lexer, &declaration) || !declaration_read_name(lexer, &declaration))
        return false;
    unsigned alignment = MAX(declaration.alignment / sizeof(uint64_t), 1);
    function->alignment = MAX(function->alignment, alignment);
    function->rows = round_up(function->rows, alignment);
    *slot = (Slot){{BANK_FRAME, function->rows},
                   MIN(declaration.size, MAX_PARAMETER_SIZE),
                   unit_own(function->unit, declaration.name),
                   declaration.alignment};
    function->rows += slot_rows(slot);
    return true;
}

static void read_parameters(Function *function, Lexer *lexer)
{
    Slot slot;
    while (!lexer_is(lexer, ")") && function->rows < MAX_FRAME_ROWS &&
           read_parameter(function, lexer, &slot)) {
        g_array_append_val(function->parameters, slot);
        lexer_accept(lexer, ",");
    }
}

/* volume = number ("," number)* */
static unsigned read_volume(Lexer *lexer)
{
    unsigned volume = lexer_integer(lexer);
    while (lexer_accept(lexer, ","))
        volume *= lexer_integer(lexer);
    return volume;
}

/* Everything between the parameters and the body. */
static void read_attributes(Function *function, Lexer *lexer)
{
    while (lexer->kind != TOKEN_END && !lexer_is(lexer, "{") && !lexer_is(lexer, ";")) {
        if (lexer_accept(lexer, ".maxntid") || lexer_accept(lexer, ".reqntid")) {
            function->max_threads = read_volume(lexer);
        } else if (lexer_accept(lexer, ".reqnctapercluster")) {
            for (unsigned axis = 0; axis < G_N_ELEMENTS(function->cluster_size); axis++)
                function->cluster_size[axis] =
                    axis == 0 || lexer_accept(lexer, ",") ? lexer_integer(lexer) : 1;
        } else if (lexer_accept(lexer, ".pragma")) {
            lexer_skip_statement(lexer);
        } else {
            lexer_next(lexer);
        }
    }
}

static Function *function_new(Unit *unit)
{
    GPtrArray *functions = unit->module->loader->functions;
    Function *function = g_new(Function, 1);
    *function = (Function){.unit = unit,
                           .address = FUNCTION_WINDOW + (uint64_t)functions->len * FUNCTION_SPACING,
                           .parameters = g_array_new(FALSE, FALSE, sizeof(Slot)),
                           .body = lexer_start(""),
                           .rows = 1,
                           .alignment = 1,
                           .callees = g_ptr_array_new(),
                           .shared_variables = g_ptr_array_new()};
    g_ptr_array_add(functions, function);
    return function;
}

/* function = (".entry" | ".func" ("(" parameter ")")?) name ("(" parameters ")")? (body | ";") */
static void read_function(Unit *unit, Lexer *lexer, Linkage linkage)
{
    Function *function = function_new(unit);
    function->is_kernel = lexer_is(lexer, ".entry");
    lexer_next(lexer);
    if (lexer_accept(lexer, "(") && read_parameter(function, lexer, &function->result))
        lexer_accept(lexer, ")");
    function->name = unit_own(unit, lexer_take(lexer));
    if (lexer_accept(lexer, "("))
        read_parameters(function, lexer);
    read_attributes(function, lexer);
    bool defined = lexer_is(lexer, "{");
    if (defined) {
        function->body = *lexer;
        lexer_skip_braces(lexer);
    }
    add_symbol(unit, function->name, (Symbol){function, NULL, linkage.exported}, defined);
}

bool loader_is_library(const Loader *loader, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    FOR_EACH (const char, folder, loader->library_folders)
        if (g_str_has_prefix(plain, folder) && plain[strlen(folder)] == '/')
            return true;
    return g_str_has_prefix(plain, "/usr/include/") || g_str_has_prefix(plain, "/usr/lib/gcc/") ||
           strstr(plain, "/include/c++/") || strstr(path, "/bin/../targets/") ||
           strstr(path, "/bin/../include/") || strstr(path, "/include/cccl/");
}

static HostLine find_line(const Loader *loader, const HostCall *call)
{
    for (size_t index = 0; index < HOST_FRAMES && call->frames[index]; index++) {
        const GArray *lines = host_lines(call->frames[index]);
        FOR_EACH_VALUE (const HostLine, line, lines)
            if (!loader_is_library(loader, line->file))
                return *line;
    }
    return (HostLine){0};
}

const Location *loader_locate(const Loader *loader, const HostCall *call)
{
    const HostLine line = find_line(loader, call);
    const Location location = {line.file, call->function, .line = line.line};
    if (!g_hash_table_contains(loader->host_places, &location))
        g_hash_table_add(loader->host_places, g_memdup2(&location, sizeof location));
    return g_hash_table_lookup(loader->host_places, &location);
}

/* file = ".file" number string */
static void read_file(Unit *unit, Lexer *lexer)
{
    unsigned number = lexer_integer(lexer);
    if (lexer->kind != TOKEN_STRING || lexer->length < 2)
        return;
    g_autofree char *escaped = g_strndup(lexer->text + 1, lexer->length - 2);
    SourceFile *file = unit_own(unit, g_new(SourceFile, 1));
    file->path = unit_own(unit, g_strcompress(escaped));
    file->in_library = loader_is_library(unit->module->loader, file->path);
    g_hash_table_insert(unit->files, GUINT_TO_POINTER(number), file);
}

/* strings = "{" (label ":" (".b8" number ("," number)*)*)* "}" */
static void read_strings(Unit *unit, Lexer *lexer)
{
    lexer_accept(lexer, "{");
    while (lexer->kind == TOKEN_WORD) {
        char *label = unit_own(unit, lexer_take(lexer));
        GString *text = g_string_new(NULL);
        lexer_accept(lexer, ":");
        while (lexer_accept(lexer, ".b8") || lexer_accept(lexer, ","))
            g_string_append_c(text, (char)lexer_integer(lexer));
        g_hash_table_insert(unit->strings, label, unit_own(unit, g_string_free(text, FALSE)));
    }
}

/* target = ".target" "sm_" number letter? */
static void read_target(Unit *unit, const Lexer *lexer)
{
    Loader *loader = unit->module->loader;
    if (g_str_has_prefix(lexer->text, "sm_"))
        unit->architecture = g_ascii_strtoull(lexer->text + strlen("sm_"), NULL, 10);
    loader->architecture = MAX(loader->architecture, unit->architecture);
}

static void read_top_level(Unit *unit, Lexer *lexer)
{
    Linkage linkage = {.external = lexer_accept(lexer, ".extern")};
    linkage.exported = linkage.external || lexer_accept(lexer, ".visible") ||
                       lexer_accept(lexer, ".weak") || lexer_accept(lexer, ".common");
    if (lexer_is(lexer, ".entry") || lexer_is(lexer, ".func"))
        read_function(unit, lexer, linkage);
    else if (state_space_at(lexer))
        read_variables(unit, lexer, linkage);
    else if (lexer_accept(lexer, ".file"))
        read_file(unit, lexer);
    else if (lexer_accept(lexer, ".target"))
        read_target(unit, lexer);
    else if (lexer_accept(lexer, ".debug_str"))
        read_strings(unit, lexer);
    else if (lexer_is(lexer, "{"))
        lexer_skip_braces(lexer);
    else
        lexer_next(lexer);
}

static Unit *unit_read(Module *module, const char *text)
{
    Unit *unit = g_new(Unit, 1);
    *unit = (Unit){.module = module,
                   .text = g_strdup(text),
                   .symbols = g_hash_table_new(g_str_hash, g_str_equal),
                   .files = g_hash_table_new(NULL, NULL),
                   .strings = g_hash_table_new(g_str_hash, g_str_equal),
                   .variables = g_ptr_array_new(),
                   .owned = g_ptr_array_new_with_free_func(g_free)};
    for (Lexer lexer = lexer_start(unit->text); lexer.kind != TOKEN_END;)
        read_top_level(unit, &lexer);
    return unit;
}

void loader_reset_variables(const Loader *loader)
{
    FOR_EACH (const Module, module, loader->modules)
        module_reset_variables(module);
}

Module *module_load(Loader *loader, const GPtrArray *texts)
{
    Module *module = g_new(Module, 1);
    *module = (Module){loader, g_ptr_array_new_with_free_func((GDestroyNotify)unit_free),
                       g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(loader->modules, module);
    FOR_EACH (const char, text, texts)
        g_ptr_array_add(module->units, unit_read(module, text));
    module_place_variables(module);
    return module;
}
