/* A launch line is C++ except for its buffers, so it is only split at its separators, and the
 * compiler checks the rest against the kernel.
 *
 *     line      = statement {";" statement}
 *     statement = launch | buffer | [TYPE] NAME "=" value | STATEMENT
 *     launch    = ["cooperative"] KERNEL "<<<" shape "," shape ["," BYTES] ">>>" "(" values ")"
 *     shape     = EXPRESSION | "(" X "," Y ["," Z] ")"
 *     values    = [value {"," value}]
 *     value     = buffer | [TYPE] "{" values "}" | NAME "(" values ")" | "." NAME "=" value |
 * EXPRESSION buffer    = [CAST] TYPE [NAME] "[" COUNT "]" {"[" COUNT "]"} [offset] ["=" fill
 * [offset]] offset    = ("+" | "-") ELEMENTS fill      = "random" ["(" LOW "," HIGH ")"] | "zero" |
 * "iota" | NUMBER | "@" FILE | "{" values "}" */
#include "engine/run/launch/line.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/model/files.h"
#include "engine/run/launch/tokens.h"

#define EXAMPLE "scan<<<2, 64>>>(int[128], int[128]=zero, 128)"
/* A pattern for what stands between a buffer's brackets. */
#define COUNT "(?:[^][]|\\[[^][]*\\])*"

enum {
    MAX_FILE_BYTES = 16 << 20,
    DEEPEST_VALUE = 32,
    SEEDS_APART = 1000, /* a buffer's seed is its argument's number, unless that was taken */
};

typedef struct {
    Line *line;
    GString *before, *shown; /* the statements since the last launch, and those that print */
    GPtrArray *names;        /* interned: the variables that the line has declared */
    unsigned buffers;
    /* The argument being read; or 0, in another statement. */
    unsigned argument, buffers_in_argument, depth;
} Reader;

/* The parts of a buffer's text. */
typedef struct {
    char *cast, *type, *name, *offset, *fill;
    char *rows;    /* its first count */
    char *extents; /* the others, with their brackets */
} Shape;

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "bad launch line: %s", problem);
    return false;
}

/* The groups of the pattern's match, those that took no part empty; or NULL. */
static char **match_parts(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    char **parts = g_new0(char *, g_regex_get_capture_count(regex) + 2);
    for (int index = 0; index <= g_regex_get_capture_count(regex); index++) {
        parts[index] = g_match_info_fetch(match, index);
        parts[index] = parts[index] != NULL ? g_strstrip(parts[index]) : g_strdup("");
    }
    return parts;
}

/* A '<' is a bracket if it is joined to a name and a '>' follows, as in a template's arguments. */
GPtrArray *line_split(const char *text, char separator)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    const char *start = text;
    int depth = 0, angles = 0;
    for (const char *at = text; depth >= 0; at++) {
        at += at[0] == '\'' && at[1] != '\0' && at[2] == '\'' ? 2 : 0;
        depth +=
            (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        angles += separator == ',' && *at == '<' && at > text && g_ascii_isalpha(at[-1]) &&
                  at[1] != '<' && strchr(at, '>') != NULL;
        angles -= *at == '>' && angles > 0;
        if (*at == '\0' || (*at == separator && depth == 0 && angles == 0)) {
            g_ptr_array_add(items, g_strstrip(g_strndup(start, at - start)));
            start = at + 1;
        }
        if (*at == '\0')
            break;
    }
    return depth == 0 ? g_steal_pointer(&items) : NULL;
}

static bool read_shape(LineLaunch *launch, const char *text, GError **error)
{
    g_autoptr(GPtrArray) items = line_split(text, ',');
    if (items == NULL || items->len < 2 || items->len > 3 ||
        g_ptr_array_find_with_equal_func(items, "", g_str_equal, NULL))
        return refuse(error,
                      "'<<<%s>>>' should be <<<GRID, BLOCK>>> or <<<GRID, BLOCK, SHARED_BYTES>>>",
                      text);
    launch->bytes = items->len == 3 ? g_ptr_array_steal_index(items, 2) : NULL;
    GString *shape = g_string_new(NULL);
    FOR_EACH (const char, item, items) {
        g_auto(GStrv) parts = match_parts("^[({](.*)[)}]$", item);
        g_autoptr(GPtrArray) sizes = parts != NULL ? line_split(parts[1], ',') : NULL;
        g_string_append_printf(shape, "%s%s%s", shape->len > 0 ? ", " : "",
                               sizes != NULL && sizes->len > 1 ? "dim3" : "", item);
    }
    launch->shape = g_string_free(shape, FALSE);
    return true;
}

