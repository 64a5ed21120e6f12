/* What is read from a project's texts to tell whether two builds are identical. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "frontends/fingerprint/abilities.h"
#include "frontends/fingerprint/comments.h"

typedef struct {
    const char *a;
    const char *b;
    bool is_same;
} Pair;

static void check_pairs(GBytes *(*strip)(GBytes *), const Pair *pairs, size_t count)
{
    for (const Pair *pair = pairs; pair < pairs + count; pair++) {
        g_autoptr(GBytes) a = g_bytes_new_static(pair->a, strlen(pair->a));
        g_autoptr(GBytes) b = g_bytes_new_static(pair->b, strlen(pair->b));
        g_autoptr(GBytes) stripped_a = strip(a);
        g_autoptr(GBytes) stripped_b = strip(b);
        if (g_bytes_equal(stripped_a, stripped_b) != pair->is_same) {
            g_error("wrong about\n%s\nand\n%s", pair->a, pair->b);
        }
    }
}

static void c_loses_only_its_comments(G_GNUC_UNUSED void **state)
{
    static const Pair pairs[] = {
        {"int a;\n", "/* It's\n one. */\n\n  int  a; // \"\r\n", true},
        {"a = 1'000; // 1\n", "a = 1'000; // 2\n", true},
        {"a = '\"'; // 1\n", "a = '\"'; // 2\n", true},
        {"a = \"// 1\";\n", "a = \"// 2\";\n", false},
        {"a = \"\\\" /* 1 */\";\n", "a = \"\\\" /* 2 */\";\n", false},
        {"a = \"  \";\n", "a = \" \";\n", false},
        {"a = R\"x(\" // 1\n)x\";\n", "a = R\"x(\" // 2\n)x\";\n", false},
        {"a = R\"(\n\n)\";\n", "a = R\"(\n)\";\n", false},
        {"// 1 \\\na++;\n", "// 1\na++;\n", false},
        {"/* *\\\n/ a++; /* */\n", "/* *\\\n/ b++; /* */\n", false},
        {"#define A(x) 1\n", "#define A/**/(x) 1\n", false},
        {"#define A \\\n\nb\n", "#define A \\\nb\n", false},
        {"#define A \\\n// 1\nb\n", "#define A \\\nb\n", false},
        {"#define A /*\n*/ b\n", "#define A\nb\n", false},
        {"#include <a//b.h>\n", "#include <a//c.h>\n", false},
        {"// 1\ra++;\n", "// 1\rb++;\n", false},
    };
    check_pairs(comments_strip_c, pairs, G_N_ELEMENTS(pairs));
}

static void python_loses_only_its_comments(G_GNUC_UNUSED void **state)
{
    static const Pair pairs[] = {
        {"if a:\n  b\n", "# It's one.\nif a:  # \"\n\n    # Two.\n  b\r\n", true},
        {"if a:\n  b\nc\n", "if a:\n  b\n  c\n", false},
        {"a = '# 1'\n", "a = '# 2'\n", false},
        {"a = r'\\' # 1'\n", "a = r'\\' # 2'\n", false},
        {"a = '''\n# 1\n'''\n", "a = '''\n# 2\n'''\n", false},
        {"a = '''\n\n'''\n", "a = '''\n'''\n", false},
        {"a = f\"{b[\"#\"]}\" * 1\n", "a = f\"{b[\"#\"]}\" * 2\n", false},
        {"a = f\"}}{b[\"#\"]}\" * 1\n", "a = f\"}}{b[\"#\"]}\" * 2\n", false},
        {"#!/bin/python2\n", "#!/bin/python3\n", false},
        {"# coding: utf-8\n", "# coding: latin-1\n", false},
        {"# /// script\n# a==1\n", "# /// script\n# a==2\n", false},
    };
    check_pairs(comments_strip_python, pairs, G_N_ELEMENTS(pairs));
}

static void texts_show_what_they_can_do(G_GNUC_UNUSED void **state)
{
    static const struct {
        unsigned (*read)(const char *text);
        const char *text;
        unsigned abilities;
    } cases[] = {
        {abilities_of_shell, "./bench --size 3 ./input.bin", 0},
        {abilities_of_shell, "# Find it * here\ncase $? in *) a=$((2 * 3)) \"$*\";; esac", 0},
        {abilities_of_shell, "PYTHONPATH=$PWD", 0},
        {abilities_of_shell, "INPUT=$PWD", CAN_READ_ALL},
        {abilities_of_shell, "./bench .", CAN_READ_ALL},
        {abilities_of_shell, "./bench \"$PWD/\" | wc", CAN_READ_ALL},
        {abilities_of_shell, "cat a.m?", CAN_READ_ALL},
        {abilities_of_shell, "a=$(cat *)", CAN_READ_ALL},
        {abilities_of_shell, "a=$(git log)", CAN_READ_HISTORY},
        {abilities_of_python, "model.eval()\nexecutor = digits", 0},
        {abilities_of_python, "eval(text)", CAN_START_CODE},
        {abilities_of_python, "from os import system", CAN_START_CODE},
        {abilities_of_python, "here.rglob(pattern)", CAN_READ_ALL},
        {abilities_of_c, "opendir(\"/proc\");", 0},
        {abilities_of_c, "directory_iterator(current_path())", CAN_READ_ALL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (cases[i].read(cases[i].text) != cases[i].abilities) {
            g_error("wrong about %s", cases[i].text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_loses_only_its_comments),
        cmocka_unit_test(python_loses_only_its_comments),
        cmocka_unit_test(texts_show_what_they_can_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
