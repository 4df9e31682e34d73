/* Says why a call ran out of memory. */
#include <string.h>

#include "tracker/analysis/findings/oom/words.h"
#include "tracker/analysis/framework.h"
#include "tracker/analysis/holder_words.h"
#include "tracker/analysis/labels.h"
#include "tracker/base/table.h"
#include "tracker/base/units.h"

#define SIZE(fact) format_size(finding->facts[fact]).text

static const char *const role_words[ROLES] = {
    [ROLE_WEIGHTS] = "weights",           [ROLE_GRADIENTS] = "gradients",
    [ROLE_OPTIMIZER] = "optimizer state", [ROLE_ACTIVATIONS] = "activations",
    [ROLE_TEMPORARIES] = "temporaries",   [ROLE_KV_CACHE] = "KV cache",
};

/* The cause's bytes may be those of several holders. */
static bool is_most_of_it(const struct finding *finding)
{
    return finding->facts[OOM_REASON] >= finding->facts[OOM_BLAMED] / 10 * 9;
}

static void write_holders_part(struct buffer *out, const struct report *report,
                               const struct finding *finding)
{
    if (finding->holder.path && !is_most_of_it(finding)) {
        buffer_format(out, " Of that, %s is held by ", SIZE(OOM_REASON));
        holder_write_name(out, report, &finding->holder);
        buffer_add_text(out, ".");
    }
    holder_write_sharer(out, report, &finding->holder);
}

static void write_growth(struct buffer *out, const struct report *report,
                         const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    const char *block = facts[OOM_TRAITS] & OOM_OF_TENSORS ? "tensor" : "block";
    const char *round =
        facts[OOM_TRAITS] & OOM_STEPWISE ? report_step_word(report, false) : "round";
    bool is_one_block = facts[OOM_TRAITS] & OOM_OF_ONE_BLOCK;
    bool has_holder = is_most_of_it(finding) && holder_write_name(out, report, &finding->holder);

    if (!has_holder)
        finding_write_site(out, report, finding->allocated_by, 0);
    buffer_format(out, " %s %s more every %s%s%s in ", has_holder ? "gains" : "keeps",
                  format_size(facts[OOM_BLAMED] / (facts[OOM_ROUNDS] ? facts[OOM_ROUNDS] : 1)).text,
                  round, has_holder ? ". It holds " : ": ", SIZE(OOM_BLAMED));
    if (has_holder)
        holder_write_tensors(out, report, &finding->holder,
                             is_one_block ? larger_of(facts[OOM_BLOCKS], 1) : facts[OOM_BLOCKS]);
    else if (is_one_block && facts[OOM_BLOCKS] <= 1)
        buffer_format(out, "one %s", block);
    else
        buffer_format(out, "%s %ss", format_count(facts[OOM_BLOCKS]).text, block);
    if (is_one_block)
        buffer_format(out, ", which %s into %s each time", has_holder ? "is copied" : "it copies",
                      facts[OOM_BLOCKS] > 1 ? "larger ones" : "a larger one");
    if (has_holder)
        finding_write_known_site(out, report, is_one_block ? " by " : ", made by ",
                                 finding->allocated_by);
    buffer_add_text(out, ".");
    write_holders_part(out, report, finding);
}

static void write_unused_graph(struct buffer *out, const struct report *report,
                               const struct finding *finding)
{
    finding_write_site(out, report, finding->allocated_by, 0);
    buffer_format(out, " saved %s in %s tensors for a backward pass", SIZE(OOM_BLAMED),
                  format_count(finding->facts[OOM_BLOCKS]).text);
    if (!(finding->facts[OOM_TRAITS] & OOM_MAY_YET_TRAIN))
        buffer_add_text(out, " that never came.");
    else if (finding->facts[OOM_ROUNDS] > 1)
        buffer_format(out, ", and none has followed %s calls.",
                      format_count(finding->facts[OOM_ROUNDS]).text);
    else
        buffer_add_text(out, ", and none has followed.");
    if (finding->holder.path && is_most_of_it(finding)) {
        buffer_add_text(out, " Their graphs are held by ");
        holder_write_name(out, report, &finding->holder);
        buffer_add_text(out, ".");
    }
    write_holders_part(out, report, finding);
}

/* "checkpoint holds 1.5 GiB in 24 tensors of float32[16], made by load (train.py:3)" */
static void write_holding(struct buffer *out, const struct report *report,
                          const struct finding *finding)
{
    holder_write_name(out, report, &finding->holder);
    buffer_format(out, " holds %s in ", SIZE(OOM_REASON));
    holder_write_tensors(out, report, &finding->holder, finding->facts[OOM_BLOCKS]);
    finding_write_known_site(out, report, ", made by ", finding->allocated_by);
    buffer_add_text(out, ".");
    holder_write_sharer(out, report, &finding->holder);
}

