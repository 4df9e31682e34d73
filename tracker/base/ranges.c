#include "tracker/base/ranges.h"

#include "tracker/base/table.h"

enum {
    LOWER,
    HIGHER
};

static uint64_t priority(const struct range_node *node)
{
    return hash_mix(hash_mix(node->address, node->space), 0);
}

/* On which side of the node a key belongs; its own counts as higher. */
static int side_of(const struct range_node *node, uint16_t space, uint64_t address)
{
    return space != node->space ? space > node->space : address >= node->address;
}

/* The link that leads to the key's node, or the empty one where the search ends. */
static uint32_t *find(struct ranges *ranges, uint16_t space, uint64_t address)
{
    uint32_t *link = &ranges->root;

    while (*link) {
        struct range_node *node = &ranges->nodes.items[*link];

        if (node->space == space && node->address == address)
            break;
        link = &node->children[side_of(node, space, address)];
    }
    return link;
}

static void insert(struct ranges *ranges, uint32_t id)
{
    struct range_node *nodes = ranges->nodes.items, *added = &nodes[id];
    uint32_t *link = &ranges->root, rest;
    uint32_t *ends[2] = {&added->children[LOWER], &added->children[HIGHER]};

    while (*link && priority(&nodes[*link]) > priority(added))
        link = &nodes[*link].children[side_of(&nodes[*link], added->space, added->address)];
    /* The new node takes this place, and the subtree is split between its children. */
    for (rest = *link, *link = id; rest;) {
        int side = side_of(added, nodes[rest].space, nodes[rest].address);

        *ends[side] = rest;
        ends[side] = &nodes[rest].children[!side];
        rest = *ends[side];
    }
    *ends[LOWER] = *ends[HIGHER] = 0;
}

bool ranges_put(struct ranges *ranges, uint16_t space, uint64_t address, uint32_t value)
{
    uint32_t id = *find(ranges, space, address);

    if (id) {
        ranges->nodes.items[id].value = value;
        return true;
    }
    if ((id = ranges->free_node)) {
        ranges->free_node = ranges->nodes.items[id].children[LOWER];
    } else {
        id = ranges->nodes.count ? (uint32_t)ranges->nodes.count : 1;
        if (!vector_reserve(&ranges->nodes, (size_t)id + 1))
            return false;
        ranges->nodes.count = id + 1;
    }
    ranges->nodes.items[id] = (struct range_node){address, {0, 0}, value, space};
    insert(ranges, id);
    return true;
}

void ranges_remove(struct ranges *ranges, uint16_t space, uint64_t address, uint32_t value)
{
    struct range_node *nodes = ranges->nodes.items;
    uint32_t *link = find(ranges, space, address), id = *link, rest[2];

    if (!id || nodes[id].value != value)
        return;
    rest[LOWER] = nodes[id].children[LOWER];
    rest[HIGHER] = nodes[id].children[HIGHER];
    while (rest[LOWER] && rest[HIGHER]) {
        int side = priority(&nodes[rest[HIGHER]]) > priority(&nodes[rest[LOWER]]);

        *link = rest[side];
        link = &nodes[*link].children[!side];
        rest[side] = *link;
    }
    *link = rest[LOWER] | rest[HIGHER];
    nodes[id].children[LOWER] = ranges->free_node;
    ranges->free_node = id;
}

uint32_t ranges_at_or_below(const struct ranges *ranges, uint16_t space, uint64_t address)
{
    uint32_t found = 0;

    for (uint32_t id = ranges->root; id;) {
        const struct range_node *node = &ranges->nodes.items[id];
        int side = side_of(node, space, address);

        if (side == HIGHER && node->space == space)
            found = node->value;
        id = node->children[side];
    }
    return found;
}
