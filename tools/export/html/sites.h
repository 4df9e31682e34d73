/* The page's frames and sites. Ranks run the same code, so each is kept once, by how it reads. */
#ifndef TOOLS_EXPORT_HTML_SITES_H
#define TOOLS_EXPORT_HTML_SITES_H

#include <pthread.h>

#include "tracker/base/buffer.h"
#include "tracker/base/table.h"
#include "tracker/events/catalog.h"

struct html_list {
    struct buffer text; /* JSON values, with commas between */
    struct table numbers;
    uint32_t count;
};

struct html_sites {
    pthread_mutex_t lock;
    struct html_list frames, sites;
    size_t common_room, room_for_each;
};

/* A process spends its own room first, so that no other can crowd out its largest sites. */
struct html_quota {
    struct html_sites *sites;
    size_t own_room;
    size_t kept_back; /* of that, for later moments */
};

enum {
    SITE_OTHERS,
    SITE_NOT_KEPT
};

void html_sites_start(struct html_sites *sites, size_t room, size_t processes);
/* SITE_OTHERS if there is no room. Stacks can read the same, so `taken` keeps a caller's apart.
 * `role` may be NULL. Any thread. */
uint32_t html_sites_add(struct html_quota *quota, const struct catalog *catalog, uint32_t stack,
                        uint32_t owner, const char *role, struct table *taken);
void html_sites_free(struct html_sites *sites);

#endif
