#include "tools/export/html/sites.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/export/html/page_json.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"

#define NO_ROOM UINT32_MAX

static bool spend(size_t *room, size_t kept_back, size_t size)
{
    bool fits = size + kept_back <= *room;

    *room -= fits ? size : 0;
    return fits;
}

/* Entries with the same text and the same `copy` are one. */
static uint32_t find_or_add(struct html_quota *quota, struct html_list *list,
                            const struct buffer *text, uint32_t copy)
{
    struct html_sites *sites = quota->sites;
    size_t size = page_json_size(text, 0) + 1;
    uint64_t hash = hash_bytes(0, text->data, text->length);
    uint32_t number;

    pthread_mutex_lock(&sites->lock);
    number = table_get(&list->numbers, hash, copy);
    if (!number &&
        (spend(&quota->own_room, quota->kept_back, size) || spend(&sites->common_room, 0, size))) {
        buffer_add_text(&list->text, list->count ? "," : "");
        buffer_add_text(&list->text, buffer_text(text));
        die_unless(table_put(&list->numbers, hash, copy, number = ++list->count));
    }
    pthread_mutex_unlock(&sites->lock);
    return number ? number - 1 : NO_ROOM;
}

static void add_string(struct buffer *text, const char *before, const char *string)
{
    buffer_add_text(text, before);
    escape_json(text, string);
}

static uint32_t add_frame(struct html_quota *quota, const struct catalog *catalog, uint32_t id,
                          bool is_plumbing, struct buffer *text)
{
    struct frame frame = catalog_frame(catalog, id);
    bool is_gap = !frame.binary && !frame.function && !frame.offset;

    buffer_truncate(text, 0);
    add_string(text, "[", is_gap ? "..." : catalog_name(catalog, frame.function));
    add_string(text, ",", catalog_name(catalog, frame.file));
    if (frame.line)
        buffer_format(text, ",%" PRIu32, frame.line);
    else
        buffer_add_text(text, ",null");
    add_string(text, ",", catalog_name(catalog, catalog_binary(catalog, frame.binary).path));
    buffer_add_text(text, is_plumbing ? ",true]" : ",false]");
    return find_or_add(quota, &quota->sites->frames, text, 0);
}

static void start_site(struct buffer *text, const char *what, const char *place, const char *owner,
                       const char *role)
{
    add_string(text, "{\"what\":", what);
    add_string(text, ",\"place\":", place);
    add_string(text, ",\"owner\":", owner);
    if (role)
        add_string(text, ",\"role\":", role);
    buffer_add_text(text, ",\"frames\":[");
}

static bool add_frames(struct html_quota *quota, const struct catalog *catalog, uint32_t id,
                       struct buffer *text)
{
    const struct stack *stack = catalog_stack(catalog, id);
    bool *is_plumbing = or_die(calloc(stack->count + 1, sizeof *is_plumbing));
    struct buffer scratch = {0};
    uint32_t frame = 0;

    label_find_plumbing(catalog, id, is_plumbing);
    for (uint32_t i = 0; i < stack->count && frame != NO_ROOM; i++) {
        frame = add_frame(quota, catalog, stack->frames[i], is_plumbing[i], &scratch);
        buffer_format(text, "%s%" PRIu32, i ? "," : "", frame);
    }
    buffer_add_text(text, "]}");
    buffer_free(&scratch);
    free(is_plumbing);
    return frame != NO_ROOM;
}

uint32_t html_sites_add(struct html_quota *quota, const struct catalog *catalog, uint32_t stack,
                        uint32_t owner, const char *role, struct table *taken)
{
    struct buffer text = {0};
    struct label label;
    uint32_t site = NO_ROOM, copies;

    label_of(&label, catalog, stack, owner);
    start_site(&text, label.what, label.place, owner_name(catalog, owner), role);
    if (add_frames(quota, catalog, stack, &text))
        site = find_or_add(quota, &quota->sites->sites, &text, 0);
    if (site != NO_ROOM) {
        copies = table_get(taken, site, 0);
        die_unless(table_put(taken, site, 0, copies + 1));
        site = copies ? find_or_add(quota, &quota->sites->sites, &text, copies) : site;
    }
    buffer_free(&text);
    return site == NO_ROOM ? SITE_OTHERS : site;
}

void html_sites_start(struct html_sites *sites, size_t room, size_t processes)
{
    static const char *const names[] = {
        [SITE_OTHERS] = "other lines", [SITE_NOT_KEPT] = "lines that the summary does not keep"};

    *sites = (struct html_sites){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .common_room = room / 2,
                                 .room_for_each = room / 2 / processes};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer text = {0};

        start_site(&text, names[i], "", "", NULL);
        buffer_add_text(&text, "]}");
        find_or_add(&(struct html_quota){.sites = sites}, &sites->sites, &text, 0);
        buffer_free(&text);
    }
}

void html_sites_free(struct html_sites *sites)
{
    buffer_free(&sites->frames.text);
    buffer_free(&sites->sites.text);
    table_free(&sites->frames.numbers);
    table_free(&sites->sites.numbers);
}
