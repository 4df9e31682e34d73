#include "tools/common/kept_text.h"

#include <string.h>

#include "tools/common/fail.h"
#include "tracker/base/intern.h"

const char *text_keep(const char *text)
{
    static struct intern texts;

    if (!text)
        return NULL;
    return or_die(
        (void *)intern_get(&texts, intern_add(&texts, text, strlen(text), SIZE_MAX), NULL));
}
