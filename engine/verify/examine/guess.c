#include "engine/verify/examine/guess.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/run/launch/estimate.h"
#include "engine/run/launch/site.h"
#include "engine/run/launch/slice.h"

enum {
    MOST_BLOCK_THREADS = 1024,
    MOST_THREADS = 1 << 16, /* so that a check takes seconds */
    MOST_SHARED_BYTES = 96 << 10,
    USUAL_SHARED_BYTES = 16 << 10,
    GUESSES_FROM_SITES = 3,
};

static const unsigned SIZES[] = {64, 128, 256, 512, 32, 16, 8, 1024, 4096};

static const char BUILT_IN_TYPES[] =
    "bool char short int long unsigned signed float double half __half "
    "half2 nv_bfloat16 __nv_bfloat16 float2 float4 int2 int4 int8_t "
    "uint8_t int32_t uint32_t int64_t uint64_t true false";

/* One guess, while it is written. */
typedef struct {
    const Signature *kernel;
    Estimator estimator;
    const LaunchSite *site; /* or NULL */
    Estimate grid[ESTIMATE_AXES], block[ESTIMATE_AXES];
    gint64 bytes;
    GPtrArray *template_arguments; /* their text */
} Draft;

static const Tokens *nth(const GArray *list, unsigned index)
{
    return index < list->len ? &g_array_index(list, Tokens, index) : NULL;
}

static gint64 value_at_site(const Draft *draft, const Tokens *expression)
{
    return estimate_integer(&draft->estimator, draft->site->code, *expression).value;
}

/* Its text, if it has the same meaning outside the function that it stands in; else NULL. */
static char *global_text(const Draft *draft, const Tokens *expression)
{
    if (expression == NULL || expression->first == expression->end)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_TOKEN (token, *expression) {
        const bool is_name = word_is_name(token->text);
        if (is_name && !word_is_in(token->text, BUILT_IN_TYPES) &&
            !g_str_equal(tokens_peek(*expression, token, 1), "::") &&
            !outline_declares(draft->estimator.outline, token->text))
            return NULL;
        const bool follows_name = word_is_name(tokens_peek(*expression, token, -1));
        g_string_append_printf(text, "%s%s", is_name && follows_name ? " " : "", token->text);
    }
    return g_strdup(text->str);
}

static char *template_argument(const Draft *draft, const Parameter *parameter, const Tokens *given)
{
    if (parameter->kind == PARAMETER_INTEGER)
        return g_strdup_printf("%" G_GINT64_FORMAT,
                               given != NULL ? value_at_site(draft, given) : draft->block[0].value);
    if (parameter->kind == PARAMETER_BOOL)
        return g_strdup(given != NULL && value_at_site(draft, given) != 0 ? "true" : "false");
    char *text = global_text(draft, given);
    if (text != NULL)
        return text;
    return parameter->kind == PARAMETER_TYPE ? g_strdup("float")
                                             : g_strdup_printf("%s{}", parameter->type);
}

/* How many of the parameters to give: those that the site gives, and all that need it. */
static unsigned count_given(const GPtrArray *parameters, const GArray *at_site)
{
    unsigned count = at_site != NULL ? MIN(at_site->len, parameters->len) : 0;
    for (unsigned index = count; index < parameters->len; index++) {
        const Parameter *parameter = parameters->pdata[index];
        if (!parameter->has_default || parameter->kind == PARAMETER_TYPE)
            count = index + 1;
    }
    return count;
}

static void add_kernel(GString *line, const Draft *draft)
{
    const Signature *kernel = draft->kernel;
    const GArray *given = draft->site != NULL ? draft->site->template_arguments : NULL;
    g_string_append_printf(line, "%s%s", kernel->scope, kernel->name);
    for (unsigned index = 0; index < count_given(kernel->template_parameters, given); index++) {
        char *argument = template_argument(draft, kernel->template_parameters->pdata[index],
                                           given != NULL ? nth(given, index) : NULL);
        g_string_append_printf(line, "%s%s", index == 0 ? "<" : ", ", argument);
        g_ptr_array_add(draft->template_arguments, argument);
    }
    g_string_append(line, draft->template_arguments->len > 0 ? ">" : "");
}

static void add_shape(GString *line, const Estimate axes[ESTIMATE_AXES])
{
    const unsigned count = axes[2].value != 1 ? 3 : axes[1].value != 1 ? 2 : 1;
    for (unsigned axis = 0; axis < count; axis++)
        g_string_append_printf(line, "%s%" G_GINT64_FORMAT,
                               axis > 0    ? ", "
                               : count > 1 ? "("
                                           : "",
                               axes[axis].value);
    g_string_append(line, count > 1 ? ")" : "");
}

