/* Adds up what was live on a device at one moment: by owner, by role and by site. */
#ifndef TOOLS_EXPORT_HTML_TALLY_H
#define TOOLS_EXPORT_HTML_TALLY_H

#include "tools/export/html/moment_list.h"
#include "tracker/analysis/breakdown.h"

enum part {
    PART_TENSORS,
    PART_BLOCKS,
    PART_CACHED,
    PARTS
};
enum {
    OWNERS = MOST_OWNERS + 1, /* the last is for all others */
    NO_ROLE = ROLES
};
#define UNNUMBERED UINT32_MAX

struct levels {
    uint64_t bands[OWNERS][PARTS];
    uint64_t roles[ROLES]; /* they share out the bands of tensors, or are all 0 */
};

struct amount {
    uint64_t bytes, blocks;
};

/* A stack's tensors of each role are a site of their own. */
struct site {
    uint32_t stack, owner;
    uint32_t number; /* on the page */
    uint32_t with_role[ROLES];
    uint8_t role;
    struct amount live, shown;
};

/* Where one of the report's accounts goes. */
struct route {
    uint32_t site, owner;
    enum account_class class;
};

struct tally {
    const struct report_device *device;
    const struct report_device *at_failure; /* or NULL */
    const struct tensor_roles *roles;
    bool is_summary, has_roles;
    uint32_t owners[MOST_OWNERS], owner_count;
    VECTOR(struct route) routes;
    struct table site_of_stack;
    VECTOR(uint32_t) site_of_account; /* by the ledger's id; 0 for another device's */
    VECTOR(struct site) sites;        /* they start with SITE_OTHERS and SITE_NOT_KEPT */
};

void tally_start(struct tally *tally, const struct report_device *device,
                 const struct report_device *at_failure, const struct tensor_roles *roles,
                 bool is_summary);
/* Also sets each site's `live`, and may add sites. The ledger is read only at a moment FROM_LEDGER
 * or AT_FAILURE. */
struct levels tally_take(struct tally *tally, const struct chosen_moment *chosen,
                         const struct ledger *ledger);
void tally_free(struct tally *tally);

#endif