static void write_held(struct buffer *out, const struct report *report,
                       const struct finding *finding)
{
    enum via via = finding->holder.via;

    write_holding(out, report, finding);
    buffer_add_text(out,
                    via == VIA_EXCEPTION ? " An exception keeps every frame that it has left."
                    : via == VIA_CYCLE   ? " Python's cycle collector had yet to free them."
                    : holder_is_cell_output(report->catalog, &finding->holder)
                        ? " A notebook keeps whatever its cells have shown."
                        : " They were loaded from a file, and no model or optimizer has them.");
    if (finding->facts[OOM_BLAMED] > finding->facts[OOM_REASON])
        buffer_format(out, " With others like it, that makes %s.", SIZE(OOM_BLAMED));
}

static void write_cache(struct buffer *out, const struct report *report,
                        const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    (void)report;
    buffer_format(out, "%s sat cached, but ", SIZE(OOM_BLAMED));
    if (facts[OOM_REMEDY] == REMEDY_EMPTY_CACHE) {
        buffer_add_text(out, "this call does not go through the allocator that keeps it.");
        return;
    }
    if (facts[OOM_REMEDY] == REMEDY_UNSTRAND)
        buffer_add_text(out, "out of the request's reach.");
    else if (facts[OOM_REMEDY] == REMEDY_SHARE_POOL || facts[OOM_REMEDY] == REMEDY_LARGEST_FIRST)
        buffer_add_text(out, "in the private segments of graphs captured earlier.");
    else
        buffer_format(out, "in pieces of at most %s.", SIZE(OOM_LARGEST_PIECE));
    buffer_format(out, " The %s needs about %s%s",
                  facts[OOM_TRAITS] & OOM_IS_PROJECTED ? "whole step" : "job", SIZE(OOM_NEED),
                  facts[OOM_TRAITS] & OOM_IS_MIDWAY ? " so far" : "");
    if (facts[OOM_ROOM])
        buffer_format(out, ", and there is room for %s", SIZE(OOM_ROOM));
    buffer_add_text(out, ".");
}

static void write_neighbour(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    (void)report;
    buffer_format(out, "Other processes held about %s of the device, and left this one %s.",
                  SIZE(OOM_BLAMED), SIZE(OOM_ROOM));
}

static void write_limit(struct buffer *out, const struct report *report,
                        const struct finding *finding)
{
    const struct framework_advice advice =
        framework_advice_for(catalog_name(report->catalog, finding->owner));

    if (finding->facts[OOM_LIMIT])
        buffer_format(out, "MEMTRACK_LIMIT allows %s", SIZE(OOM_LIMIT));
    else
        buffer_format(out, "%s, and the driver was never asked", advice.own_limit);
    buffer_format(out, ". The job needs %s %s",
                  finding->facts[OOM_TRAITS] & OOM_IS_PROJECTED ? "about" : "at least",
                  SIZE(OOM_NEED));
    if (finding->facts[OOM_BLAMED])
        buffer_format(out, ", and the device has room for %s", SIZE(OOM_BLAMED));
    buffer_add_text(out, ".");
}

/* By the labels that the job itself knew, so that a trace says the same. */
static struct report_account largest_line(const struct report *report,
                                          const struct report_device *view)
{
    VECTOR(struct report_account) lines = {0};
    struct report_account largest = {0};
    struct table numbers = {0};

    vector_each (account, &view->accounts) {
        struct report_account *line;
        struct label label;
        uint64_t hash;

        if (!account->at[NOW].bytes[ALLOCATED])
            continue;
        label_as_recorded(&label, report->catalog, account->key.stack, account->owner);
        hash = hash_bytes(hash_bytes(0, label.what, strlen(label.what)), label.place,
                          strlen(label.place));
        if (table_get(&numbers, hash, 0)) {
            line = &lines.items[table_get(&numbers, hash, 0) - 1];
            line->at[NOW].bytes[ALLOCATED] += account->at[NOW].bytes[ALLOCATED];
        } else if (vector_push(&lines, *account) &&
                   table_put(&numbers, hash, 0, (uint32_t)lines.count)) {
            line = &lines.items[lines.count - 1];
        } else {
            break;
        }
        if (line->at[NOW].bytes[ALLOCATED] > largest.at[NOW].bytes[ALLOCATED])
            largest = *line;
    }
    vector_free(&lines);
    table_free(&numbers);
    return largest;
}

static void write_remains(struct buffer *out, const struct report *report,
                          const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    buffer_format(out, " %s from %s is still held%s", SIZE(OOM_BLAMED),
                  facts[OOM_TRAITS] & OOM_OF_FAILURE ? "the attempt that failed earlier"
                                                     : "before this step",
                  finding->holder.path ? ": " : ", ");
    if (finding->holder.path) {
        write_holding(out, report, finding);
        return;
    }
    buffer_add_text(out, facts[OOM_REASON] < facts[OOM_BLAMED] ? "the largest part made by "
                                                               : "made by ");
    finding_write_site(out, report, finding->allocated_by, 0);
    buffer_add_text(out, ".");
}

