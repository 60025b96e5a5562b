/* A go-between whose header is absent notes which of the doubtful macros are not defined yet. The
 * end of each unit then fails the build if one of them still is not, or has only its default. */
#include "engine/run/launch/headers.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/run/launch/doubts.h"

/* Namespaces that a header which is there may declare, perhaps within another. */
static const char TOOLKIT_NAMESPACES[] =
    "std chrono literals placeholders experimental cuda cub thrust nvcuda wmma cooperative_groups";

/* Kernel files specialise their templates for these. They are classes of their own, so code that
 * only names them means the same without their definitions. */
static const char PYTORCH_HALVES[] = "namespace c10 { struct Half; struct BFloat16; }\n"
                                     "namespace at { using c10::Half; using c10::BFloat16; }\n";

static const struct {
    const char *header, *names;
} USUAL_HEADERS[] = {
    {"cstdint", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t"},
    {"cfloat", "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON"},
    {"cassert", "assert"},
    {"limits", "numeric_limits"},
    {"algorithm", "min max"},
    {"utility", "pair move forward swap"},
    {"array", "array"},
    {"cuda_fp16.h", "half half2 __half __half2"},
    {"cuda_bf16.h", "nv_bfloat16 nv_bfloat162 __nv_bfloat16 __nv_bfloat162"},
};

/* What the directive includes, if that may be absent. A bare word is a standard header. */
static char *foreign_header(const Outline *outline, const OutlineFile *file,
                            const Directive *directive)
{
    g_autofree char *name = outline_header_name(file, directive);
    const bool is_foreign = name != NULL && strpbrk(name, "./") != NULL &&
                            outline_included(outline, file, directive) == NULL;
    return is_foreign ? g_steal_pointer(&name) : NULL;
}

static bool is_users_namespace(const Outline *outline, const char *name)
{
    FOR_EACH (const OutlineFile, file, outline->files) {
        const Tokens tokens = tokens_of(file->lexed->tokens);
        FOR_EACH_TOKEN (token, tokens)
            if (token->text == name && word_is_in(tokens_peek(tokens, token, -1), "namespace ::") &&
                word_is_in(tokens_peek(tokens, token, 1), "{ ="))
                return true;
    }
    return false;
}

/* A using-directive stays in every slice, so what it names must exist. */
static void declare_namespace(GString *text, const Outline *outline, Tokens directive)
{
    const Tokens name = {directive.first + 2, directive.end};
    const char *root = tokens_peek(name, name.first, 0);
    if (!word_is_name(root) || word_is_in(root, TOOLKIT_NAMESPACES) ||
        is_users_namespace(outline, root))
        return;
    g_autoptr(GString) closers = g_string_new(NULL);
    FOR_EACH_TOKEN (token, name)
        if (word_is_name(token->text)) {
            g_string_append_printf(text, "namespace %s { ", token->text);
            g_string_append_c(closers, '}');
        }
    g_string_append_printf(text, "%s\n", closers->str);
}

static bool is_pytorch(const char *header)
{
    return g_regex_match_simple("^.(torch|ATen|c10)/", header, G_REGEX_RAW, 0);
}

/* What a go-between does in place of its header. */
static char *absence_text(const Outline *outline, const Slice *slice, const GArray *doubts,
                          const char *header)
{
    const bool names_halves = slice_uses(slice, g_intern_static_string("Half")) ||
                              slice_uses(slice, g_intern_static_string("BFloat16"));
    GString *text = g_string_new(names_halves && is_pytorch(header) ? PYTORCH_HALVES : "");
    FOR_EACH_VALUE (const Doubt, doubt, doubts)
        g_string_append_printf(text, "#ifndef %s\n#define UNRACE_OPEN_%s\n#endif\n", doubt->macro,
                               doubt->macro);
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH (const Item, item, file->items) {
            const Declaration *written = item->declarations->pdata[0];
            if (written->kind == DECLARATION_USING_NAMESPACE)
                declare_namespace(text, outline, item->tokens);
        }
    return g_string_free(text, FALSE);
}

static char *doubt_condition(const Doubt *doubt)
{
    return doubt->has_default ? g_strdup_printf("defined(UNRACE_OPEN_%s)", doubt->macro)
                              : g_strdup_printf("(defined(UNRACE_OPEN_%s) && !defined(%s))",
                                                doubt->macro, doubt->macro);
}

static void add_final_check(GString *text, const GArray *doubts)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_append(text, "\n\n#if 0");
    FOR_EACH_VALUE (const Doubt, doubt, doubts) {
        g_autofree char *condition = doubt_condition(doubt);
        g_autofree char *name = g_strdup(sources_relative(doubt->file->path));
        g_string_append_printf(text, " || %s", condition);
        g_string_append_printf(list, "#if %s\n\" %s (%s:%u)\"\n#endif\n", condition, doubt->macro,
                               g_strdelimit(name, "\"\\\r\n", '?'),
                               source_file_line_at(doubt->file, doubt->offset));
    }
    g_string_append_printf(text,
                           "\nstatic_assert(false, \"" HEADERS_DOUBT
                           "\" UNRACE_ABSENT \" was not found, and may define "
                           "a macro that decides the kernel's code. Give its folder with -I, or "
                           "settle each with -D or "
                           "-U:\"\n%s);\n#endif\n",
                           list->str);
}

