/* A file's name is kept in the catalog, as the naming of a frame that has only that file. */
#include "shim/stacks/python/file_names.h"

#include "shim/core/session.h"

static _Atomic bool has_names;

static void rename_frame(uint32_t id, uint32_t file)
{
    struct frame frame = catalog_frame(&session.catalog, id);

    if (frame.file != file)
        catalog_name_frame(&session.catalog, (struct naming){id, frame.function, file, frame.line});
}

void file_names_set(const char *path, const char *name)
{
    struct catalog *catalog = &session.catalog;
    uint32_t known = catalog_count(catalog, CATALOG_NAMES), file = catalog_add_name(catalog, path);
    uint32_t key = catalog_add_frame(catalog, (struct frame){.file = file});
    uint32_t given = catalog_add_name(catalog, name);

    if (!file || !key || !given)
        return;
    rename_frame(key, given);
    has_names = true;
    for (uint32_t id = 1; file <= known && id <= catalog_count(catalog, CATALOG_FRAMES); id++) {
        if (catalog_frame_as_added(catalog, id).file == file)
            rename_frame(id, given);
    }
}

uint32_t file_names_add_frame(struct frame frame)
{
    struct catalog *catalog = &session.catalog;
    uint32_t id = catalog_add_frame(catalog, frame), key;

    if (has_names && id && frame.file &&
        (key = catalog_add_frame(catalog, (struct frame){.file = frame.file})))
        rename_frame(id, catalog_frame(catalog, key).file);
    return id;
}
