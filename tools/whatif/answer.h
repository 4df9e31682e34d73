/* One device's scenarios, as text and as JSON. */
#ifndef TOOLS_WHATIF_ANSWER_H
#define TOOLS_WHATIF_ANSWER_H

#include "tools/whatif/remedies.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

struct answer {
    const struct report *report;
    struct subject subject;
    struct remedies remedies;
    struct scenario asked;
    bool has_asked;
};

void answer_write_text(const struct answer *answer, struct printer *printer);
void answer_add_to_json(const struct answer *answer, struct json *json);

#endif
