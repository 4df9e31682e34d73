#include "tracker/render/roles.h"

#include <string.h>

#include "tracker/base/units.h"

static enum role largest_of(const struct role_sums *sums)
{
    enum role largest = ROLE_UNKNOWN;

    for (enum role role = 0; role < ROLES; role++)
        largest = sums->bytes[role] > sums->bytes[largest] ? role : largest;
    return largest;
}

void roles_write_split(struct printer *printer, const struct report_device *device, unsigned moment)
{
    struct role_sums sums = roles_at(device, moment);
    enum role first = largest_of(&sums);
    uint64_t whole = 0;
    int width;

    for (enum role role = 0; role < ROLES; role++)
        whole += sums.bytes[role];
    if (sums.bytes[ROLE_UNKNOWN] == whole)
        return;
    width = (int)strlen(
        role_in_words(sums.bytes[ROLE_UNKNOWN] > whole / 200 ? ROLE_UNKNOWN : ROLE_TEMPORARIES));
    /* What is under half a percent would only show as 0%. */
    for (enum role role = first; sums.bytes[role] > whole / 200; role = largest_of(&sums)) {
        printer_format(printer, "  %12s      %-*s %3u%%", format_size(sums.bytes[role]).text, width,
                       role_in_words(role), percentage(sums.bytes[role], whole));
        printer_format(printer, "%s\n", role == first ? "  (roles are inferred)" : "");
        sums.bytes[role] = 0;
    }
}
