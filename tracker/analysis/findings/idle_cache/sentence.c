/* Says why the cache was so large, and what would shrink it. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/idle_cache/idle_cache.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

static const struct {
    const char *reason, *action;
} names[CURES] = {
    [CURE_EXPAND] = {"sizes", "expandable_segments"},
    [CURE_RELEASE] = {"stream", "empty_cache"},
    [CURE_ONE_STREAM] = {"stream", "one_stream"},
    [CURE_ONE_STREAM_AND_EXPAND] = {"stream", "one_stream_expandable"},
    [CURE_SHARE_POOL] = {"graph_pool", "share_graph_pool"},
    [CURE_REORDER] = {"graph_pool", "capture_largest_first"},
};

static enum cure cure_of(const struct finding *finding)
{
    return finding->facts[IDLE_CURE] < CURES ? (enum cure)finding->facts[IDLE_CURE] : CURE_UNKNOWN;
}

static void write_reason(struct buffer *out, const struct finding *finding)
{
    struct figure graphs = format_count(finding->facts[IDLE_GRAPHS]);

    switch (cure_of(finding)) {
    case CURE_EXPAND:
        buffer_add_text(out, "Requests kept outgrowing the cached segments");
        break;
    case CURE_RELEASE:
        buffer_add_text(out, "A stream that had finished kept segments that no other can use");
        break;
    case CURE_ONE_STREAM:
    case CURE_ONE_STREAM_AND_EXPAND:
        buffer_add_text(out, "Each stream kept segments that no other can use");
        break;
    case CURE_SHARE_POOL:
        buffer_format(out, "%s graphs each kept segments in a private pool", graphs.text);
        break;
    case CURE_REORDER:
        buffer_format(out, "%s graphs share a pool, but outgrew each other's segments",
                      graphs.text);
        break;
    default:
        buffer_add_text(out, "The cache kept segments that it did not use again");
    }
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    uint64_t reserved = finding->facts[IDLE_RESERVED];

    buffer_format(out, "%s was reserved on ", format_size(reserved).text);
    finding_write_device(out, report, finding);
    buffer_format(out, " for at most %s in use. ", format_size(reserved - finding->bytes).text);
    write_reason(out, finding);
    finding_write_known_site(out, report, ", such as those made by ", finding->stack);
    buffer_add_text(out, ".");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    const struct framework_advice words =
        framework_advice_for(catalog_name(report->catalog, finding->owner));
    const char *remedy = (const char *[CURES]){
        [CURE_EXPAND] = words.idle_cache.expand,
        [CURE_RELEASE] = words.idle_cache.release,
        [CURE_ONE_STREAM] = words.idle_cache.one_stream,
        [CURE_ONE_STREAM_AND_EXPAND] = words.idle_cache.one_stream_and_expand,
        [CURE_SHARE_POOL] = words.idle_cache.share_pool,
        [CURE_REORDER] = words.idle_cache.reorder,
    }[cure_of(finding)];
    bool is_sure = !finding->facts[IDLE_MAY_SAVE_LESS];

    if (!remedy)
        return (struct advice){0};
    buffer_format(out, "%s: that saves %s %s.", remedy, is_sure ? "about" : "up to",
                  format_size(finding->facts[IDLE_SAVES]).text);
    return (struct advice){names[cure_of(finding)].action,
                           is_sure ? finding->facts[IDLE_SAVES] : UNKNOWN};
}

static void write_json(struct json *json, const struct report *report,
                       const struct finding *finding)
{
    (void)report;
    json_string(json, "reason", names[cure_of(finding)].reason);
}

const struct finding_descriptor idle_cache_descriptor = {
    .severity = SEVERITY_WARNING,
    .explain = explain,
    .advise = advise,
    .write_json = write_json,
};