static void add_file(Sources **sources, const char *path, const char *text, gsize length)
{
    g_autoptr(Sources) fewer = *sources;
    *sources = sources_with(fewer, g_intern_string(path), text, length);
}

static void add_beside(Sources **sources, const char *neighbour, const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(neighbour);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    add_file(sources, path, text, strlen(text));
}

/* Returns its name. It lies beside the including file, under each of that one's names. */
static char *add_go_between(Sources **sources, const Outline *outline, const OutlineFile *file,
                            const char *header, const char *absence)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, header, -1);
    g_autofree char *bare = g_strndup(header + 1, strlen(header) - 2);
    g_autofree char *text =
        g_strdup_printf("#if __has_include(%s)\n#include %s\n#else\n#ifndef UNRACE_ABSENT\n"
                        "#define UNRACE_ABSENT \"%s\"\n#endif\n%s#endif\n",
                        header, header, g_strdelimit(bare, "\"\\", '?'), absence);
    char *name = g_strdup_printf("unrace-%.12s.h", digest);
    add_beside(sources, file->source->path, name, text);
    GHashTableIter links;
    g_hash_table_iter_init(&links, outline->includes->links);
    for (void *spelled, *real; g_hash_table_iter_next(&links, &spelled, &real);)
        if (real == file->source->path)
            add_beside(sources, spelled, name, text);
    return name;
}

Sources *headers_apply(const Outline *outline, Slice *slice)
{
    g_autoptr(GArray) doubts = doubts_find(outline, slice);
    Sources *sources = sources_ref(outline->includes->files);
    for (unsigned index = 0; index < outline->files->len; index++) {
        const OutlineFile *file = outline->files->pdata[index];
        const GArray *directives = file->lexed->directives;
        g_autoptr(GString) text = slice_text(slice, file);
        for (unsigned left = directives->len; left-- > 0;) {
            const Directive *directive = &g_array_index(directives, Directive, left);
            g_autofree char *header = foreign_header(outline, file, directive);
            if (header == NULL || text->str[directive->start] != '#')
                continue;
            g_autofree char *absence = absence_text(outline, slice, doubts, header);
            g_autofree char *name = add_go_between(&sources, outline, file, header, absence);
            g_autofree char *quoted = g_strdup_printf("\"%s\"", name);
            const gssize start = g_array_index(directive->tokens, Token, 0).start;
            g_string_insert(g_string_erase(text, start, (gssize)strlen(header)), start, quoted);
        }
        if (index < sources_unit_count(sources) && doubts->len > 0)
            add_final_check(text, doubts);
        add_file(&sources, file->source->path, text->str, text->len);
    }
    return sources;
}

static bool lacks(const Outline *outline, const Slice *slice, const char *header, const char *names)
{
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH_VALUE (const Directive, directive, file->lexed->directives) {
            g_autofree char *name = outline_header_name(file, directive);
            if (name != NULL && strlen(name) == strlen(header) + 2 &&
                g_str_has_prefix(name + 1, header))
                return false;
        }
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    bool is_used = false;
    for (char **word = words; *word != NULL; word++) {
        const char *name = g_intern_string(*word);
        if (outline_declares(outline, name))
            return false;
        is_used |= slice_uses(slice, name);
    }
    return is_used;
}

char *headers_prologue(const Outline *outline, const Slice *slice)
{
    GString *text = g_string_new("#if 0");
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH_VALUE (const Directive, directive, file->lexed->directives) {
            g_autofree char *header = foreign_header(outline, file, directive);
            if (header != NULL && strstr(text->str, header) == NULL)
                g_string_append_printf(text, " || !__has_include(%s)", header);
        }
    g_string_append_c(text, '\n');
    for (gsize index = 0; index < G_N_ELEMENTS(USUAL_HEADERS); index++)
        if (lacks(outline, slice, USUAL_HEADERS[index].header, USUAL_HEADERS[index].names))
            g_string_append_printf(text, "#include <%s>\n", USUAL_HEADERS[index].header);
    return g_string_free(g_string_append(text, "#endif\n"), FALSE);
}
