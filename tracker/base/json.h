/* Writes JSON. A `key` is NULL inside an array and at the top. */
#ifndef TRACKER_BASE_JSON_H
#define TRACKER_BASE_JSON_H

#include <stdint.h>

#include "tracker/base/buffer.h"

struct json {
    struct buffer *out;
    unsigned depth;
    unsigned one_line_from; /* the depth of the outermost open one-line container, or 0 */
    bool has_sibling;
    /* If set, it is called to empty `out` whenever much has gathered. */
    void (*drain)(struct buffer *out, void *sink);
    void *sink;
};

enum json_layout {
    JSON_LINES,
    JSON_ONE_LINE
};

/* `bracket` is the opening or the closing one of an object or an array. */
void json_open(struct json *json, const char *key, char bracket, enum json_layout layout);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, uint64_t number);
void json_number_or_null(struct json *json, const char *key, uint64_t number, bool known);
void json_seconds(struct json *json, const char *key, uint64_t nanoseconds);
void json_address(struct json *json, const char *key, uint64_t address);
void json_bool(struct json *json, const char *key, bool value);

#endif
