#include "tracker/render/json_values.h"

#include "tracker/ledger/books/totals.h"

void json_write_bytes(struct json *json, const char *key, uint64_t bytes)
{
    json_number_or_null(json, key, bytes, bytes != UNKNOWN);
}

void json_write_stack(struct json *json, const char *key, const struct catalog *catalog,
                      uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);

    json_open(json, key, '[', JSON_LINES);
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        bool is_gap = !frame.binary && !frame.function && !frame.offset;

        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "function", is_gap ? "..." : catalog_name(catalog, frame.function));
        json_string(json, "file", catalog_name(catalog, frame.file));
        json_number_or_null(json, "line", frame.line, frame.line);
        json_string(json, "module",
                    catalog_name(catalog, catalog_binary(catalog, frame.binary).path));
        if (frame.binary)
            json_address(json, "offset", frame.offset);
        json_close(json, '}');
    }
    json_close(json, ']');
}