/* With the template's arguments for its parameters. */
static char *concrete_type(const Draft *draft, const char *written)
{
    char *type = g_strdup(g_str_equal(written, "void") ? "char" : written);
    for (unsigned index = 0; index < draft->template_arguments->len; index++) {
        const Parameter *parameter = draft->kernel->template_parameters->pdata[index];
        g_autofree char *pattern = g_strconcat("\\b", parameter->name, "\\b", NULL);
        g_autoptr(GRegex) regex =
            *parameter->name != '\0' ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
        g_autofree char *before = type;
        type = regex != NULL
                   ? g_regex_replace_literal(regex, before, -1, 0,
                                             draft->template_arguments->pdata[index], 0, NULL)
                   : g_strdup(before);
    }
    return type;
}

static bool holds_pointer(const Parameter *parameter)
{
    FOR_EACH (const Parameter, part, parameter->parts)
        if (holds_pointer(part))
            return true;
    return parameter->kind == PARAMETER_POINTER;
}

static void add_value(GString *line, const Draft *draft, const Parameter *parameter,
                      const Tokens *given);

static void add_buffer(GString *line, const Draft *draft, const Parameter *element)
{
    g_autoptr(GString) extents = g_string_new(NULL);
    for (; element->kind == PARAMETER_POINTER; element = element->parts->pdata[0])
        g_string_append_printf(extents, "[%" G_GINT64_FORMAT "]", draft->estimator.size);
    g_autofree char *type = concrete_type(draft, element->type);
    const char *own_extents = strchrnul(type, '[');
    const bool has_buffers = element->kind == PARAMETER_STRUCT && holds_pointer(element);
    g_string_append_printf(line, "%.*s[%s]%s%s", (int)(own_extents - type), type,
                           has_buffers ? "1" : GUESS_LENGTH, extents->str, own_extents);
    if (has_buffers) {
        g_string_append(line, "={");
        add_value(line, draft, element, NULL);
        g_string_append_c(line, '}');
    }
}

static void add_list(GString *line, const Draft *draft, const Parameter *whole)
{
    const bool is_array = whole->kind == PARAMETER_ARRAY;
    g_string_append_c(line, '{');
    for (unsigned index = 0; index < (is_array ? MIN(whole->length, 8) : whole->parts->len);
         index++) {
        g_string_append(line, index > 0 ? ", " : "");
        add_value(line, draft, whole->parts->pdata[is_array ? 0 : index], NULL);
    }
    g_string_append_c(line, '}');
}

static void add_value(GString *line, const Draft *draft, const Parameter *parameter,
                      const Tokens *given)
{
    g_autofree char *type = concrete_type(draft, parameter->type);
    const bool is_null =
        given != NULL && word_is_in(tokens_peek(*given, given->first, 0), "nullptr NULL");
    if (parameter->kind == PARAMETER_POINTER && is_null)
        g_string_append(line, "nullptr");
    else if (parameter->kind == PARAMETER_POINTER)
        add_buffer(line, draft, parameter->parts->pdata[0]);
    else if (parameter->kind == PARAMETER_INTEGER)
        g_string_append_printf(line, "%" G_GINT64_FORMAT,
                               given != NULL ? value_at_site(draft, given) : draft->estimator.size);
    else if (parameter->kind == PARAMETER_BOOL)
        g_string_append(line, given == NULL || value_at_site(draft, given) != 0 ? "true" : "false");
    else if (parameter->kind == PARAMETER_REAL || word_is_in(type, "float double"))
        g_string_append(line, "1.0f");
    else if (parameter->kind == PARAMETER_STRUCT || parameter->kind == PARAMETER_ARRAY)
        add_list(g_string_append(line, parameter->kind == PARAMETER_STRUCT ? type : ""), draft,
                 parameter);
    else
        g_string_append(line, "{}");
}

static void add_guess(GArray *guesses, Draft *draft)
{
    const GPtrArray *parameters = draft->kernel->parameters;
    const GArray *given = draft->site != NULL ? draft->site->arguments : NULL;
    g_autoptr(GPtrArray) template_arguments = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    draft->template_arguments = template_arguments;
    add_kernel(line, draft);
    add_shape(g_string_append(line, "<<<"), draft->grid);
    add_shape(g_string_append(line, ", "), draft->block);
    if (draft->bytes > 0)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT, draft->bytes);
    g_string_append(line, ">>>(");
    for (unsigned index = 0; index < count_given(parameters, given); index++)
        add_value(g_string_append(line, index > 0 ? ", " : ""), draft, parameters->pdata[index],
                  given != NULL ? nth(given, index) : NULL);
    g_string_append_c(line, ')');
    FOR_EACH_VALUE (const Guess, known, guesses)
        if (g_str_equal(known->line, line->str))
            return;
    g_array_append_val(guesses, ((Guess){g_strdup(line->str), draft->estimator.size}));
}

/* 0 if it is no shape, or more than `most`. */
static gint64 volume(const Estimate axes[ESTIMATE_AXES], gint64 most)
{
    gint64 product = 1;
    for (unsigned axis = 0; axis < ESTIMATE_AXES; axis++)
        product = axes[axis].value > 0 && product * axes[axis].value <= most
                      ? product * axes[axis].value
                      : 0;
    return product;
}