static void write_largest_part(struct buffer *out, const struct report *report,
                               const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    const struct report_device *view = oom_view(report, finding);
    const char *role = facts[OOM_ROLE] < ROLES ? role_words[facts[OOM_ROLE]] : NULL;
    struct report_account line = {0};

    if (role)
        buffer_format(out, " The largest part is %s of %s.", SIZE(OOM_BLAMED), role);
    else if (view && !finding->holder.path)
        line = largest_line(report, view);
    if (finding->holder.path) {
        buffer_add_text(out, " ");
        write_holding(out, report, finding);
    }
    if (line.at[NOW].bytes[ALLOCATED]) {
        buffer_format(out, " The largest part held is %s from ",
                      format_size(line.at[NOW].bytes[ALLOCATED]).text);
        finding_write_site(out, report, line.key.stack, line.owner);
        buffer_add_text(out, ".");
    }
    if (facts[OOM_TO_COME] && facts[OOM_REMEDY] == REMEDY_LIGHTER_OPTIMIZER)
        buffer_format(out, " The optimizer has %s still to make.", SIZE(OOM_TO_COME));
    else if (facts[OOM_TO_COME] && facts[OOM_REMEDY] != REMEDY_FUSED_OPTIMIZER)
        buffer_format(out, " Up to %s of gradients are still to come.", SIZE(OOM_TO_COME));
}

static void write_size(struct buffer *out, const struct report *report,
                       const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    if (facts[OOM_TRAITS] & OOM_IS_PROJECTED &&
        facts[OOM_NEED] > facts[OOM_ROOM] + facts[OOM_SHORTFALL])
        buffer_format(out,
                      "The step needs about %s, going by earlier ones, and there is room for %s.",
                      SIZE(OOM_NEED), SIZE(OOM_ROOM));
    else if (facts[OOM_SHORTFALL])
        buffer_format(out, "The job needs at least %s more than the %s that there is room for.",
                      SIZE(OOM_SHORTFALL), SIZE(OOM_ROOM));
    else
        buffer_add_text(out, "The job has used up the room that it has.");
    (facts[OOM_REMEDY] == REMEDY_LET_GO ? write_remains : write_largest_part)(out, report, finding);
    if (facts[OOM_TRAITS] & OOM_IS_MIDWAY && facts[OOM_NEED] <= facts[OOM_ROOM] &&
        facts[OOM_REQUEST] && facts[OOM_CACHED] >= facts[OOM_REQUEST])
        buffer_format(out, " %s sat cached, but more requests were to follow.", SIZE(OOM_CACHED));
}

static void write_doubt(struct buffer *out, const struct finding *finding)
{
    if (oom_cause_of(finding) != OOM_BY_SIZE)
        buffer_add_text(out, " The whole pass may not fit even with the device to itself.");
    else if (finding->facts[OOM_OTHERS])
        buffer_format(
            out, " The whole pass is unlikely to fit even with the %s that other processes hold.",
            SIZE(OOM_OTHERS));
    else
        buffer_add_text(out, " It met a limit, but the whole pass is unlikely to fit without one.");
}

void oom_write_cause(struct buffer *out, const struct report *report, const struct finding *finding)
{
    static void (*const writers[OOM_CAUSES])(struct buffer *, const struct report *,
                                             const struct finding *) = {
        [OOM_BY_GROWTH] = write_growth, [OOM_BY_UNUSED_GRAPH] = write_unused_graph,
        [OOM_BY_CACHE] = write_cache,   [OOM_BY_NEIGHBOUR] = write_neighbour,
        [OOM_BY_LIMIT] = write_limit,   [OOM_BY_SIZE] = write_size,
        [OOM_BY_HELD] = write_held,
    };

    if (oom_cause_of(finding))
        writers[oom_cause_of(finding)](out, report, finding);
    if (finding->facts[OOM_TRAITS] & OOM_MAY_NOT_FIT_ALONE)
        write_doubt(out, finding);
}

const char *oom_cause_in_brief(const struct finding *finding)
{
    static const char *const phrases[OOM_CAUSES] = {
        [OOM_BY_GROWTH] = "memory that keeps piling up",
        [OOM_BY_UNUSED_GRAPH] = "graphs that no backward pass has used",
        [OOM_BY_CACHE] = "cached memory that it could not use",
        [OOM_BY_NEIGHBOUR] = "other processes on the device",
        [OOM_BY_LIMIT] = "a limit that was set on it",
        [OOM_BY_SIZE] = "it needs more than there is room for",
        [OOM_BY_HELD] = "memory that it had finished with",
    };

    return phrases[oom_cause_of(finding)];
}
