/* Buffers are paired in order of allocation. A buffer's element type is that of the kernel
 * parameter or the variable it was last known by; one of unknown type is read as 32-bit words. */
#include "engine/verify/compare/difference.h"

#include <math.h>
#include <string.h>

#include "engine/model/each.h"

enum {
    QUOTED_BYTES = 40
};

static const Type WORD = {.kind = TYPE_SIGNED, .name = "int", .size = 4};
static const Type BYTE = {.kind = TYPE_UNSIGNED, .name = "unsigned char", .size = 1};

static char *quote_line(const GString *text, gsize start)
{
    if (start >= text->len)
        return g_strdup("nothing");
    const gsize length = strcspn(text->str + start, "\n");
    const bool is_midway = start > 0 && text->str[start - 1] != '\n';
    return g_strdup_printf("\"%s%.*s%s\"", is_midway ? "..." : "", (int)MIN(length, QUOTED_BYTES),
                           text->str + start, length > QUOTED_BYTES ? "..." : "");
}

char *difference_in_text(const GString *first, const GString *second)
{
    if (g_string_equal(first, second))
        return NULL;
    gsize start = 0, at = 0;
    unsigned line = 1;
    for (; at < MIN(first->len, second->len) && first->str[at] == second->str[at]; at++) {
        if (first->str[at] == '\n') {
            start = at + 1;
            line++;
        }
    }
    if (at - start >= QUOTED_BYTES)
        start = at - QUOTED_BYTES / 2;
    g_autofree char *was = quote_line(first, start);
    g_autofree char *is = quote_line(second, start);
    return g_strdup_printf("line %u: %s, then %s", line, was, is);
}

static const Variable *find_variable(const Program *program, const Buffer *buffer)
{
    FOR_EACH (const Kernel, kernel, program->kernels) {
        if (buffer->symbol == NULL && kernel->name == buffer->kernel && buffer->parameter >= 0 &&
            (unsigned)buffer->parameter < kernel->parameters->len)
            return kernel->parameters->pdata[buffer->parameter];
        FOR_EACH (const Variable, variable, kernel->variables)
            if (variable->storage == STORAGE_DEVICE && variable->name == buffer->symbol)
                return variable;
    }
    return NULL;
}

static const Type *element_type(const Variable *variable, const Buffer *buffer)
{
    static const Type FLOAT = {.kind = TYPE_FLOAT, .name = "float", .size = 4};
    static const Type DOUBLE = {.kind = TYPE_FLOAT, .name = "double", .size = 8};
    const Type *type = variable != NULL ? variable->type : &WORD;
    if (buffer->symbol == NULL && type->kind == TYPE_POINTER)
        type = type->element;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    if (type->kind == TYPE_RECORD && g_pattern_match_simple("float?", type->name))
        return &FLOAT;
    if (type->kind == TYPE_RECORD && g_pattern_match_simple("double?", type->name))
        return &DOUBLE;
    if (type->kind == TYPE_RECORD || type->kind == TYPE_OTHER || type->size == 0 || type->size > 8)
        type = &WORD;
    return g_bytes_get_size(buffer->contents) % type->size == 0 ? type : &BYTE;
}

static double half_value(const Type *type, unsigned bits)
{
    const int fraction_bits = strstr(type->name, "bfloat") != NULL ? 7 : 10;
    const int bias = fraction_bits == 7 ? 127 : 15;
    const int exponent = (int)(bits & 0x7fff) >> fraction_bits;
    const unsigned fraction = (bits & ((1U << fraction_bits) - 1)) | (exponent > 0)
                                                                         << fraction_bits;
    return ldexp(bits >> 15 ? -(double)fraction : fraction,
                 MAX(exponent, 1) - bias - fraction_bits);
}

static guint64 bits_at(const Type *type, const char *at)
{
    guint64 bits = 0;
    memcpy(&bits, at, type->size);
    return bits;
}

static bool is_real(const Type *type)
{
    return type->kind == TYPE_FLOAT || type->kind == TYPE_HALF;
}

static double real_at(const Type *type, const char *at)
{
    const union {
        guint64 bits;
        float single;
        double precise;
    } value = {bits_at(type, at)};
    if (type->kind == TYPE_HALF)
        return half_value(type, value.bits & 0xffff);
    return type->size == sizeof(float) ? value.single : value.precise;
}

/* Addresses differ from run to run, and mean nothing. */
static bool agree(const Type *type, const char *first, const char *second)
{
    if (memcmp(first, second, type->size) == 0 || type->kind == TYPE_POINTER)
        return true;
    if (!is_real(type))
        return false;
    const double a = real_at(type, first), b = real_at(type, second);
    const double tolerance = type->kind == TYPE_HALF ? 1e-2 : DIFFERENCE_TOLERANCE;
    return (isnan(a) && isnan(b)) ||
           (isfinite(a - b) && fabs(a - b) <= tolerance * MAX(fabs(a), fabs(b)));
}

static char *format_element(const Type *type, const char *at)
{
    const unsigned unused = 64 - 8 * type->size;
    if (is_real(type))
        return g_strdup_printf("%.7g", real_at(type, at));
    if (type->kind == TYPE_SIGNED)
        return g_strdup_printf("%" G_GINT64_FORMAT,
                               (gint64)(bits_at(type, at) << unused) >> unused);
    return g_strdup_printf("%" G_GUINT64_FORMAT, bits_at(type, at));
}

