/* The submission loses its host functions, and then includes what the solution's main() needs. Both
 * are cut by their tokens, so a file that does not compile is handled too. Where both declare a
 * name, the submission's stays: a repair may lie in a type or a helper, and if it spoils one the
 * buffers show that. Only the constants that main() uses take the solution's values, since a
 * solution may run larger inputs than the class was given. */
#include "engine/verify/grade/graft.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/patch.h"
#include "engine/run/launch/outline.h"

typedef struct {
    const Outline *outline;
    const OutlineFile *unit;
} Side;

typedef struct {
    Side solution, submission;
    GHashTable *needed; /* the names that the solution's main() leads to, short of device code */
} Joint;

static const Declaration *meaning(const Item *item)
{
    return item->declarations->pdata[item->declarations->len - 1];
}

static bool is_device_function(const Item *item)
{
    return meaning(item)->is_kernel || meaning(item)->is_device_only;
}

/* A function or a variable that no device code can name. */
static bool is_host_only(const Item *item)
{
    return !item->is_opaque && item->owner == NULL && meaning(item)->needed_from > USE_DEVICE &&
           meaning(item)->names->len > 0 && meaning(item)->kind != DECLARATION_OPERATOR;
}

static bool is_among(const Item *item, GHashTable *names)
{
    FOR_EACH (const Declaration, declaration, item->declarations)
        FOR_EACH (const char, name, declaration->names)
            if (g_hash_table_contains(names, name))
                return true;
    return false;
}

static void reach(const Outline *outline, GHashTable *names, const char *name);

static void reach_all(const Outline *outline, GHashTable *names, Tokens tokens)
{
    FOR_EACH_TOKEN (token, tokens)
        if (word_is_name(token->text) && !word_is_in(tokens_peek(tokens, token, -1), ". ->"))
            reach(outline, names, token->text);
}

static void reach(const Outline *outline, GHashTable *names, const char *name)
{
    if (!g_hash_table_add(names, (char *)name))
        return;
    const GPtrArray *definitions = macros_find(outline->macros, name);
    if (definitions != NULL)
        FOR_EACH (const Directive, definition, definitions)
            reach_all(outline, names, tokens_of(definition->tokens));
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH (const Item, item, file->items)
            if (item->owner == NULL && !is_device_function(item) && item_declares(item, name))
                reach_all(outline, names, item->tokens);
}

/* The last item of that name, since a definition follows its prototype; or NULL. */
static const Item *find_in(const OutlineFile *file, const char *name)
{
    const Item *found = NULL;
    FOR_EACH (const Item, item, file->items)
        if (item->owner == NULL && item_declares(item, name) &&
            (found == NULL || meaning(item)->body.first != NULL))
            found = item;
    return found;
}

static const char *name_of(const Item *item)
{
    return meaning(item)->names->len > 0 ? meaning(item)->names->pdata[0] : "";
}

static bool same_tokens(Tokens a, Tokens b)
{
    g_autofree char *first = tokens_join(a), *second = tokens_join(b);
    return g_str_equal(first, second);
}

static bool launches(const Item *item)
{
    g_autofree char *text = tokens_join(tokens_of(item->expanded));
    return strstr(text, "< < < ") != NULL || strstr(text, "cudaLaunch") != NULL;
}

/* Constants. */

/* What a macro without parameters or a constant is defined as, in the unit; else empty. */
static Tokens value_of(const Side *side, const char *name, bool *is_macro)
{
    FOR_EACH_VALUE (const Directive, directive, side->unit->lexed->directives) {
        const Tokens words = tokens_of(directive->tokens);
        *is_macro = g_str_equal(directive->name, "define") && directive->tokens->len > 1 &&
                    words.first->text == name && words.first[1].start > words.first->end;
        if (*is_macro && macros_find(side->outline->macros, name)->len == 1)
            return (Tokens){words.first + 1, words.end};
    }
    *is_macro = false;
    const Item *item = find_in(side->unit, name);
    bool is_constant = false;
    if (item == NULL || meaning(item)->kind == DECLARATION_FUNCTION)
        return (Tokens){0};
    FOR_EACH_TOKEN (token, item->tokens) {
        is_constant |= word_is_in(token->text, "const constexpr enum");
        if (!is_constant || token->text != name || *tokens_peek(item->tokens, token, 1) != '=')
            continue;
        const Token *end = token + 2;
        while (end < item->tokens.end && !word_is_in(end->text, ", ; }"))
            end = tokens_skip(item->tokens, end);
        return (Tokens){token + 2, end};
    }
    return (Tokens){0};
}

