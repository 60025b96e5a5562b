/* Edits keep the file's own layout, and are refused where they are not safe. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "engine/repair/edit/rewrite.h"
#include "tests/unit/support/kernels.h"

#define KERNEL "__global__ void k(int *a, int n)"

typedef void (*Editor)(Rewrite *rewrite, const Node *store);

static void add_before(Rewrite *rewrite, const Node *store)
{
    rewrite_before(rewrite, store, "f(); // why");
}

static void add_after(Rewrite *rewrite, const Node *store)
{
    rewrite_after(rewrite, store, "f();");
}

static void add_branch(Rewrite *rewrite, const Node *store)
{
    rewrite_after(rewrite, store, "if (n) {\n\tf();\n}");
}

static void remove_it(Rewrite *rewrite, const Node *store)
{
    rewrite_statement(rewrite, store, "");
}

static void split_it(Rewrite *rewrite, const Node *store)
{
    rewrite_statement(rewrite, store, "f();\ng();");
}

static void wrap_it(Rewrite *rewrite, const Node *store)
{
    rewrite_wrap(rewrite, store, store, "if (n) {", "}");
    rewrite_expression(rewrite, node_child(store, 1), "2");
}

static void add_support(Rewrite *rewrite, const Node *store)
{
    rewrite_support(rewrite, store, "atomic_access");
    rewrite_support(rewrite, store, "atomic_update");
}

/* Edits every copy of the statement `a[0] = 1`. Returns the new text, or the problem. */
static char *edited(const char *text, Editor editor)
{
    /* With a directive at the top, libclang reads CUDA's headers once for all the tests. */
    const char *top = g_ascii_isalpha(*text) || *text == '_' ? "#pragma once\n" : "";
    g_autofree char *whole = g_strconcat(top, text, NULL);
    g_autoptr(Program) program = kernels_parse(whole);
    const Kernel *kernel = kernels_find(program, "k");
    g_autoptr(Rewrite) rewrite = rewrite_new(kernel);
    FOR_EACH_NODE (node, kernel->body)
        if (node->kind == NODE_ASSIGN && node_child(node, 1)->constant == 1)
            editor(rewrite, node);
    const char *problem = NULL;
    g_autoptr(Patch) patch = rewrite_patch(rewrite, &problem);
    if (patch == NULL)
        return g_strdup(problem);
    g_autoptr(Sources) result = patch_apply(patch, program->sources);
    return g_strdup(sources_file(result, 0)->text + strlen(top));
}

static void check(const char *before, Editor editor, const char *after)
{
    g_autofree char *text = edited(before, editor);
    assert_string_equal(text, after);
}

static unsigned occurrences(const char *text, const char *part)
{
    const char *found = strstr(text, part);
    return found != NULL ? 1 + occurrences(found + 1, part) : 0;
}

static void the_users_macros_are_kept_from_support_code(void **state G_GNUC_UNUSED)
{
    g_autofree char *text =
        edited("#define T float\n#define N 9\n#include <cstddef>\n#define Word int\n" KERNEL
               " { a[0] = 1; }",
               add_support);
    assert_int_equal(occurrences(text, "#pragma push_macro(\"T\")\n#undef T\n"), 2);
    assert_int_equal(occurrences(text, "_macro("), 4);
    program_unref(kernels_parse(text));
}

static void comments_stay_with_their_statement(void **state G_GNUC_UNUSED)
{
    const char *text = KERNEL " {\n  /* one\n     two */\n  // three\n  a[0] = 1; // four\n}\n";
    check(text, add_before,
          KERNEL " {\n  f(); // why\n  /* one\n     two */\n  // three\n  a[0] = 1; // four\n}\n");
    check(text, add_after,
          KERNEL " {\n  /* one\n     two */\n  // three\n  a[0] = 1; // four\n  f();\n}\n");
    check(text, remove_it, KERNEL " {\n  /* one\n     two */\n  // three\n  // four\n}\n");
}

static void tabs_line_ends_and_the_bom_are_kept(void **state G_GNUC_UNUSED)
{
    check("\xEF\xBB\xBF" KERNEL " {\r\n\ta[0] = 1; // \xE9\r\n}", add_branch,
          "\xEF\xBB\xBF" KERNEL " {\r\n\ta[0] = 1; // \xE9\r\n\tif (n) {\r\n\t\tf();\r\n\t}\r\n}");
    check("void f() {\n  f();\n}\nvoid g() {\n  g();\n}\n" KERNEL " {\n\ta[0] = 1;\n}", add_branch,
          "void f() {\n  f();\n}\nvoid g() {\n  g();\n}\n" KERNEL
          " {\n\ta[0] = 1;\n\tif (n) {\n\t\tf();\n\t}\n}");
    check(KERNEL " {\r\n\ta[0] = 1;\r\n\tn++;\r\n}", remove_it, KERNEL " {\r\n\tn++;\r\n}");
}

