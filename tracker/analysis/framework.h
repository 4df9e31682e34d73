/* All that memtrack knows of a framework. Each has one descriptor,
 * shim/frameworks/NAME/descriptor.c, which is linked into both the library and the command, and so
 * may use only the tracker. */
#ifndef TRACKER_ANALYSIS_FRAMEWORK_H
#define TRACKER_ANALYSIS_FRAMEWORK_H

#include <stdbool.h>

#include "tracker/base/registry.h"
#include "tracker/ledger/books/cache.h"
#include "tracker/ledger/books/training.h"

/* How to tell a library's code. Each is a list of words with spaces between them. */
struct library_signs {
    const char *name;              /* the owner's name in reports; if NULL, that is its file's */
    const char *own_files, *files; /* how a file's name starts; the former hold no other library */
    const char *folders;           /* Python packages */
    const char *functions;         /* how a function's own name starts, before a capital */
    const char *families; /* the same, before anything: where people use the bare prefix too */
    const char *symbols;  /* how a whole symbol starts */
};

/* The file of a stack's innermost frame, if that names the jitted function or operator that ran. */
#define COMPILED_FILE "<compiled>"

/* What a Python frame says of the job. */
enum frame_trait {
    FRAME_IN_MODULE = 1 << 0,   /* a layer is being called */
    FRAME_BUILDS = 1 << 1,      /* a model is being built, moved or loaded */
    FRAME_IN_OPTIMIZER = 1 << 2 /* or in a closure that one calls */
};

/* How to read the stacks of a framework that trains. */
struct framework_training {
    const char *optimizer_folder; /* a method `step` there is the optimizer's */
    const char *backward_engine;  /* the native function that runs the nodes of a backward pass */
    /* What a function under that one does, if it tells: `*name`, of the length that is returned. */
    size_t (*name_node)(const char *function, const char **name);
    unsigned (*traits_of)(const char *file, const char *function);
};

/* Sentences about a caching allocator whose tensors are seen. Every member is text. */
struct framework_advice {
    const char *fragmented, *fragmented_though_expandable;
    const char *stranded[STRANDINGS];
    const char *lighter_optimizer, *fused_optimizer, *smaller_weights, *fewer_gradients;
    const char *checkpointing, *empty_cache;
    const char *ask_for_less, *smaller_cache; /* how: a sentence, and a clause; may stay NULL */
    const char *keep_less; /* for tensors that pile up, with no full stop; may stay NULL */
    const char *own_limit, *own_limit_setting; /* a clause that says it was met, and its name */
    const char *idle_segments;
    /* Remedies for an idle cache. Each starts a sentence, and has no full stop. */
    struct {
        const char *expand, *release, *one_stream, *one_stream_and_expand, *share_pool, *reorder;
    } idle_cache;
    const char *no_graph;  /* how to run a model without saving anything for a backward pass */
    const char *host_copy; /* how to keep a result without its tensor */
    const char *tensors_unseen;
};

/* Any member may be left out. Lists end with NULL. */
struct framework {
    struct library_signs library;
    /* How the names start of the files that hold its allocator. If there are none, all of its
     * requests count as the allocator's, since a false alarm costs more than a missed one. */
    const char *const *allocator_files;
    bool has_pool;           /* so a block of its own with no tensor seen in it may lie idle */
    const char *pool_switch; /* what makes it ask the driver for each array */
    bool defers_errors;      /* a failure may be raised only once its result is read */
    uint64_t headroom;       /* the most that it leaves of a device when it takes all that it may */
    /* Parts of the paths of code that is not worth showing in a site's name or a flame graph. */
    const char *const *hidden_folders, *const *hidden_binaries;
    bool is_named_by_callers; /* a native site too is named by the first frame beyond those */
    const char *const *rank_variables; /* that its launcher sets */
    const struct framework_training *training;
    const struct framework_advice *advice;
    bool has_default_advice; /* for the sentences that others leave out; exactly one has */
};

REGISTRY(const struct framework, frameworks);
/* The list for a member of a descriptor. */
#define LIST_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These two may be given NULL, and return it for what is no framework's. */
const struct framework *framework_of_owner(const char *owner);
const struct framework *framework_of_allocator(const char *file_name);
/* Each sentence is the owner's own, or else the default. */
struct framework_advice framework_advice_for(const char *owner);

#endif