/* The contents go into the driver itself, so they travel wherever it is built. */
static char *file_fill(const char *path, const char *type, const char *count, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        refuse(error, "%s cannot be read", path);
        return NULL;
    }
    g_autoptr(GBytes) file = file_read(path, MAX_FILE_BYTES, "a buffer", error);
    if (file == NULL)
        return NULL;
    const bool is_text = g_str_has_suffix(path, ".txt") || g_str_has_suffix(path, ".csv");
    gsize length = 0;
    const unsigned char *bytes = g_bytes_get_data(file, &length);
    GString *call = g_string_new(is_text ? "from_numbers" : "from_bytes");
    g_string_append_printf(call, "<%s>(%s, \"", type, count);
    for (gsize at = 0; at < length; at++) {
        const unsigned char byte = bytes[at];
        const char octal[] = {'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)};
        g_string_append_len(call, octal, sizeof octal);
    }
    g_string_append_printf(call, "\", %zu)", length);
    return g_string_free(call, FALSE);
}

static char *read_value(Reader *reader, const char *text, GError **error);

/* The call of launch_support.cuh that makes the buffer. */
static char *fill_call(Reader *reader, const char *fill, const char *type, const char *count,
                       GError **error)
{
    const bool is_first = reader->line->launches->len == 0 && reader->argument > 0 &&
                          reader->buffers_in_argument++ == 0;
    const unsigned seed = is_first ? reader->argument : SEEDS_APART + reader->buffers;
    char *number_end = NULL;
    g_ascii_strtod(fill, &number_end);
    if (*fill == '\0' || strcmp(fill, "random") == 0)
        return g_strdup_printf("random<%s>(%s, %u)", type, count, seed);
    if (g_pattern_match_simple("random(*,*)", fill))
        return g_strdup_printf("random<%s>(%s, %u, %s", type, count, seed, strchr(fill, '(') + 1);
    if (strcmp(fill, "iota") == 0)
        return g_strdup_printf("iota<%s>(%s)", type, count);
    if (strcmp(fill, "zero") == 0 ||
        (number_end > fill && strspn(number_end, "fFuUlL") == strlen(number_end)))
        return g_strdup_printf("constant<%s>(%s, %s)", type, count, *fill == 'z' ? "0" : fill);
    if (*fill == '@')
        return file_fill(fill + 1, type, count, error);
    if (*fill == '{') {
        g_autofree char *list = read_value(reader, fill, error);
        return list != NULL ? g_strdup_printf("from_list<%s>(%s, %s)", type, count, list) : NULL;
    }
    refuse(error,
           "'%s' is not one of random, random(LOW,HIGH), zero, iota, a number, {LIST} or @FILE",
           fill);
    return NULL;
}

