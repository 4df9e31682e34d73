#include "tracker/base/json.h"

#include <inttypes.h>

#include "tracker/base/escape.h"
#include "tracker/base/os.h"

enum {
    WORTH_A_DRAIN = 256 << 10
};

static void start_line(struct json *json)
{
    buffer_format(json->out, "\n%*s", 2 * json->depth, "");
}

static void start_value(struct json *json, const char *key)
{
    if (json->has_sibling)
        buffer_add_text(json->out, json->one_line_from ? ", " : ",");
    if (json->depth && !json->one_line_from)
        start_line(json);
    if (key) {
        escape_json(json->out, key);
        buffer_add_text(json->out, ": ");
    }
    json->has_sibling = true;
}

void json_open(struct json *json, const char *key, char bracket, enum json_layout layout)
{
    start_value(json, key);
    buffer_add(json->out, &bracket, 1);
    json->depth++;
    json->has_sibling = false;
    if (layout == JSON_ONE_LINE && !json->one_line_from)
        json->one_line_from = json->depth;
}

void json_close(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_sibling && !json->one_line_from)
        start_line(json);
    if (json->one_line_from > json->depth)
        json->one_line_from = 0;
    buffer_add(json->out, &bracket, 1);
    json->has_sibling = true;
    if (!json->depth)
        buffer_add_text(json->out, "\n");
    if (json->drain && json->out->length >= WORTH_A_DRAIN)
        json->drain(json->out, json->sink);
}

void json_string(struct json *json, const char *key, const char *text)
{
    start_value(json, key);
    escape_json(json->out, text);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    start_value(json, key);
    buffer_format(json->out, "%" PRIu64, number);
}

void json_number_or_null(struct json *json, const char *key, uint64_t number, bool known)
{
    if (known)
        json_number(json, key, number);
    else
        json_string(json, key, NULL);
}

void json_seconds(struct json *json, const char *key, uint64_t nanoseconds)
{
    start_value(json, key);
    buffer_format(json->out, "%" PRIu64 ".%06" PRIu64, nanoseconds / SECOND,
                  nanoseconds % SECOND / 1000);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    start_value(json, key);
    buffer_format(json->out, "\"0x%" PRIx64 "\"", address);
}

void json_bool(struct json *json, const char *key, bool value)
{
    start_value(json, key);
    buffer_add_text(json->out, value ? "true" : "false");
}
