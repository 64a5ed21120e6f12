/* mutator FILE...: gives a fuzz target each file, and the same mutations of it every time. */
#include "targets.h"

#include <glib.h>
#include <stdio.h>

enum { MUTANTS = 150, MOST_EDITS = 4, LONGEST_PIECE = 12 };

static void mutate(GString *text, GRand *random)
{
    const gint32 at = g_rand_int_range(random, 0, (gint32)text->len);
    const gint32 length = g_rand_int_range(random, 0, MIN((gint32)text->len - at, LONGEST_PIECE));
    switch (g_rand_int_range(random, 0, 3)) {
    case 0:
        text->str[at] = (char)g_rand_int(random);
        break;
    case 1:
        g_string_erase(text, at, length);
        break;
    default:
        g_string_insert_len(text, g_rand_int_range(random, 0, (gint32)text->len), text->str + at,
                            length);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 1; i < argc; i++) {
        g_autofree char *seed = NULL;
        gsize size = 0;
        g_assert_true(g_file_get_contents(argv[i], &seed, &size, NULL));
        for (int mutant = 0; mutant < MUTANTS; mutant++) {
            g_autoptr(GString) text = g_string_new_len(seed, (gssize)size);
            for (int edit = 0; edit < mutant % MOST_EDITS; edit++) {
                mutate(text, random);
            }
            g_autofree uint8_t *exact = g_memdup2(text->str, text->len);
            LLVMFuzzerTestOneInput(exact, text->len);
        }
    }
    printf("%d inputs\n", (argc - 1) * MUTANTS);
    return 0;
}