/* An element that is not of the variable's own type is located by its byte. */
static char *locate(const Variable *variable, const Type *type, unsigned number, gsize offset)
{
    if (variable == NULL)
        return g_strdup_printf("byte %zu of buffer %u", offset, number);
    const Type *own = variable->type;
    while (own != type && own->element != NULL)
        own = own->element;
    if (own != type)
        return g_strdup_printf("byte %zu of %s", offset, variable->name);
    if (type == variable->type)
        return g_strdup(variable->name);
    return g_strdup_printf("%s[%zu]", variable->name, offset / type->size);
}

/* The struct that the variable holds one or many of, if its fields are not known; else NULL. */
static const Type *opaque_record(const Variable *variable, const Type *read_as)
{
    const Type *type = variable != NULL ? variable->type : NULL;
    while (type != NULL && type->element != NULL)
        type = type->element;
    return type != NULL && type->kind == TYPE_RECORD && type->size > 0 && !is_real(read_as) ? type
                                                                                            : NULL;
}

static char *difference_in_buffer(const Program *program, const Buffer *first, const Buffer *second,
                                  unsigned number)
{
    gsize size = 0, other_size = 0;
    const char *was = g_bytes_get_data(first->contents, &size);
    const char *is = g_bytes_get_data(second->contents, &other_size);
    if (size != other_size)
        return g_strdup_printf("buffer %u has %zu bytes, then %zu", number, size, other_size);
    if (g_bytes_equal(first->contents, second->contents))
        return NULL;
    const Variable *variable = find_variable(program, second);
    const Type *type = element_type(variable, second);
    const Type *record = opaque_record(variable, type);
    for (gsize offset = 0; offset < size; offset += type->size) {
        if (agree(type, was + offset, is + offset))
            continue;
        if (record != NULL && record == variable->type)
            return g_strdup_printf("first in %s, at byte %zu", variable->name, offset);
        if (record != NULL)
            return g_strdup_printf("first in %s[%zu], at byte %zu", variable->name,
                                   offset / record->size, offset % record->size);
        g_autofree char *place = locate(variable, type, number, offset);
        g_autofree char *old = format_element(type, was + offset);
        g_autofree char *new = format_element(type, is + offset);
        return g_strdup_printf("first at %s: %s, then %s", place, old, new);
    }
    return NULL;
}

/* A variable is paired by its name, since a repair may add one. */
static const Buffer *counterpart(const GArray *buffers, const Buffer *buffer, unsigned allocation)
{
    FOR_EACH_VALUE (const Buffer, other, buffers)
        if (other->symbol == buffer->symbol && (buffer->symbol != NULL || --allocation == 0))
            return other;
    return NULL;
}

char *difference_in_buffers(const Program *program, const GArray *first, const GArray *second)
{
    unsigned allocations = 0;
    FOR_EACH_VALUE (const Buffer, buffer, first) {
        allocations += buffer->symbol == NULL;
        const Buffer *other = counterpart(second, buffer, allocations);
        char *difference = other != NULL ? difference_in_buffer(program, buffer, other, allocations)
                           : buffer->symbol == NULL
                               ? g_strdup_printf("buffer %u is gone", allocations)
                               : NULL;
        if (difference != NULL)
            return difference;
    }
    return NULL;
}

static void add_rows(GPtrArray *rows, const Program *program, const GPtrArray *buffers,
                     unsigned number, unsigned most)
{
    const Buffer *first = buffers->pdata[0];
    const Variable *variable = find_variable(program, first);
    const Type *type = element_type(variable, first);
    gsize size = 0;
    const char *base = g_bytes_get_data(first->contents, &size);
    for (gsize offset = 0; offset < size && rows->len < most; offset += type->size) {
        bool differs = false;
        FOR_EACH (const Buffer, buffer, buffers)
            differs |= !agree(type, base + offset,
                              (const char *)g_bytes_get_data(buffer->contents, NULL) + offset);
        if (!differs)
            continue;
        char **row = g_new0(char *, buffers->len + 2), **cell = row;
        *cell++ = locate(variable, type, number, offset);
        FOR_EACH (const Buffer, buffer, buffers)
            *cell++ = format_element(type, (const char *)g_bytes_get_data(buffer->contents, NULL) +
                                               offset);
        g_ptr_array_add(rows, row);
    }
}

GPtrArray *difference_table(const Program *program, const GPtrArray *runs, unsigned most)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const GArray *first = runs->pdata[0];
    unsigned allocations = 0;
    FOR_EACH_VALUE (const Buffer, buffer, first) {
        allocations += buffer->symbol == NULL;
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        FOR_EACH (const GArray, run, runs) {
            const Buffer *other = counterpart(run, buffer, allocations);
            if (other != NULL &&
                g_bytes_get_size(other->contents) == g_bytes_get_size(buffer->contents))
                g_ptr_array_add(alike, (void *)other);
        }
        if (alike->len == runs->len)
            add_rows(rows, program, alike, allocations, most);
    }
    return rows;
}
