#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "base/files.h"
#include "frontends/file/compile.h"

static void assert_dependencies(const char *rule, const char *expected)
{
    g_autoptr(GPtrArray) paths = parse_dependencies(rule);
    g_ptr_array_add(paths, NULL);
    g_autofree char *joined = g_strjoinv("|", (char **)paths->pdata);
    assert_string_equal(joined, expected);
}

static void reads_the_rules_that_compilers_print(void **state)
{
    (void)state;
    assert_dependencies("", "");
    assert_dependencies("x:\n", "");
    assert_dependencies("x: a.c /usr/b.h \\\n ../c.h\n", "a.c|/usr/b.h|../c.h");
    assert_dependencies("x : a.cu \\\n    b.h\\\n\tc.h", "a.cu|b.h|c.h");
    assert_dependencies("x: my\\ dir/a\\ \\ b.c \\#1.h $$2.h", "my dir/a  b.c|#1.h|$2.h");
    assert_dependencies("x: a:b.h c\\d.h d\u00e9j\u00e0.h", "a:b.h|c\\d.h|d\u00e9j\u00e0.h");
}

static void assert_relative(const char *from, const char *to, const char *expected)
{
    g_autofree char *path = relative_path(from, to);
    assert_string_equal(path, expected);
}

static void a_relative_path_is_the_shortest(void **state)
{
    (void)state;
    assert_relative("/a/b", "/a/b", ".");
    assert_relative("/a/b", "/a/b/c/d.h", "c/d.h");
    assert_relative("/a/b", "/a/bc/d.h", "../bc/d.h");
    assert_relative("/a/b", "/c", "../../c");
    assert_relative("/", "/c", "c");
}

static char *random_path(GRand *random)
{
    static const char *const names[] = {"/a", "/ab", "/a b", "/..a"};
    GString *path = g_string_new(NULL);
    for (int depth = g_rand_int_range(random, 0, 5); depth > 0; depth--) {
        g_string_append(path, names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))]);
    }
    return g_string_free(path->len ? path : g_string_append_c(path, '/'), false);
}

static void a_relative_path_leads_to_its_target(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        g_autofree char *from = random_path(random);
        g_autofree char *to = random_path(random);
        g_autofree char *way = relative_path(from, to);
        g_autofree char *reached = g_build_filename(from, way, NULL);
        g_autofree char *canonical = g_canonicalize_filename(reached, "/");
        assert_string_equal(canonical, to);
        assert_int_equal(path_is_under(to, from), !g_str_has_prefix(way, "../"));
    }
}

static void only_a_plain_relative_path_stays_inside(void **state)
{
    (void)state;
    assert_true(path_stays_inside("a/..b/c..h"));
    const char *const others[] = {"", "/a", "..", "a/../../b", "./a", "a//b", "a/"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        assert_false(path_stays_inside(others[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_rules_that_compilers_print),
        cmocka_unit_test(a_relative_path_is_the_shortest),
        cmocka_unit_test(a_relative_path_leads_to_its_target),
        cmocka_unit_test(only_a_plain_relative_path_stays_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
