#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "base/files.h"
#include "store/catalog.h"

static bool is_synthetic(Store *store)
{
    bool is_set;
    assert_true(store_get_flag(store, "synthetic", &is_set, NULL));
    return is_set;
}

static void write_between_two_reads(const char *directory)
{
    g_autoptr(Store) reader = store_open(directory, NULL);
    g_autoptr(Store) writer = store_open(directory, NULL);
    assert_true(store_hold_moment(reader, NULL));
    assert_false(is_synthetic(reader));
    assert_true(store_set_flag(writer, "synthetic", NULL));
    assert_false(is_synthetic(reader));
    store_release_moment(reader);
    assert_true(is_synthetic(reader));
}

static void reads_of_one_moment_agree(G_GNUC_UNUSED void **unused)
{
    g_autofree char *directory = g_dir_make_tmp("warptrend-test-XXXXXX", NULL);
    write_between_two_reads(directory);
    remove_tree(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_of_one_moment_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
