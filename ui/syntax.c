/* A lexer that knows just enough: comments, literals, directives, keywords and barriers. It never
 * fails; a mistake in the code only colours something oddly. */
#include "ui/syntax.h"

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

guint8 *syntax_inks(const char *text, gsize length)
{
    guint8 *inks = g_malloc0(length + 1);
    for (const char *at = text, *end; at < text + length; at = end) {
        Ink ink = scan(at, &end);
        memset(inks + (at - text), ink, end - at);
    }
    return inks;
}
