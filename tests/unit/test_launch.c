/* Launch lines, what a launch needs of the user's files, and the lines that are guessed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "engine/model/each.h"
#include "engine/run/launch/doubts.h"
#include "engine/run/launch/launch.h"
#include "engine/run/launch/line.h"
#include "engine/verify/examine/guess.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/kernels.h"

static void translates_a_line(G_GNUC_UNUSED void **state)
{
    static const char *const examples[][2] = {
        {"k<<<1,2>>>()", "k<<<1, 2>>>();"},
        {" ns::k<float, 4> <<<(2, 3), {4,5,6}, 4 << 2>>> (1 << 3, Pair{1, 2});",
         "ns::k<float, 4><<<dim3(2, 3), dim3{4,5,6}, 4 << 2>>>(1 << 3, Pair{1, 2});"},
        {"k<A<int>><<<(min(1, 2)),2>>>(',', sizeof(int[4]))",
         "<<<(min(1, 2)), 2>>>(',', sizeof(int[4]))"},
        {"k<<<1,2>>>(const unsigned char[2*64])", "random<unsigned char>(2*64, 1)"},
        {"k<<<1,2>>>(7, float[8]=random(-1,1))", "random<float>(8, 2, -1,1)"},
        {"k<<<1,2>>>(Pair<int, int>[8] = zero)", "constant<Pair<int, int>>(8, 0)"},
        {"k<<<1,2>>>(int[8]=iota, float[8]=2.5)", "constant<float>(8, 2.5)"},
        {"k<<<1,2>>>(float[8]=-1e-3)", "constant<float>(8, -1e-3)"},
        {"k<<<1,2>>>(int[2]=@in.txt)", "from_numbers<int>(2, \"\\061\\040\\062\", 3)"},
        {"k<<<1,2>>>(int[8]+1=zero, int[8]=iota+2)", "((unrace_buffer1 +1), (unrace_buffer2 +2))"},
        {"k<<<1,2>>>((int2 *)int[8])", ">>>((int2 *)unrace_buffer1)"},
        {"k<<<1,2>>>(P{.in = int[8], .n = 8})", ">>>(P{.in =unrace_buffer1, .n = 8})"},
        {"k<<<1,2>>>(int *[2]={int[4], int[8]})",
         "from_list<int *>(2, {unrace_buffer1, unrace_buffer2})"},
        {"unsigned a[8]; k<<<1,2>>>(a + 1, &a[2])", ">>>(a + 1, &a[2])"},
        {"taps = float[3]=1; k<<<1,2>>>()", "assign(taps, unrace_buffer1)"},
        {"int n = 3; n = 4; k<<<1,2>>>(n)", " n = 4;"},
        {"cooperative k<<<1,2>>>(3)", "cooperative(k, 1, 2)(3)"},
    };
    folder_write("in.txt", "1 2");
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++) {
        g_autoptr(Line) line = line_read(examples[index][0], NULL);
        assert_non_null(line);
        g_autofree char *text = line_statements(line);
        expect_words(text, examples[index][1]);
    }
}

static void says_what_is_wrong_with_a_line(G_GNUC_UNUSED void **state)
{
    static const char *const examples[][2] = {
        {"k(1)", "should look like"},
        {"k<<<1,2>>>", "should look like"},
        {"k<<<1>>>()", "<<<GRID, BLOCK>>>"},
        {"k<<<1,>>>()", "<<<GRID, BLOCK>>>"},
        {"k<<<1,2>>>(int[8)", "do not balance"},
        {"k<<<1,2>>>(1,,2)", "argument 2 is empty"},
        {"k<<<1,2>>>(int[])", "needs a length"},
        {"k<<<1,2>>>(P{int[2][]})", "needs a length"},
        {"k<<<1,2>>>(int[8]=ones)", "'ones' is not one of"},
        {"k<<<1,2>>>(int[8]=@gone.bin)", "gone.bin cannot be read"},
    };
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++) {
        g_autoptr(GError) error = NULL;
        assert_null(line_read(examples[index][0], &error));
        expect_words(error->message, examples[index][1]);
    }
}

/* Every line of it stays in its place, but those marked "gone", of which only the mark stays. */
static const char PROJECT_FILE[] =
    "#define HD __host__ __device__\n"
    "#define TRAIT(T, n) template <> struct Trait<T> { enum { size = n }; };\n"
    "#define HELPER(name) __device__ int name##_of(int v) { return v; }\n"
    "#define BINDING(name) void bind_##name(torch::Tensor t) { const int n = 1; }\n"
    "using namespace std;\n"
    "namespace py = pybind11; // gone\n"
    "static Registry registry(\"a\"); // gone\n"
    "cublasHandle_t sum; // gone\n"
    "const int ROWS(4), UNUSED = 1;\n"
    "enum { FIRST, SECOND };\n"
    "enum class Unused : int { A }; // gone\n"
    "typedef int (*Step)(int);\n"
    "template <class T, int N = (2 > 1)> struct Trait { enum { size = 1 }; };\n"
    "template <class T> struct Trait<T *> { enum { size = 2 }; };\n"
    "TRAIT(float, 3)\n"
    "HELPER(half)\n"
    "HELPER(other) // gone\n"
    "BINDING(k) // gone\n"
    "struct __align__(16) Item : Base {\n"
    "public:\n"
    "    Item() : v{1} {}\n"
    "    at::Tensor to_tensor() const { return wrap(v); } // gone\n"
    "    __device__ int forward() const;\n"
    "    int v;\n"
    "} first_item;\n"
    "__device__ int Item::forward() const { return v; }\n"
    "HD Item operator+(Item a, Item b) { return a; }\n"
    "__device__ void swap(Item &a, Item &b) {}\n"
    "template <> struct std::is_pod<Item> { enum { value = 1 }; };\n"
    "HD float scale(float v) { return v; }\n"
    "FOREIGN_DEVICE double scale(double v) { return v; }\n"
    "__foreign__ long scale(long v) { return v; }\n"
    "namespace a::b { extern \"C\" {\n"
    "__constant__ int taps[2] = {1, 2};\n"
    "__constant__ int spare[2] = {1, 2}; // gone\n"
    "} }\n"
    "#ifdef WIDE\n"
    "__device__ long pick(long v) {\n"
    "#else\n"
    "__device__ int pick(int v) {\n"
    "#endif\n"
    "    return v; }\n"
    "#if 0\n"
    "void it's {\n"
    "#endif\n"
    "std::vector<at::Tensor> forward(at::Tensor t) { return {R\"x(}\")x\"}; } // gone\n"
    "__global__ void __launch_bounds__(64) other(int *v) { // gone\n"
    "#pragma unroll // blank\n"
    "    for (;;) {} } // gone\n"
    "static __global__ void __launch_bounds__(64) k(Item *v, Step step) {\n"
    "    int sum = v->forward() + ROWS + SECOND + Trait<int>::size + a::b::taps[0];\n"
    "    v->v = half_of(scale(pick(sum))); }\n"
    "void k(at::Tensor t) { k<<<1, 1>>>(0, 0); } // gone\n"
    "PYBIND11_MODULE(NAME, m) { m.def(\"k\", &k); } // gone\n"
    "void check(Status s, int line) { report(s); } // gone\n"
    "#define check(s) (check(s, __LINE__))\n"
    "int main() { return 0; } // gone\n";

