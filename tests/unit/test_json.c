#include "tests/unit/unit.h"
#include "tracker/base/json.h"

START_TEST(writes_every_kind_of_value)
{
    struct buffer out = {0};
    struct json json = {.out = &out};

    json_open(&json, NULL, '[', JSON_ONE_LINE);
    json_string(&json, NULL, "a\"");
    json_string(&json, NULL, NULL);
    json_number(&json, NULL, UINT64_MAX);
    json_number_or_null(&json, NULL, 0, true);
    json_number_or_null(&json, NULL, 7, false);
    json_seconds(&json, NULL, 12000345000);
    json_bool(&json, NULL, false);
    json_close(&json, ']');
    ck_assert_str_eq(buffer_text(&out),
                     "[\"a\\\"\", null, 18446744073709551615, 0, null, 12.000345, false]\n");
}
END_TEST

START_TEST(one_line_layout_covers_what_is_inside_and_no_more)
{
    struct buffer out = {0};
    struct json json = {.out = &out};

    json_open(&json, NULL, '{', JSON_LINES);
    json_open(&json, "flat", '{', JSON_ONE_LINE);
    json_open(&json, "inner", '[', JSON_LINES);
    json_number(&json, NULL, 1);
    json_close(&json, ']');
    json_bool(&json, "after", true);
    json_close(&json, '}');
    json_open(&json, "empty", '[', JSON_LINES);
    json_close(&json, ']');
    json_close(&json, '}');
    ck_assert_str_eq(buffer_text(&out), "{\n"
                                        "  \"flat\": {\"inner\": [1], \"after\": true},\n"
                                        "  \"empty\": []\n"
                                        "}\n");
}
END_TEST

SUITE("json", writes_every_kind_of_value, one_line_layout_covers_what_is_inside_and_no_more)
