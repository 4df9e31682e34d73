/* Gives the catalog's native frames their functions' names, as a programmer would spell them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "shim/core/exiting.h"
#include "shim/core/session.h"
#include "shim/loader/objects/modules.h"
#include "shim/stacks/native.h"
#include "shim/stacks/native/symbols.h"
#include "tracker/base/buffer.h"
#include "tracker/base/memory.h"

#define CXX_LIBRARY "libstdc++.so.6"
#define DEMANGLER "__cxa_demangle"
#define ELLIPSIS "..."

enum {
    LONGEST_NAME = 500,
    FRAMES_AT_ONCE = 1 << 15
};

static char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
static uint32_t named;         /* frames up to this id have been looked at */
static uint32_t first_mangled; /* the first that was named while there was no demangler */

/* Only from a library that is never unloaded. */
static void *hosts_demangler(const struct module_list *list, void *unused)
{
    const struct module *module = modules_named(list, CXX_LIBRARY);

    return module ? module_function(module, DEMANGLER, NULL) : unused;
}

/* Never a copy of our own: the loader ends the process if malloc fails while it links one. */
static void find_demangler(void)
{
    demangle = (__typeof__(demangle))modules_visit(hosts_demangler, NULL);
}

/* The scopes that a mangled name starts with. The demangler refuses a name over 1,024 bytes, which
 * templates often are. */
static void add_outline(struct buffer *name, const char *symbol)
{
    const char *at = symbol + strspn(symbol, "_ZNKL");
    bool nested = memchr(symbol, 'N', (size_t)(at - symbol));

    while (*at >= '1' && *at <= '9' && (nested || !name->length)) {
        char *word;
        size_t length = strtoul(at, &word, 10);

        length = strnlen(word, length);
        buffer_add_text(name, name->length ? "::" : "");
        buffer_add(name, word, length);
        at = word + length;
    }
    if (!name->length)
        buffer_add_text(name, symbol);
    else if (*at == 'I')
        buffer_add_text(name, "<" ELLIPSIS ">");
}

static void name_frame(uint32_t frame, const char *symbol, void *scratch)
{
    struct buffer *name = scratch;
    bool mangled = !strncmp(symbol, "_Z", 2);
    int status = 0;
    char *plain = mangled && demangle ? demangle(symbol, NULL, NULL, &status) : NULL;

    if (mangled && !demangle && (!first_mangled || frame < first_mangled))
        first_mangled = frame;
    buffer_truncate(name, 0);
    if (mangled && !plain)
        add_outline(name, symbol);
    else
        buffer_add_text(name, plain ? plain : symbol);
    if (plain)
        free(plain);
    if (name->length > LONGEST_NAME) {
        buffer_truncate(name, LONGEST_NAME - strlen(ELLIPSIS));
        buffer_add_text(name, ELLIPSIS);
    }
    if (!name->failed) {
        uint32_t function = catalog_add_name(&session.catalog, buffer_text(name));

        catalog_name_frame(&session.catalog, (struct naming){.frame = frame, .function = function});
    }
}

static void name_frames(uint32_t first, uint32_t last)
{
    VECTOR(struct symbol_query) queries = {0};
    struct buffer scratch = {0};

    for (uint32_t id = first; id <= last; id++) {
        struct frame frame = catalog_frame(&session.catalog, id);
        struct symbol_query query = {.offset = frame.offset, .binary = frame.binary, .tag = id};

        if ((frame.binary && !vector_push(&queries, query)) || queries.count == FRAMES_AT_ONCE ||
            id == last) {
            symbols_find(queries.items, queries.count, name_frame, &scratch);
            queries.count = 0;
        }
    }
    vector_free(&queries);
    buffer_free(&scratch);
}

void native_name_frames(void)
{
    uint32_t last = catalog_count(&session.catalog, CATALOG_FRAMES);
    int saved = errno;

    if (named < last) {
        if (!demangle)
            find_demangler();
        name_frames(named + 1, last);
        named = last;
    }
    if (first_mangled && !demangle && process_is_exiting())
        find_demangler();
    if (first_mangled && demangle) {
        name_frames(first_mangled, last);
        first_mangled = 0;
    }
    errno = saved;
}