static Span span_of(const Side *side, Tokens tokens)
{
    return (Span){side->unit->source->path, tokens.first->start, tokens.end[-1].end, 0, 0};
}

static bool is_one_line(const Side *side, Tokens tokens)
{
    if (tokens.first == tokens.end)
        return false;
    const Span span = span_of(side, tokens);
    return memchr(side->unit->source->text + span.start, '\n', span.end - span.start) == NULL;
}

static void take_constant(const Joint *joint, const char *name, Patch *patch)
{
    bool from_macro = false, into_macro = false;
    const Tokens wanted = value_of(&joint->solution, name, &from_macro),
                 own = value_of(&joint->submission, name, &into_macro);
    if (!is_one_line(&joint->solution, wanted) || !is_one_line(&joint->submission, own) ||
        same_tokens(wanted, own))
        return;
    FOR_EACH_TOKEN (token, wanted)
        if (outline_declares(joint->solution.outline, token->text) &&
            !outline_declares(joint->submission.outline, token->text))
            return;
    const Span span = span_of(&joint->solution, wanted);
    g_autofree char *text =
        g_strdup_printf(into_macro && !from_macro ? "(%.*s)" : "%.*s", (int)(span.end - span.start),
                        joint->solution.unit->source->text + span.start);
    patch_replace(patch, span_of(&joint->submission, own), text);
}

static Patch *take_constants(const Joint *joint)
{
    Patch *patch = patch_new();
    g_autoptr(GList) names = g_hash_table_get_keys(joint->needed);
    for (const GList *name = names; name != NULL; name = name->next)
        take_constant(joint, name->data, patch);
    return patch;
}

/* Kernels. */

static unsigned parameter_count(const Item *kernel)
{
    g_autoptr(GArray) parameters = tokens_split(meaning(kernel)->parameters);
    return parameters->len;
}

/* The submission's only kernel that has a new name and as many parameters; or NULL. */
static const char *find_renamed(const Joint *joint, const Item *kernel)
{
    const char *found = NULL;
    FOR_EACH (const Item, item, joint->submission.unit->items) {
        if (!meaning(item)->is_kernel || g_hash_table_contains(joint->needed, name_of(item)) ||
            parameter_count(item) != parameter_count(kernel))
            continue;
        if (found != NULL && found != name_of(item))
            return NULL;
        found = name_of(item);
    }
    return found;
}

/* Adds a macro for each kernel that was renamed. Returns the first that is missing, or NULL. */
static const char *match_kernels(const Joint *joint, GString *tail)
{
    FOR_EACH (const Item, item, joint->solution.unit->items) {
        const char *name = name_of(item);
        if (!meaning(item)->is_kernel || !g_hash_table_contains(joint->needed, name) ||
            outline_declares(joint->submission.outline, name))
            continue;
        const char *renamed = find_renamed(joint, item);
        if (renamed == NULL)
            return name;
        g_string_append_printf(tail, "#define %s %s\n", name, renamed);
    }
    return NULL;
}

static bool has_own_kernel(const Joint *joint)
{
    const Sources *solutions = joint->solution.outline->includes->files;
    const bool is_solution =
        joint->submission.unit->source->path == sources_file(solutions, 0)->path;
    FOR_EACH (const OutlineFile, file, joint->submission.outline->files)
        FOR_EACH (const Item, item, file->items)
            if ((meaning(item)->is_kernel || item->is_opaque) &&
                (is_solution || sources_find(solutions, file->source->path) == NULL))
                return true;
    return false;
}

/* The two texts. */

/* Of the submission's host code, only `kept` stays, with what that and its types need. Adds the
 * names that are left to `declared`. */
