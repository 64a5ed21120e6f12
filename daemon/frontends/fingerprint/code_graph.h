/*
 * The code and data in the objects that a link takes in, and what refers to what. An object has
 * relocations where a linked file has addresses, so no digest here depends on an address.
 */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_CODE_GRAPH_H
#define WARPTREND_FRONTENDS_FINGERPRINT_CODE_GRAPH_H

#include "frontends/fingerprint/elf_file.h"

/* A section, or a global symbol, which refers to each of its definitions. */
typedef struct {
    const char *name;
    const Section *section; /* NULL for a symbol */
    GChecksum *digest; /* of itself alone. That of a kernel's host function covers the kernel */
    GPtrArray *references;
    GPtrArray *symbols;    /* the functions and variables in a section */
    int64_t kernel_offset; /* in its cubin, if it is a kernel's host function */
    bool is_registered;    /* with CUDA, as the host's handle of what the device has by that name */
} Node;

/* A symbol that none of the objects defines. */
bool node_is_import(const Node *node);

/* Whether it refers to that global symbol. */
bool node_calls(const Node *node, const char *name);

typedef struct {
    uint64_t offset;
    Node *target;     /* NULL for a constant, which is then in the digest */
    const char *text; /* if that constant is a string */
} Reference;

typedef struct {
    GPtrArray *files;    /* the objects, and the members of static libraries that they need */
    GPtrArray *sections; /* their nodes, in order */
    GHashTable *symbols; /* nodes, by name */
    GChecksum *exports;
    GChecksum *common_device_code; /* what no host function stands for */
    bool names_top;
} CodeGraph;

/*
 * Takes the contents of objects and static libraries. With `links_all`, every member is needed.
 * NULL if one is not understood, as with link-time optimization.
 */
CodeGraph *code_graph_new(const GPtrArray *inputs, bool links_all, const char *top);
void code_graph_free(CodeGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeGraph, code_graph_free)

/* Adds these nodes and all that they lead to. Answers the list of those. */
GPtrArray *code_graph_walk(const GPtrArray *roots, GChecksum *digest);

char *code_graph_digest(const CodeGraph *graph);

/* Whether the linker took no code but this, and the compiler's own helpers. */
bool code_graph_explains(const CodeGraph *graph, const ElfFile *linked);

#endif