/* Sets the shape as the site makes it, and returns its blocks; 0 if it is too large or no launch.
 * An input that is a side of the grid by itself counts rows or batches, and two of those will do.
 */
static gint64 follow_site(Draft *draft)
{
    const LaunchSite *site = draft->site;
    const Tokens *configuration = nth(site->configuration, 0);
    g_ptr_array_set_size(draft->estimator.counts, 0);
    estimate_shape(&draft->estimator, site->code, configuration[0], draft->grid);
    for (unsigned axis = 0; axis < ESTIMATE_AXES; axis++)
        g_ptr_array_add(draft->estimator.counts, (char *)draft->grid[axis].input);
    estimate_shape(&draft->estimator, site->code, configuration[0], draft->grid);
    estimate_shape(&draft->estimator, site->code, configuration[1], draft->block);
    const Estimate bytes = site->configuration->len > 2
                               ? estimate_integer(&draft->estimator, site->code, configuration[2])
                               : (Estimate){0};
    draft->bytes = bytes.input != NULL ? USUAL_SHARED_BYTES : bytes.value;
    if (!estimate_is_in_case(&draft->estimator, site->code, site->name))
        return 0;
    const gint64 threads = volume(draft->block, MOST_BLOCK_THREADS);
    return threads > 0 && draft->bytes <= MOST_SHARED_BYTES
               ? volume(draft->grid, MOST_THREADS / threads)
               : 0;
}

/* More shows with several blocks, and with several warps in each. */
static void guess_from_sites(GArray *guesses, Draft draft, const GArray *sites)
{
    static const struct {
        gint64 blocks, threads;
    } LEAST[] = {{2, 64}, {2, 1}, {1, 1}};
    for (gsize least = 0; least < G_N_ELEMENTS(LEAST); least++)
        for (gsize size = 0; size < G_N_ELEMENTS(SIZES); size++)
            FOR_EACH_VALUE (const LaunchSite, site, sites) {
                draft.site = site;
                draft.estimator.size = SIZES[size];
                if (guesses->len < GUESSES_FROM_SITES &&
                    follow_site(&draft) >= LEAST[least].blocks &&
                    volume(draft.block, MOST_BLOCK_THREADS) >= LEAST[least].threads) {
                    add_guess(guesses, &draft);
                    break;
                }
            }
}

/* Two blocks along each axis that the code tells apart, and a thread for each element. */
static void guess_from_code(GArray *guesses, Draft draft)
{
    static const char *const BLOCKS[] = {"blockIdx \\. x|this_grid", "blockIdx \\. y",
                                         "blockIdx \\. z"};
    static const unsigned SIDES[ESTIMATE_AXES][2] = {{64, 256}, {16, 32}, {8, 4}};
    g_autoptr(Slice) slice = slice_new(draft.estimator.outline);
    slice_add(slice, draft.kernel->name, USE_DEVICE);
    g_autofree char *code = slice_code(slice);
    const unsigned last = strstr(code, "threadIdx . z") ? 2 : strstr(code, "threadIdx . y") ? 1 : 0;
    draft.bytes =
        g_regex_match_simple("extern [^;]*__shared__|__shared__ extern", code, G_REGEX_RAW, 0)
            ? USUAL_SHARED_BYTES
            : 0;
    for (gsize side = 0; side < G_N_ELEMENTS(SIDES[last]); side++) {
        for (unsigned axis = 0; axis < ESTIMATE_AXES; axis++) {
            draft.grid[axis].value = 1 + g_regex_match_simple(BLOCKS[axis], code, G_REGEX_RAW, 0);
            draft.block[axis].value = axis <= last ? SIDES[last][side] : 1;
        }
        draft.estimator.size = draft.grid[0].value * draft.block[0].value;
        add_guess(guesses, &draft);
    }
}

static void guess_clear(Guess *guess)
{
    g_free(guess->line);
}

GArray *guess_launches(const Program *program, const Flags *flags, const Signature *kernel)
{
    GArray *guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
    g_array_set_clear_func(guesses, (GDestroyNotify)guess_clear);
    g_autoptr(Outline) own = outline_new(program->sources, flags);
    g_autoptr(GArray) own_sites = sites_find(own, kernel->name);
    g_autoptr(Outline) nearby =
        own_sites->len == 0
            ? sites_outline_nearby(sources_file(program->sources, 0)->path, flags, kernel->name)
            : NULL;
    g_autoptr(GArray) sites =
        nearby != NULL ? sites_find(nearby, kernel->name) : g_array_ref(own_sites);
    g_autoptr(GPtrArray) counts = g_ptr_array_new();
    guess_from_sites(
        guesses, (Draft){.kernel = kernel, .estimator = {nearby != NULL ? nearby : own, 0, counts}},
        sites);
    guess_from_code(guesses, (Draft){.kernel = kernel, .estimator = {own, 0, counts}});
    return guesses;
}
