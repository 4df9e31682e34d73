/* For the Python module alone, so it is not in the public header. */
#include "tracker/render/sections/holders.h"
#include "shim/core/export.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/holders/while_running.h"
#include "shim/output/report_writer.h"

static void write_json(void *out)
{
    struct report report;

    report_writer_take(&report);
    holders_write_all_json(&(struct json){.out = out}, &report);
    report_free(&report);
}

/* Searches, and hands over a list in JSON. With no search, `take` is not called. */
EXPORT void memtrack_holders(void (*take)(const char *json))
{
    struct buffer json = {0};

    if (session_owns_books() && holders_search_now())
        run_on_own_stack(write_json, &json);
    if (json.length && !json.failed)
        take(json.data);
    buffer_free(&json);
}
