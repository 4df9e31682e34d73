#include "tools/cli/compare/sites.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/common/kept_text.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"

enum {
    WHAT_WIDTH = 28
};

static struct intern sites;

static const struct site *site_with_id(uint32_t id)
{
    return or_die((void *)intern_get(&sites, id, NULL));
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}

static uint64_t frame_hash(struct site_finder *finder, uint32_t id)
{
    const struct catalog *catalog = finder->catalog;
    uint64_t *hash = &finder->frame_hashes[id <= catalog_count(catalog, CATALOG_FRAMES) ? id : 0];

    if (!*hash) {
        struct frame frame = catalog_frame(catalog, id);
        uint32_t names[] = {frame.function, frame.file, catalog_binary(catalog, frame.binary).path};

        *hash = hash_mix(hash_mix(0, frame.offset), frame.line);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            *hash = mix_text(*hash, catalog_name(catalog, names[i]));
    }
    return *hash;
}

static bool is_native(const struct catalog *catalog, const struct stack *stack,
                      const struct label *label)
{
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);

        if (frame.file && !frame.binary)
            return false;
    }
    return stack->vendor_frames < stack->count && strcmp(label->what, "backward") != 0;
}

/* Not by file: the earlier run's binary has often been rebuilt, and its lines are gone with it. */
static void name_native(struct site *site, struct buffer *name, const struct catalog *catalog,
                        const struct stack *stack)
{
    const char *caller = strstr(site->place, " < ");
    struct frame call = catalog_frame(catalog, stack->frames[stack->vendor_frames]);

    site->offset = call.offset;
    site->line = call.line;
    /* The compiler's clones, such as "f.constprop.0", come and go. */
    buffer_add(name, site->what, strcspn(site->what, call.function ? "." : "+"));
    if (caller)
        buffer_add(name, caller, strcspn(caller, "."));
}

static void name_by_label(const struct site *site, struct buffer *name)
{
    buffer_format(name, "%s\n%s\n", site->owner, site->what);
    for (const char *at = site->place; *at; at++) {
        buffer_add(name, at, 1);
        if (*at == ':')
            at += strspn(at + 1, "0123456789");
    }
}

static uint32_t add_site(const struct site_finder *finder, uint32_t stack_id, uint32_t owner)
{
    const struct catalog *catalog = finder->catalog;
    const struct stack *stack = catalog_stack(catalog, stack_id);
    struct label label;
    struct site site = {.owner = text_keep(owner_name(catalog, owner))};

    label_of(&label, catalog, stack_id, owner);
    site.what = text_keep(label.what);
    site.place = text_keep(label.place);
    if (finder->across_runs) {
        struct buffer name = {0};

        if (is_native(catalog, stack, &label))
            name_native(&site, &name, catalog, stack);
        else
            name_by_label(&site, &name);
        site.name = text_keep(buffer_text(&name));
        buffer_free(&name);
    }
    return intern_add(&sites, &site, sizeof site, SIZE_MAX);
}

void site_finder_turn_to(struct site_finder *finder, const struct catalog *catalog)
{
    free(finder->frame_hashes);
    finder->catalog = catalog;
    finder->frame_hashes =
        or_die(calloc(catalog_count(catalog, CATALOG_FRAMES) + 1, sizeof *finder->frame_hashes));
}

const struct site *site_find(struct site_finder *finder, uint32_t stack_id, uint32_t owner)
{
    const struct stack *stack = catalog_stack(finder->catalog, stack_id);
    uint64_t hash = mix_text(stack->vendor_frames, owner_name(finder->catalog, owner));
    uint32_t id;

    for (uint32_t i = 0; i < stack->count; i++)
        hash = hash_mix(hash, frame_hash(finder, stack->frames[i]));
    id = table_get(&finder->known, hash, stack->count);
    if (!id && (id = add_site(finder, stack_id, owner)))
        table_put(&finder->known, hash, stack->count, id);
    return site_with_id(id);
}

void site_finder_free(struct site_finder *finder)
{
    free(finder->frame_hashes);
    table_free(&finder->known);
}

const struct site *site_of_owner(const char *owner)
{
    const char *name = text_keep(owner);
    struct site site = {.owner = name, .what = name, .place = text_keep(""), .name = name};

    return site_with_id(intern_add(&sites, &site, sizeof site, SIZE_MAX));
}

void site_write(struct printer *printer, const struct site *site)
{
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, site->what, WHAT_WIDTH);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "%s", *site->place ? "  " : "");
    printer_name(printer, site->place, printer_room(printer));
    printer_format(printer, "\n");
}
