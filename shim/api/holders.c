/* What holds the tensors now, in JSON for the Python module. */
#include "tracker/render/sections/holders.h"
#include "shim/api/answer.h"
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
EXPORT void memtrack_holders(receiver *take)
{
    struct buffer json = {0};

    if (session_owns_books() && holders_search_now())
        run_on_own_stack(write_json, &json);
    answer_with(take, &json);
}