static void keeps_what_the_kernel_needs_in_its_place(G_GNUC_UNUSED void **state)
{
    g_autoptr(Sources) sources = sources_from_text("a.cu", PROJECT_FILE);
    g_autoptr(Flags) flags = flags_gather(&(Settings){0}, sources, NULL);
    g_autoptr(Sources) built =
        launch_program("k<<<1, 1>>>(0, 0)", sources, flags, LAUNCH_TO_BUILD, NULL);
    g_auto(GStrv) before = g_strsplit(PROJECT_FILE, "\n", -1);
    g_auto(GStrv) after = g_strsplit(sources_find(built, sources_path("a.cu"))->text, "\n", -1);
    for (unsigned index = 0; before[index] != NULL; index++) {
        assert_int_equal(strlen(after[index]), strlen(before[index]));
        if (g_str_has_suffix(before[index], "// gone"))
            assert_string_equal(g_strchug(after[index]), "// gone");
        else if (g_str_has_suffix(before[index], "// blank"))
            assert_string_equal(g_strchug(after[index]), "");
        else
            assert_string_equal(after[index], before[index]);
    }
}

static void doubts_the_macros_that_decide_the_kernel(G_GNUC_UNUSED void **state)
{
    folder_write(
        "b.h", "#ifndef B_H\n#define B_H\n#if VIA_HEADER\nconstexpr int n = 1;\n#endif\n#endif\n");
    g_autoptr(Sources) sources = sources_from_text(
        "a.cu", "#include \"b.h\"\n#ifndef TILE\n#define TILE 8\n#endif\n"
                "#ifndef UNUSED\n#define UNUSED 8\n#endif\n#define ALIAS HIDDEN\n"
                "#ifdef HOST_ONLY\nvoid report() {}\n#endif\n"
                "__global__ void k(int *v) {\n#if ALIAS || defined(SETTLED) || __CUDA_ARCH__ > 1\n"
                "*v = TILE;\n#elif LATER\n*v = n;\n#endif\n}\n");
    g_autoptr(Flags) flags =
        flags_gather(&(Settings){.nvcc_flags = (char *[]){"-USETTLED", NULL}}, sources, NULL);
    g_autoptr(Outline) outline = outline_new(sources, flags);
    g_autoptr(Slice) slice = slice_new(outline);
    slice_add(slice, g_intern_string("k"), USE_DEVICE);
    g_autoptr(GArray) doubts = doubts_find(outline, slice);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_VALUE (const Doubt, doubt, doubts)
        g_string_append_printf(names, "%s%s ", doubt->macro, doubt->has_default ? "=" : "");
    assert_string_equal(names->str, "TILE= ALIAS HIDDEN LATER VIA_HEADER ");
}