static void shape_clear(Shape *shape)
{
    char *parts[] = {shape->cast, shape->type, shape->name,   shape->offset,
                     shape->fill, shape->rows, shape->extents};
    for (gsize index = 0; index < G_N_ELEMENTS(parts); index++)
        g_free(parts[index]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shape, shape_clear)

/* Parts "float *rows" into a type and a name, unless it is all type, as "unsigned int" is. */
static void read_declarator(Shape *shape, const char *text)
{
    g_auto(GStrv) parts = match_parts("^(.*[\\w>]\\s+|.*\\*\\s*)([A-Za-z_]\\w*)$", text);
    const bool is_named =
        parts != NULL &&
        !word_is_in(parts[2],
                    "char short int long double signed unsigned const volatile __int128") &&
        !word_is_in(parts[1], "struct class union enum typename volatile");
    shape->type = g_strdup(is_named ? parts[1] : text);
    shape->name = is_named ? g_strdup(parts[2]) : NULL;
}

static bool is_buffer(const Reader *reader, const char *text, Shape *shape)
{
    g_auto(GStrv) parts =
        match_parts("^(\\([^()]*\\*\\s*\\))?\\s*(?:const\\s+(?![^[]*\\*))?([A-Za-z_:][^[({=]*?)\\s*"
                    "\\[(" COUNT ")\\]((?:\\s*\\[" COUNT "\\])*)\\s*([-+][^=]+)?(?:=(.+))?$",
                    text);
    if (parts == NULL || g_ptr_array_find(reader->names, g_intern_string(parts[2]), NULL))
        return false;
    g_auto(GStrv) fill = match_parts("^([^@].*?(?<![\\d.][eE]))\\s*([-+][^{}()]+)$", parts[6]);
    const bool is_offset_last = fill != NULL && *parts[5] == '\0';
    *shape = (Shape){.cast = g_strdup(parts[1]),
                     .rows = g_strdup(parts[3]),
                     .extents = g_strdup(parts[4]),
                     .offset = g_strdup(is_offset_last ? fill[2] : parts[5]),
                     .fill = g_strdup(is_offset_last ? fill[1] : parts[6])};
    read_declarator(shape, parts[2]);
    return true;
}

static char *label_of(const Reader *reader, const Shape *shape)
{
    const unsigned launch = reader->line->launches->len + 1;
    if (shape->name != NULL || reader->argument == 0)
        return g_strdup(shape->name != NULL ? shape->name : "buffer");
    return launch == 1 ? g_strdup_printf("argument %u", reader->argument)
                       : g_strdup_printf("launch %u, argument %u", launch, reader->argument);
}

/* Makes the buffer, and returns the expression that points into it. */
static char *read_buffer(Reader *reader, const char *text, const Shape *shape, GError **error)
{
    if (*shape->rows == '\0' || *shape->rows == '-' || strstr(shape->extents, "[]") != NULL) {
        refuse(error, "'%s' needs a length, as in %s[128]", text, shape->type);
        return NULL;
    }
    const bool is_flat = *shape->extents == '\0';
    g_autofree char *row = g_strconcat(shape->type, shape->extents, NULL);
    g_autofree char *count = is_flat ? g_strdup(shape->rows)
                                     : g_strdup_printf("(%s) * (sizeof(%s) / sizeof(%s))",
                                                       shape->rows, row, shape->type);
    g_autofree char *call = fill_call(reader, shape->fill, shape->type, count, error);
    if (call == NULL)
        return NULL;
    g_autofree char *flat = g_strdup_printf("unrace_buffer%u", ++reader->buffers);
    g_autofree char *label = label_of(reader, shape);
    g_autofree char *pointer =
        is_flat ? g_strdup(flat)
                : g_strdup_printf("unrace_launch::rows<%s>(%s, %s)", row, flat, shape->rows);
    g_string_append_printf(reader->before, "    auto %s = unrace_launch::%s;\n", flat, call);
    g_string_append_printf(reader->shown, "    unrace_launch::show(\"%s\", %s, %s);\n", label, flat,
                           count);
    if (shape->name != NULL) {
        g_string_append_printf(reader->before, "    auto %s = %s;\n", shape->name, pointer);
        g_ptr_array_add(reader->names, (char *)g_intern_string(shape->name));
    }
    return *shape->offset == '\0'
               ? g_strconcat(shape->cast, pointer, NULL)
               : g_strdup_printf("(%s%s %s)", shape->cast, pointer, shape->offset);
}

static char *read_values(Reader *reader, const GPtrArray *items, bool are_arguments, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (unsigned index = 0; index < items->len; index++) {
        const char *item = items->pdata[index];
        if (are_arguments) {
            reader->argument = index + 1;
            reader->buffers_in_argument = 0;
        }
        if (are_arguments && *item == '\0' && items->len > 1) {
            refuse(error, "argument %u is empty", index + 1);
            return NULL;
        }
        g_autofree char *value = read_value(reader, item, error);
        if (value == NULL)
            return NULL;
        g_string_append_printf(values, "%s%s", index > 0 ? ", " : "", value);
    }
    return g_string_free(g_steal_pointer(&values), FALSE);
}

static char *read_value(Reader *reader, const char *text, GError **error)
{
    g_auto(Shape) shape = {0};
    if (is_buffer(reader, text, &shape))
        return read_buffer(reader, text, &shape, error);
    g_auto(GStrv) parts = match_parts("^(\\.\\w+\\s*=)(.+)()$", text);
    if (parts == NULL)
        parts = match_parts("^((?!sizeof|alignof)[^({]*[({])(.*)([)}])$", text);
    g_autoptr(GPtrArray) items = parts != NULL ? line_split(parts[2], ',') : NULL;
    if (items == NULL || strchr(text, '[') == NULL || reader->depth == DEEPEST_VALUE)
        return g_strdup(text);
    reader->depth++;
    g_autofree char *inner = read_values(reader, items, false, error);
    reader->depth--;
    return inner != NULL ? g_strconcat(parts[1], inner, parts[3], NULL) : NULL;
}

static void launch_free(LineLaunch *launch)
{
    g_free(launch->before);
    g_free(launch->kernel);
    g_free(launch->shape);
    g_free(launch->bytes);
    g_free(launch->arguments);
    g_free(launch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineLaunch, launch_free)

static bool read_launch(Reader *reader, const char *text, GError **error)
{
    g_auto(GStrv) parts = match_parts(
        "^(cooperative\\s+)?((?:[\\w\\s]*::)*\\s*([\\w\\x80-\\xff]+)\\s*(?:<(.*?)>|\\(.*?\\))?)"
        "\\s*<<<(.*?)>>>\\s*\\((.*)\\)$",
        text);
    if (parts == NULL)
        return refuse(error, "'%s' should look like " EXAMPLE, text);
    g_autoptr(GPtrArray) template_arguments = line_split(parts[4], ',');
    g_autoptr(GPtrArray) arguments = line_split(parts[6], ',');
    if (template_arguments == NULL || arguments == NULL)
        return refuse(error, "the brackets in '%s' do not balance", text);
    g_autoptr(LineLaunch) launch = g_new0(LineLaunch, 1);
    launch->kernel = g_strdup(parts[2]);
    launch->name = g_intern_string(parts[3]);
    launch->template_arguments = *parts[4] != '\0' ? template_arguments->len : 0;
    launch->is_cooperative = *parts[1] != '\0';
    if (!read_shape(launch, parts[5], error))
        return false;
    launch->arguments = read_values(reader, arguments, true, error);
    if (launch->arguments == NULL)
        return false;
    launch->before = g_strdup(reader->before->str);
    g_string_truncate(reader->before, 0);
    g_ptr_array_add(reader->line->launches, g_steal_pointer(&launch));
    return true;
}

/* A name that the line did not declare is a variable on the device. */
static bool read_assignment(Reader *reader, char **parts, GError **error)
{
    const char *type = parts[1], *name = g_intern_string(parts[2]);
    g_autofree char *value = read_value(reader, parts[3], error);
    if (value == NULL)
        return false;
    if (*type != '\0')
        g_ptr_array_add(reader->names, (char *)name);
    if (g_ptr_array_find(reader->names, name, NULL))
        g_string_append_printf(reader->before, "    %s %s = %s;\n", type, name, value);
    else
        g_string_append_printf(reader->before, "    unrace_launch::assign(%s, %s);\n", name, value);
    return true;
}

static bool read_statement(Reader *reader, const char *text, GError **error)
{
    if (strstr(text, "<<<") != NULL)
        return read_launch(reader, text, error);
    reader->argument = 0;
    g_auto(GStrv) parts = match_parts("^([^=[(]*[\\s*&])?([A-Za-z_:][\\w:]*)\\s*=(.+)$", text);
    if (parts != NULL)
        return read_assignment(reader, parts, error);
    g_autofree char *value = read_value(reader, text, error);
    if (value != NULL && *value != '\0' && !g_str_has_prefix(value, "unrace_"))
        g_string_append_printf(reader->before, "    %s;\n", value);
    return value != NULL;
}

Line *line_read(const char *text, GError **error)
{
    g_autoptr(Line) line = g_new(Line, 1);
    *line = (Line){g_ptr_array_new_with_free_func((GDestroyNotify)launch_free), g_string_new(NULL)};
    g_autoptr(GString) shown = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) statements = line_split(text, ';');
    Reader reader = {.line = line, .before = line->after, .shown = shown, .names = names};
    if (statements == NULL || strstr(text, "<<<") == NULL) {
        refuse(error,
               statements == NULL ? "the brackets in '%s' do not balance"
                                  : "'%s' should look like " EXAMPLE,
               text);
        return NULL;
    }
    FOR_EACH (const char, statement, statements)
        if (!read_statement(&reader, statement, error))
            return NULL;
    g_string_append(line->after, shown->str);
    return g_steal_pointer(&line);
}

void line_free(Line *line)
{
    g_ptr_array_unref(line->launches);
    g_string_free(line->after, TRUE);
    g_free(line);
}

char *line_statements(const Line *line)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const LineLaunch, launch, line->launches) {
        g_autofree char *shape =
            g_strconcat(launch->shape, launch->bytes != NULL ? ", " : NULL, launch->bytes, NULL);
        g_string_append(text, launch->before);
        if (launch->bytes != NULL && (launch->is_addressable || launch->is_cooperative))
            g_string_append_printf(text, "    unrace_launch::allow_shared(%s, %s);\n",
                                   launch->kernel, launch->bytes);
        g_string_append_printf(text,
                               launch->is_cooperative
                                   ? "    unrace_launch::cooperative(%s, %s)(%s);\n"
                                   : "    %s<<<%s>>>(%s);\n",
                               launch->kernel, shape, launch->arguments);
        g_string_append(text, "    unrace_launch::finish();\n");
    }
    return g_string_free(g_string_append(text, line->after->str), FALSE);
}
