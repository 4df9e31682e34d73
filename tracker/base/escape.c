#include "tracker/base/escape.h"

size_t utf8_decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

    *character = *bytes;
    if (*bytes < 0x80)
        return 1;
    if (*bytes < 0xc0 || *bytes >= 0xf8)
        return 0;
    *character &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3f);
    }
    if (*character < smallest[length] || *character > 0x10ffff ||
        (*character >= 0xd800 && *character < 0xe000))
        return 0;
    return length;
}

/* Control characters, line separators, and the marks that reverse the direction of text. */
static bool steers(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static size_t plain_ascii_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\')
        length++;
    return length;
}

void escape_json(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_add_text(out, "null");
        return;
    }
    buffer_add_text(out, "\"");
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t character;

        if ((length = plain_ascii_length(text))) {
            buffer_add(out, text, length);
            continue;
        }
        length = utf8_decode(text, &character);
        if (!length)
            buffer_format(out, "\\\\x%02x", (unsigned char)*text);
        else if (character == '"' || character == '\\')
            buffer_format(out, "\\%c", *text);
        else if (steers(character))
            buffer_format(out, "\\u%04x", character);
        else
            buffer_add(out, text, length);
    }
    buffer_add_text(out, "\"");
}

void escape_terminal(struct buffer *out, const char *text, bool unicode)
{
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t character;

        length = utf8_decode(text, &character);
        if (!length || (length == 1 && steers(character)))
            buffer_format(out, "\\x%02x", (unsigned char)*text);
        else if (length > 1 && (!unicode || steers(character)))
            buffer_format(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        else
            buffer_add(out, text, length);
    }
}
