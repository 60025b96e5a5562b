/* A launch line is C++ except for its buffers, so it is only split at its top-level commas, and the
 * compiler checks the rest against the kernel.
 *
 *     line     = KERNEL "<<<" shape "," shape ["," BYTES] ">>>" "(" [argument {"," argument}] ")"
 *     shape    = EXPRESSION | "(" X "," Y ["," Z] ")"
 *     argument = EXPRESSION | TYPE "[" COUNT "]" ["=" fill]
 *     fill     = "random" ["(" LOW "," HIGH ")"] | "zero" | "iota" | NUMBER | "@" FILE */
#include "engine/run/launch.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/model/files.h"
#include "engine/run/embed.h"

EMBED_TEXT(launch_support, "engine/run/launch_support.cuh");

enum {
    MAX_FILE_BYTES = 16 << 20
};

typedef struct {
    GString *before, *arguments, *after; /* the statements around the launch, and its arguments */
} Driver;

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "bad launch line: %s", problem);
    return false;
}

/* Splits at the commas outside brackets. A '<' opens one if it is joined to a name and a '>'
 * follows, as in a template's arguments. NULL if they do not balance. */
static GPtrArray *split_list(const char *text)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    const char *start = text;
    int depth = 0, angles = 0;
    for (const char *at = text; depth >= 0; at++) {
        depth +=
            (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        angles += *at == '<' && at > text && g_ascii_isalpha(at[-1]) && at[1] != '<' &&
                  strchr(at, '>') != NULL;
        angles -= *at == '>' && angles > 0;
        if (*at == '\0' || (*at == ',' && depth == 0 && angles == 0)) {
            g_ptr_array_add(items, g_strstrip(g_strndup(start, at - start)));
            start = at + 1;
        }
        if (*at == '\0')
            break;
    }
    return depth == 0 ? g_steal_pointer(&items) : NULL;
}

static char *read_shapes(const char *text, GError **error)
{
    g_autoptr(GPtrArray) items = split_list(text);
    if (items == NULL || items->len < 2 || items->len > 3 ||
        g_ptr_array_find_with_equal_func(items, "", g_str_equal, NULL)) {
        refuse(error, "'<<<%s>>>' should be <<<GRID, BLOCK>>> or <<<GRID, BLOCK, SHARED_BYTES>>>",
               text);
        return NULL;
    }
    GString *shapes = g_string_new(NULL);
    FOR_EACH (const char, item, items) {
        const bool is_tuple = (*item == '(' || *item == '{') && strchr(item, ',') != NULL;
        g_string_append_printf(shapes, "%s%s%s", shapes->len > 0 ? ", " : "",
                               is_tuple ? "dim3" : "", item);
    }
    return g_string_free(shapes, FALSE);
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

/* The call of launch_support.cuh that makes the buffer. */
static char *fill_call(const char *fill, const char *type, const char *count, unsigned seed,
                       GError **error)
{
    char *number_end = NULL;
    g_ascii_strtod(fill, &number_end);
    if (*fill == '\0' || strcmp(fill, "random") == 0)
        return g_strdup_printf("random<%s>(%s, %u)", type, count, seed);
    if (g_pattern_match_simple("random(*,*)", fill))
        return g_strdup_printf("random<%s>(%s, %u, %s", type, count, seed, strchr(fill, '(') + 1);
    if (strcmp(fill, "iota") == 0)
        return g_strdup_printf("iota<%s>(%s)", type, count);
    if (strcmp(fill, "zero") == 0 || *number_end == '\0')
        return g_strdup_printf("constant<%s>(%s, %s)", type, count, *fill == 'z' ? "0" : fill);
    if (*fill == '@')
        return file_fill(fill + 1, type, count, error);
    refuse(error, "'%s' is not one of random, random(LOW,HIGH), zero, iota, a number or @FILE",
           fill);
    return NULL;
}

static bool read_argument(Driver *driver, const char *argument, unsigned number, GError **error)
{
    g_autoptr(GRegex) buffer =
        g_regex_new("^(?:const\\s+)?([A-Za-z_:][^\\[(]*?)\\s*\\[([^\\]]*)\\]\\s*(?:=\\s*(.+))?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_string_append(driver->arguments, number > 1 ? ", " : "");
    if (!g_regex_match(buffer, argument, 0, &match)) {
        g_string_append(driver->arguments, argument);
        return *argument != '\0' || refuse(error, "argument %u is empty", number);
    }
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const char *type = parts[1], *count = g_strstrip(parts[2]);
    if (*count == '\0' || *count == '-')
        return refuse(error, "'%s' needs a length, as in %s[128]", argument, type);
    g_autofree char *call = fill_call(parts[3] != NULL ? parts[3] : "", type, count, number, error);
    if (call == NULL)
        return false;
    g_string_append_printf(driver->before, "    %s *argument%u = unrace_launch::%s;\n", type,
                           number, call);
    g_string_append_printf(driver->arguments, "argument%u", number);
    g_string_append_printf(driver->after,
                           "    unrace_launch::show(\"argument %u\", argument%u, %s);\n", number,
                           number, count);
    return true;
}

static bool read_arguments(Driver *driver, char *text, GError **error)
{
    g_autoptr(GPtrArray) items = split_list(text);
    if (items == NULL)
        return refuse(error, "the brackets in '%s' do not balance", text);
    for (unsigned index = 0; index < items->len && *g_strstrip(text) != '\0'; index++)
        if (!read_argument(driver, items->pdata[index], index + 1, error))
            return false;
    return true;
}

char *launch_main(const char *line, GError **error)
{
    g_autoptr(GRegex) whole = g_regex_new(
        "^\\s*([A-Za-z_:].*?)\\s*<<<(.*?)>>>\\s*\\((.*)\\)[;\\s]*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(whole, line, 0, &match)) {
        refuse(error, "'%s' should look like scan<<<2, 64>>>(int[128], int[128]=zero, 128)", line);
        return NULL;
    }
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *shapes = read_shapes(parts[2], error);
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    if (shapes == NULL || !read_arguments(&(Driver){before, arguments, after}, parts[3], error))
        return NULL;
    return g_strdup_printf("int main()\n{\n%s    %s<<<%s>>>(%s);\n"
                           "    unrace_launch::finish();\n%s}\n",
                           before->str, parts[1], shapes, arguments->str, after->str);
}

Sources *launch_wrap(const char *line, const Sources *sources, GError **error)
{
    if (line == NULL)
        return sources_ref(sources);
    const char *path = sources_file(sources, 0)->path;
    const char *name = strrchr(path, '/') + 1;
    if (strpbrk(name, "\"\n") != NULL) {
        refuse(error, "%s cannot be included, for the quote or line end in its name", name);
        return NULL;
    }
    g_autofree char *main_text = launch_main(line, error);
    if (main_text == NULL)
        return NULL;
    g_autofree char *text =
        g_strdup_printf("%s\n#define main unrace_replaced_main\n#include \"%s\"\n#undef main\n\n%s",
                        launch_support, name, main_text);
    g_autofree char *driver = g_strdup_printf("%.*s" LAUNCH_DRIVER, (int)(name - path), path);
    g_autoptr(GPtrArray) units = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(units, (char *)g_intern_string(driver));
    for (unsigned index = 1; index < sources_unit_count(sources); index++)
        g_ptr_array_add(units, (char *)sources_file(sources, index)->path);
    g_autoptr(Sources) with_driver = sources_with(sources, units->pdata[0], text, strlen(text));
    return sources_with_units(with_driver, (const char **)units->pdata);
}