static void a_bare_body_gets_braces(void **state G_GNUC_UNUSED)
{
    check(KERNEL " {\n  if (n) // c\n    a[0] = 1;\n  else\n    n++;\n}\n", add_after,
          KERNEL " {\n  if (n) { // c\n    a[0] = 1;\n    f();\n  } else\n    n++;\n}\n");
    check(KERNEL " {\n  if (n) a[0] = 1;\n}\n", add_before,
          KERNEL " {\n  if (n) {\n    f(); // why\n    a[0] = 1;\n  }\n}\n");
    check(KERNEL " {\n  if (n) n++;\n  else a[0] = 1;\n}\n", split_it,
          KERNEL " {\n  if (n) n++;\n  else {\n    f();\n    g();\n  }\n}\n");
    check(KERNEL " {\n  while (n--) if (n) a[0] = 1;\n}\n", add_after,
          KERNEL " {\n  while (n--) if (n) { a[0] = 1; f(); }\n}\n");
}

static void braces_follow_the_files_style(void **state G_GNUC_UNUSED)
{
    check(KERNEL "\n{\n  if (n)\n  {\n    while (n--)\n      a[0] = 1;\n  }\n}\n", add_branch,
          KERNEL "\n{\n  if (n)\n  {\n    while (n--)\n    {\n      a[0] = 1;\n      if (n)\n"
                 "      {\n        f();\n      }\n    }\n  }\n}\n");
}

static void a_one_line_kernel_stays_one_line(void **state G_GNUC_UNUSED)
{
    check(KERNEL " { a[0] = 1; n++; }", add_before, KERNEL " { f(); /* why */ a[0] = 1; n++; }");
    check(KERNEL " { a[0] = 1; n++; }", wrap_it, KERNEL " { if (n) { a[0] = 2; } n++; }");
}

static void a_wrap_indents_what_it_holds(void **state G_GNUC_UNUSED)
{
    check(KERNEL " {\n  a[0] =\n      1;\n}\n", wrap_it,
          KERNEL " {\n  if (n) {\n    a[0] =\n        2;\n  }\n}\n");
    check(KERNEL " {\n  while (n--) a[0] = 1;\n}\n", wrap_it,
          KERNEL " {\n  while (n--) {\n    if (n) {\n      a[0] = 2;\n    }\n  }\n}\n");
}

static void a_function_with_two_callers_is_edited_once(void **state G_GNUC_UNUSED)
{
    check("__device__ void s(int *a) { a[0] = 1; }\n" KERNEL " { s(a); s(a + n); }", add_after,
          "__device__ void s(int *a) { a[0] = 1; f(); }\n" KERNEL " { s(a); s(a + n); }");
}

static void macros_are_edited_around_but_not_inside(void **state G_GNUC_UNUSED)
{
    check("#define EACH(i) for (int i = 0; i < n; i++)\n" KERNEL " {\n  EACH(j)\n    a[0] = 1;\n}",
          add_after,
          "#define EACH(i) for (int i = 0; i < n; i++)\n" KERNEL
          " {\n  EACH(j) {\n    a[0] = 1;\n    f();\n  }\n}");
    g_autofree char *problem =
        edited("#define SET(p) do { p[0] = 1; n++; } while (0)\n" KERNEL " { SET(a); }", add_after);
    assert_non_null(strstr(problem, "inside the macro SET on line 2"));
}

static void support_code_goes_in_once(void **state G_GNUC_UNUSED)
{
    g_autofree char *once =
        edited("// title\r\n#include <cstdio>\r\n#ifdef X\r\n#include <cmath>\r\n"
               "#endif\r\n#define after 1\r\n" KERNEL " { a[0] = 1; }\r\n",
               add_support);
    assert_int_equal(occurrences(once, "#define UNRACE_ATOMIC_UPDATE"), 1);
    assert_int_equal(occurrences(once, "\n"), occurrences(once, "\r\n"));
    assert_non_null(strstr(once, "#endif\r\n\r\n#ifndef UNRACE_ATOMIC_UPDATE"));
    assert_non_null(strstr(once, "#endif // UNRACE_ATOMIC_ACCESS\r\n#define after"));
    check(once, add_support, once);
}

static void new_names_are_free_and_in_the_users_style(void **state G_GNUC_UNUSED)
{
    g_autoptr(Program) program = kernels_parse(KERNEL " { int a_cache = n; /* n_cache */ }");
    g_autoptr(Rewrite) rewrite = rewrite_new(kernels_find(program, "k"));
    assert_string_equal(rewrite_name(rewrite, "a", "cache"), "a_cache2");
    assert_string_equal(rewrite_name(rewrite, "n", "cache"), "n_cache");
    assert_string_equal(rewrite_name(rewrite, "n", "cache"), "n_cache2");
    assert_string_equal(rewrite_name(rewrite, "grid.bestSite", "cache"), "bestSiteCache");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_macros_are_kept_from_support_code),
        cmocka_unit_test(comments_stay_with_their_statement),
        cmocka_unit_test(tabs_line_ends_and_the_bom_are_kept),
        cmocka_unit_test(a_bare_body_gets_braces),
        cmocka_unit_test(braces_follow_the_files_style),
        cmocka_unit_test(a_one_line_kernel_stays_one_line),
        cmocka_unit_test(a_wrap_indents_what_it_holds),
        cmocka_unit_test(a_function_with_two_callers_is_edited_once),
        cmocka_unit_test(macros_are_edited_around_but_not_inside),
        cmocka_unit_test(support_code_goes_in_once),
        cmocka_unit_test(new_names_are_free_and_in_the_users_style),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
