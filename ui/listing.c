/* Colours come from a lexer that knows just enough: comments, literals, directives, keywords and
 * barriers. It needs only the text, so they are there before anything is parsed, and it never
 * fails: a mistake in the code only colours something oddly. */
#include "ui/listing.h"

#include <string.h>

/* Each word stands between spaces. */
static const char keywords[] =
    " alignas auto bool break case catch char class const constexpr continue decltype default "
    "delete do double else enum explicit extern false float for friend goto if inline int long "
    "namespace new nullptr operator private protected public register reinterpret_cast return "
    "short signed size_t sizeof static static_assert static_cast struct switch template this throw "
    "true try typedef typename union unsigned using virtual void volatile while __constant__ "
    "__device__ __forceinline__ __global__ __host__ __launch_bounds__ __managed__ __noinline__ "
    "__restrict__ __shared__ ";
static const char barriers[] =
    " __syncthreads __syncthreads_and __syncthreads_count __syncthreads_or __syncwarp sync ";

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

static bool is_listed(const char *list, const char *word, gsize length)
{
    for (const char *at = list; (at = memmem(at, strlen(at), word, length)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const char *word_end(const char *at, const char *also)
{
    while (is_word_byte(*at) || (*at && strchr(also, *at)))
        at++;
    return at;
}

static const char *quotation_end(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *comment_end(const char *at)
{
    if (at[1] == '/')
        return at + strcspn(at, "\n");
    const char *close = strstr(at + 2, "*/");
    return close ? close + 2 : at + strlen(at);
}

static Ink word_ink(const char *word, const char *end)
{
    if (*end == '(' && is_listed(barriers, word, end - word))
        return INK_BARRIER;
    return end - word > 1 && is_listed(keywords, word, end - word) ? INK_KEYWORD : INK_PLAIN;
}

/* The ink of the token at `at`, which ends at `*end`. */
static Ink scan(const char *at, const char **end)
{
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
        *end = comment_end(at);
        return INK_COMMENT;
    }
    if (*at == '"' || *at == '\'' || g_ascii_isdigit(*at)) {
        *end = g_ascii_isdigit(*at) ? word_end(at, ".'") : quotation_end(at);
        return INK_LITERAL;
    }
    if (*at == '#' || is_word_byte(*at)) {
        *end = word_end(at + 1, "");
        return *at == '#' ? INK_KEYWORD : word_ink(at, *end);
    }
    *end = at + 1;
    return INK_PLAIN;
}

Listing *listing_new(const SourceFile *file)
{
    Listing *listing = g_new(Listing, 1);
    *listing =
        (Listing){file, g_malloc0(file->length + 1), g_array_new(FALSE, FALSE, sizeof(gsize))};
    const char *text = file->text;
    gsize start = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    for (const char *at = text + start, *end; at < text + file->length; at = end) {
        const Ink ink = scan(at, &end);
        memset(listing->inks + (at - text), ink, end - at);
    }
    while (start < file->length) {
        g_array_append_val(listing->starts, start);
        const char *newline = memchr(text + start, '\n', file->length - start);
        start = newline ? (gsize)(newline + 1 - text) : file->length;
    }
    g_array_append_val(listing->starts, start);
    return listing;
}

void listing_free(Listing *listing)
{
    g_free(listing->inks);
    g_array_unref(listing->starts);
    g_free(listing);
}

unsigned listing_line_count(const Listing *listing)
{
    return listing->starts->len - 1;
}

Line listing_line(const Listing *listing, unsigned number)
{
    const char *text = listing->file->text;
    if (number == 0 || number > listing_line_count(listing))
        return (Line){text, listing->inks, 0};
    const gsize start = g_array_index(listing->starts, gsize, number - 1);
    gsize end = g_array_index(listing->starts, gsize, number);
    end -= text[end - 1] == '\n';
    end -= end > start && text[end - 1] == '\r';
    return (Line){text + start, listing->inks + start, end - start};
}

int listing_number_width(const Listing *listing)
{
    return g_snprintf(NULL, 0, "%u", listing_line_count(listing));
}