static GString *cut_submission(const Side *side, const GPtrArray *kept, GHashTable *declared)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, name, kept)
        reach(side->outline, needed, name);
    FOR_EACH (const Item, item, side->unit->items)
        if (!is_host_only(item) && !is_device_function(item))
            reach_all(side->outline, needed, item->tokens);
    g_hash_table_remove(needed, g_intern_string("main"));
    GString *text = g_string_new_len(side->unit->source->text, (gssize)side->unit->source->length);
    FOR_EACH (const OutlineFile, file, side->outline->files)
        FOR_EACH (const Item, item, file->items)
            if (file == side->unit && is_host_only(item) && !is_among(item, needed))
                item_blank(item, file, text);
            else if (item->owner == NULL)
                FOR_EACH (char, name, meaning(item)->names)
                    g_hash_table_add(declared, name);
    return text;
}

/* An operator has no name, so it goes with its operands' class. */
static bool takes_own_class(const Joint *joint, const Item *item, GHashTable *declared)
{
    FOR_EACH_TOKEN (token, meaning(item)->parameters) {
        const Item *class = find_in(joint->solution.unit, token->text);
        if (class != NULL && meaning(class)->kind == DECLARATION_CLASS &&
            g_hash_table_contains(joint->needed, token->text) &&
            !g_hash_table_contains(declared, token->text))
            return true;
    }
    return false;
}

static bool has_like(const Side *side, const Item *wanted)
{
    FOR_EACH (const Item, item, side->unit->items)
        if (meaning(item)->kind == DECLARATION_OPERATOR &&
            same_tokens((Tokens){item->tokens.first, meaning(item)->parameters.end},
                        (Tokens){wanted->tokens.first, meaning(wanted)->parameters.end}))
            return true;
    return false;
}

static bool is_carried(const Joint *joint, const Item *item, GHashTable *declared)
{
    if (is_device_function(item) || meaning(item)->kind == DECLARATION_ASSERTION)
        return false;
    if (meaning(item)->kind == DECLARATION_OPERATOR && meaning(item)->names->len == 0)
        return takes_own_class(joint, item, declared) ||
               (meaning(item)->needed_from > USE_DEVICE && !has_like(&joint->submission, item));
    if (item->is_opaque || meaning(item)->kind == DECLARATION_USING_NAMESPACE)
        return true;
    return is_among(item, joint->needed) && !is_among(item, declared);
}

static bool includes_too(const Side *side, const char *header)
{
    FOR_EACH_VALUE (const Directive, directive, side->unit->lexed->directives) {
        g_autofree char *own = outline_header_name(side->unit, directive);
        if (g_strcmp0(own, header) == 0)
            return true;
    }
    return false;
}

/* A header of the course's need not have a guard. */
static GString *cut_solution(const Joint *joint, GHashTable *declared)
{
    const OutlineFile *unit = joint->solution.unit;
    GString *text = g_string_new_len(unit->source->text, (gssize)unit->source->length);
    FOR_EACH (const Item, item, unit->items)
        if (item->owner == NULL && !is_carried(joint, item, declared))
            item_blank(item, unit, text);
    FOR_EACH_VALUE (const Directive, directive, unit->lexed->directives) {
        g_autofree char *header = outline_header_name(unit, directive);
        if (header != NULL && *header == '"' && includes_too(&joint->submission, header))
            memset(text->str + directive->start, ' ', directive->end - directive->start);
    }
    return text;
}

/* The submission's macros must not reach into the solution's code, but those of the flags do. */
static GString *undefine_macros(const Side *side)
{
    GString *tail = g_string_new("\n\n");
    FOR_EACH_VALUE (const Directive, directive, side->unit->lexed->directives) {
        if (!g_str_equal(directive->name, "define") || directive->tokens->len == 0)
            continue;
        const char *name = g_array_index(directive->tokens, Token, 0).text;
        bool is_flag = false;
        FOR_EACH_VALUE (const Directive, flag, side->outline->defines->directives)
            is_flag |= flag->tokens->len > 0 && g_array_index(flag->tokens, Token, 0).text == name;
        if (!is_flag)
            g_string_append_printf(tail, "#undef %s\n", name);
    }
    return tail;
}

