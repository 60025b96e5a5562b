/* Saving and diffs: nothing of the user's is lost, whatever goes wrong. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cmocka.h>

#include "engine/run/diff.h"
#include "engine/run/save.h"
#include "tests/unit/support/folder.h"

static Sources *load(const char *first, const char *second)
{
    return sources_load((const char *[]){first, second, NULL}, NULL);
}

static Sources *edited(const Sources *sources, const char *first, const char *second)
{
    g_autoptr(Sources) half =
        sources_with(sources, sources_file(sources, 0)->path, first, strlen(first));
    if (second == NULL)
        return sources_ref(half);
    return sources_with(half, sources_file(sources, 1)->path, second, strlen(second));
}

static unsigned count_entries(void)
{
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(entries) != NULL)
        count++;
    return count;
}

static void keeps_mode_and_links(G_GNUC_UNUSED void **state)
{
    folder_write("real.cu", "old and longer\n");
    folder_write("twin.cu", "old and longer\n");
    assert_int_equal(
        chmod("real.cu", 0750) | symlink("real.cu", "soft.cu") | link("twin.cu", "hard.cu"), 0);
    g_autoptr(Sources) before = load("soft.cu", "twin.cu");
    g_autoptr(Sources) after = edited(before, "new\n", "newer\n");
    assert_true(save_sources(before, after, NULL));
    folder_expect("real.cu", "new\n");
    folder_expect("hard.cu", "newer\n");
    struct stat about;
    stat("real.cu", &about);
    assert_int_equal(about.st_mode & 0777, 0750);
    assert_true(g_file_test("soft.cu", G_FILE_TEST_IS_SYMLINK));
    assert_int_equal(count_entries(), 4);
}

static void keeps_an_access_list(G_GNUC_UNUSED void **state)
{
    static const char name[] = "system.posix_acl_access";
    /* A version, then pairs: the owner, user 7, the group, the mask and others, with their rights.
     */
    const uint32_t list[] = {2, 0x60001, -1, 0x60002, 7, 0x4, -1, 0x60010, -1, 0x20, -1};
    if (setxattr(folder_write("a.cu", "old\n"), name, list, sizeof list, 0) != 0)
        skip();
    g_autoptr(Sources) before = load("a.cu", NULL);
    g_autoptr(Sources) after = edited(before, "new\n", NULL);
    assert_true(save_sources(before, after, NULL));
    uint32_t kept[G_N_ELEMENTS(list)];
    assert_int_equal(getxattr("a.cu", name, kept, sizeof kept), sizeof kept);
    assert_memory_equal(kept, list, sizeof list);
}

static void refuses_a_file_edited_meanwhile(G_GNUC_UNUSED void **state)
{
    g_autoptr(Sources) before = load(folder_write("a.cu", "a\n"), folder_write("b.cu", "b\n"));
    g_autoptr(Sources) after = edited(before, "A\n", "B\n");
    folder_write("b.cu", "theirs\n");
    g_autoptr(GError) error = NULL;
    assert_false(save_sources(before, after, &error));
    expect_words(error->message, "b.cu has changed on disk");
    folder_expect("a.cu", "a\n");
    folder_expect("b.cu", "theirs\n");
    assert_int_equal(count_entries(), 2);
}

/* Saves two files in a child that may write only 8 bytes to any, and returns how it ended. Writing
 * more fails as on a full disk, or kills the child in the middle of the write. */
static int save_with_little_room(void (*on_excess)(int))
{
    g_autoptr(Sources) before = load(folder_write("a.cu", "a\n"), folder_write("b.cu", "b\n"));
    g_autoptr(Sources) after = edited(before, "fits\n", "does not fit in eight bytes\n");
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, on_excess);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, 8});
        _exit(save_sources(before, after, NULL) ? 0 : 2);
    }
    int ending = 0;
    waitpid(child, &ending, 0);
    folder_expect("a.cu", "a\n");
    folder_expect("b.cu", "b\n");
    return ending;
}

static void a_full_disk_changes_no_file(G_GNUC_UNUSED void **state)
{
    const int ending = save_with_little_room(SIG_IGN);
    assert_int_equal(WEXITSTATUS(ending), 2);
    assert_int_equal(count_entries(), 2);
}

static void a_kill_during_the_write_changes_no_file(G_GNUC_UNUSED void **state)
{
    const int ending = save_with_little_room(SIG_DFL);
    assert_int_equal(WTERMSIG(ending), SIGXFSZ);
}

static void saves_through_a_dangling_link(G_GNUC_UNUSED void **state)
{
    assert_int_equal(symlink("later.cu", "out.cu"), 0);
    assert_true(save_file("out.cu", "x", 1, NULL));
    folder_expect("later.cu", "x");
}

static void names_what_it_cannot_write(G_GNUC_UNUSED void **state)
{
    const char *const paths[] = {"missing/out.cu", ".", "/dev/full"};
    for (gsize index = 0; index < G_N_ELEMENTS(paths); index++) {
        g_autoptr(GError) error = NULL;
        assert_false(save_file(paths[index], "x", 1, &error));
        expect_words(error->message, "cannot write");
    }
}

static void diffs_apply_whatever_the_names(G_GNUC_UNUSED void **state)
{
    const char *const names[] = {"with space.cu", "sub/-\"quoted\" caf\xc3\xa9$(x).cuh"};
    const char *const commands[] = {"patch -s -p1 -i changes.diff", "git apply changes.diff"};
    for (gsize index = 0; index < G_N_ELEMENTS(commands); index++) {
        g_autoptr(Sources) before =
            load(folder_write(names[0], "a\n\xe9\n"), folder_write(names[1], "no line end"));
        g_autoptr(Sources) after = edited(before, "A\n\xe9\n", "still none");
        g_autofree char *diff = diff_sources(before, after, NULL);
        folder_write("changes.diff", diff);
        int status = -1;
        g_spawn_command_line_sync(commands[index], NULL, NULL, &status, NULL);
        assert_int_equal(status, 0);
        folder_expect(names[0], "A\n\xe9\n");
        folder_expect(names[1], "still none");
    }
}

static void diffs_name_outside_files_from_their_own_folder(G_GNUC_UNUSED void **state)
{
    g_autoptr(Sources) before = sources_from_text("/elsewhere/lab/a.cu", "a\n");
    g_autoptr(Sources) after = edited(before, "b\n", NULL);
    g_autofree char *diff = diff_sources(before, after, NULL);
    g_autofree char *none = diff_sources(before, before, NULL);
    assert_string_equal(diff, "--- a/a.cu\n+++ b/a.cu\n@@ -1 +1 @@\n-a\n+b\n");
    assert_string_equal(none, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(keeps_mode_and_links),
        folder_test(keeps_an_access_list),
        folder_test(refuses_a_file_edited_meanwhile),
        folder_test(a_full_disk_changes_no_file),
        folder_test(a_kill_during_the_write_changes_no_file),
        folder_test(saves_through_a_dangling_link),
        folder_test(names_what_it_cannot_write),
        folder_test(diffs_apply_whatever_the_names),
        folder_test(diffs_name_outside_files_from_their_own_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
