#include "tests/unit/unit.h"
#include "tracker/base/escape.h"

static const struct {
    const char *text, *json, *unicode, *ascii;
} cases[] = {
    {"", "\"\"", "", ""},
    {"a\"b\\", "\"a\\\"b\\\\\"", "a\"b\\", "a\"b\\"},
    {"\n\x1b[m\x7f", "\"\\u000a\\u001b[m\\u007f\"", "\\x0a\\x1b[m\\x7f", "\\x0a\\x1b[m\\x7f"},
    {"\u00e9\U0001f600", "\"\u00e9\U0001f600\"", "\u00e9\U0001f600", "\\u00e9\\U0001f600"},
    {"\xc2\x9b\xe2\x80\xa8", "\"\\u009b\\u2028\"", "\\u009b\\u2028", "\\u009b\\u2028"},
    {"\xffz\xe2\x82", "\"\\\\xffz\\\\xe2\\\\x82\"", "\\xffz\\xe2\\x82", "\\xffz\\xe2\\x82"},
};

static void expect_and_empty(struct buffer *out, const char *text)
{
    ck_assert_str_eq(buffer_text(out), text);
    buffer_free(out);
}

START_TEST(keeps_any_bytes_text)
{
    struct buffer out = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        escape_json(&out, cases[i].text);
        expect_and_empty(&out, cases[i].json);
        escape_terminal(&out, cases[i].text, true);
        expect_and_empty(&out, cases[i].unicode);
        escape_terminal(&out, cases[i].text, false);
        expect_and_empty(&out, cases[i].ascii);
    }
}
END_TEST

START_TEST(decodes_only_valid_utf8)
{
    /* A stray tail, overlong forms, a surrogate, past the last character, cut short. */
    static const char *const invalid[] = {
        "\x80",         "\xc0\xaf",         "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf",
        "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x98"};
    uint32_t character;

    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        ck_assert_msg(!utf8_decode(invalid[i], &character), "case %zu", i);
    ck_assert_uint_eq(utf8_decode("\xf4\x8f\xbf\xbf", &character), 4);
    ck_assert_uint_eq(character, 0x10ffff);
}
END_TEST

SUITE("escape", keeps_any_bytes_text, decodes_only_valid_utf8)