static Sources *join(const Joint *joint, const Sources *submission, const GPtrArray *kept,
                     const Patch *constants, const GString *tail)
{
    const char *path = joint->submission.unit->source->path;
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) own = cut_submission(&joint->submission, kept, declared);
    g_autoptr(GString) host = cut_solution(joint, declared);
    g_string_append_printf(own, "%s#include \"" GRAFT_HOST_FILE "\"\n", tail->str);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *host_path = g_build_filename(folder, GRAFT_HOST_FILE, NULL);
    g_autoptr(Sources) cut = sources_with(submission, path, own->str, own->len);
    g_autoptr(Sources) both = sources_with(cut, g_intern_string(host_path), host->str, host->len);
    return patch_apply(constants, both);
}

static bool same_literals(const Joint *joint, Tokens wanted, Tokens own)
{
    const char *theirs = joint->solution.unit->source->text,
               *ours = joint->submission.unit->source->text;
    for (const Token *a = wanted.first, *b = own.first; a < wanted.end && b < own.end; a++, b++)
        if (a->end - a->start != b->end - b->start ||
            memcmp(theirs + a->start, ours + b->start, a->end - a->start) != 0)
            return false;
    return true;
}

/* Whether the submission has all of the solution's host functions, as they are. Those that launch,
 * and that it has written in another way, are added to `launchers`. */
static bool compare_host_code(const Joint *joint, GPtrArray *launchers)
{
    bool is_same = true;
    FOR_EACH (const Item, item, joint->solution.unit->items) {
        if (!is_host_only(item) || !is_among(item, joint->needed) ||
            item != find_in(joint->solution.unit, name_of(item)))
            continue;
        const Item *own = find_in(joint->submission.unit, name_of(item));
        if (own != NULL && same_tokens(tokens_of(item->expanded), tokens_of(own->expanded))) {
            is_same &= same_literals(joint, item->tokens, own->tokens);
            continue;
        }
        is_same = false;
        if (own != NULL && launches(item) && !g_str_equal(name_of(item), "main"))
            g_ptr_array_add(launchers, (char *)name_of(item));
    }
    return is_same;
}

static void make_versions(Graft *graft, const Joint *joint, const Sources *submission)
{
    g_autoptr(Patch) constants = take_constants(joint);
    g_autoptr(GPtrArray) none = g_ptr_array_new(), launchers = g_ptr_array_new();
    const bool is_same = compare_host_code(joint, launchers) && constants->edits->len == 0;
    const bool has_main = find_in(joint->submission.unit, g_intern_string("main")) != NULL;
    if (is_same && has_main) {
        graft->kernels = sources_ref(submission);
        return;
    }
    graft->has_own_main = has_main;
    g_autoptr(GString) tail = undefine_macros(&joint->submission);
    if (launchers->len > 0)
        graft->launchers = join(joint, submission, launchers, constants, tail);
    graft->missing = match_kernels(joint, tail);
    if (graft->missing == NULL)
        graft->kernels = join(joint, submission, none, constants, tail);
}

bool graft_init(Graft *graft, const Settings *settings, const Sources *solution,
                const Sources *submission, GError **error)
{
    *graft = (Graft){0};
    g_autoptr(Flags) flags = flags_gather(settings, solution, error);
    if (flags == NULL)
        return false;
    g_autoptr(Outline) theirs = outline_new(solution, flags), own = outline_new(submission, flags);
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    const Joint joint = {{theirs, theirs->files->pdata[0]}, {own, own->files->pdata[0]}, needed};
    reach(theirs, needed, g_intern_string("main"));
    static const char *const creators[] = {"cudaStreamCreate", "cudaStreamCreateWithFlags",
                                           "cudaStreamCreateWithPriority"};
    for (size_t index = 0; index < G_N_ELEMENTS(creators); index++)
        graft->has_streams |= g_hash_table_contains(needed, g_intern_string(creators[index]));
    graft->has_own_kernel = has_own_kernel(&joint);
    /* A launch line is a main() for both, and brackets that do not balance are for nvcc to name. */
    if (settings->launch != NULL)
        graft->kernels = sources_ref(submission);
    else if (!joint.submission.unit->lexed->is_balanced)
        graft->has_own_main = true;
    else
        make_versions(graft, &joint, submission);
    return true;
}

void graft_clear(Graft *graft)
{
    g_clear_pointer(&graft->kernels, sources_unref);
    g_clear_pointer(&graft->launchers, sources_unref);
}