static void guesses_a_line_as_the_host_launches_it(G_GNUC_UNUSED void **state)
{
    static const char *const examples[][2] = {
        {"tiled", "ns::tiled<32, float><<<(2, 2), (32, 8), 128>>>(float[L], 64)"},
        {"rows", "rows<64><<<2, 64>>>(int[L][4], int[L][64], 128)"},
        {"unlaunched", "unlaunched<<<(1, 2), (16, 16)>>>(View{float[L], 16}, true)"},
    };
    g_autoptr(Program) program = kernels_parse(
        "struct View { float *data; int n; };\n"
        "constexpr int TILE = 1 << 5;\n"
        "int blocks_for(int n, int each) { return (n + each - 1) / each; }\n"
        "namespace ns { template <int N, class T> __global__ void tiled(const T *v, int n) {} }\n"
        "template <int N> __global__ void rows(int (*a)[4], int **b, int n, int spare = 0) {}\n"
        "__global__ void unlaunched(View v, bool b) { v.data[threadIdx.y + blockIdx.y] = b; }\n"
        "template <class T> void run(T *v, int n, int height) {\n"
        "    { const int each = 5; }\n"
        "    dim3 block(TILE, 8), grid = dim3(blocks_for(n, block.x), n > 9 ? 2 : 1);\n"
        "    ns::tiled<TILE><<<grid, block, TILE * sizeof(float)>>>(v, n);\n"
        "    switch (n) { case 32: rows<32><<<height, n>>>(v, v, n * height); break;\n"
        "                 case 64: rows<64><<<height, n>>>(v, v, n * height); } }\n");
    g_autoptr(Flags) flags = flags_gather(&(Settings){0}, program->sources, NULL);
    for (gsize index = 0; index < G_N_ELEMENTS(examples); index++) {
        g_autoptr(GArray) guesses =
            guess_launches(program, flags, program_signature(program, examples[index][0]));
        g_autoptr(GString) line = g_string_new(g_array_index(guesses, Guess, 0).line);
        g_string_replace(line, GUESS_LENGTH, "L", 0);
        assert_string_equal(line->str, examples[index][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(translates_a_line),
        folder_test(says_what_is_wrong_with_a_line),
        folder_test(keeps_what_the_kernel_needs_in_its_place),
        folder_test(doubts_the_macros_that_decide_the_kernel),
        folder_test(guesses_a_line_as_the_host_launches_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
