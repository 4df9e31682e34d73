/* Says what to change after a call ran out of memory. */
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/analysis/framework.h"
#include "tracker/analysis/holder_words.h"
#include "tracker/base/units.h"

#define SIZE(fact) format_size(finding->facts[fact]).text

static const char *const actions[REMEDIES] = {
    [REMEDY_KEEP_LESS] = "keep_less",
    [REMEDY_NO_GRAPH] = "no_grad",
    [REMEDY_EXPAND] = "expandable_segments",
    [REMEDY_LASTING_FIRST] = "lasting_tensors_first",
    [REMEDY_UNSTRAND] = "free_stranded",
    [REMEDY_EMPTY_CACHE] = "empty_cache",
    [REMEDY_OTHER_DEVICE] = "free_the_device",
    [REMEDY_RAISE_LIMIT] = "raise_limit",
    [REMEDY_LET_GO] = "let_go",
    [REMEDY_SMALLER_BATCH] = "smaller_batch",
    [REMEDY_LIGHTER_OPTIMIZER] = "lighter_optimizer",
    [REMEDY_FUSED_OPTIMIZER] = "fused_optimizer",
    [REMEDY_SMALLER_WEIGHTS] = "smaller_weights",
    [REMEDY_FEWER_GRADIENTS] = "fewer_gradients",
    [REMEDY_ASK_FOR_LESS] = "ask_for_less",
    [REMEDY_CHECKPOINT] = "checkpointing",
    [REMEDY_SHARE_POOL] = "share_graph_pool",
    [REMEDY_LARGEST_FIRST] = "capture_largest_first",
    [REMEDY_SMALLER_CACHE] = "smaller_kv_cache",
    [REMEDY_BREAK_CYCLE] = "break_cycle",
};

static void write_smaller_batch(struct buffer *out, const struct finding *finding)
{
    buffer_format(out, "Use a batch at most %u%% as large", (unsigned)finding->facts[OOM_BATCH]);
    if (finding->facts[OOM_TRAITS] & OOM_IS_GUESSED)
        buffer_add_text(out, " (a guess, since no pass like this one has ended)");
    buffer_add_text(out, ".");
}

static void write_ask_for_less(struct buffer *out, const struct framework_advice *words,
                               const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    uint64_t less = facts[OOM_SAVES] ? facts[OOM_SAVES] : facts[OOM_SHORTFALL];

    if (facts[OOM_REQUEST] > facts[OOM_ROOM] && facts[OOM_ROOM])
        buffer_format(out, "Ask for at least %s less: this request alone is more than the room.",
                      format_size(less).text);
    else if (facts[OOM_TRAITS] & OOM_IS_MIDWAY && facts[OOM_ROOM])
        buffer_format(out,
                      "Hold at least %s less at once: all of it, with what was still to come, must "
                      "fit in %s.",
                      format_size(less).text, SIZE(OOM_ROOM));
    else
        buffer_format(out, "Free at least %s first, or ask for that much less.",
                      format_size(less).text);
    if (words->ask_for_less)
        buffer_format(out, " %s", words->ask_for_less);
}

static void write_raise_limit(struct buffer *out, const struct framework_advice *words,
                              const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    buffer_format(out, "Raise %s", facts[OOM_LIMIT] ? "MEMTRACK_LIMIT" : words->own_limit_setting);
    if (facts[OOM_TO_COME])
        buffer_format(out, " to allow %s %s",
                      facts[OOM_TRAITS] & OOM_IS_GUESSED ? "about" : "at least", SIZE(OOM_TO_COME));
    /* A pool whose limit is known may have it by default. */
    buffer_add_text(out, facts[OOM_ROOM] && !facts[OOM_LIMIT] ? "." : ", or leave it out.");
}

static void write_no_graph(struct buffer *out, const struct framework_advice *words,
                           const struct finding *finding)
{
    if (finding->facts[OOM_REMEDY] != REMEDY_NO_GRAPH)
        buffer_format(out, "If the job does not train, run it under %s.", words->no_graph);
    else if (finding->facts[OOM_TRAITS] & OOM_MAY_YET_TRAIN)
        buffer_format(out,
                      "Run that code under %s or, if a backward pass is to follow, call it after "
                      "fewer calls.",
                      words->no_graph);
    else
        buffer_format(out, "Run that code under %s.", words->no_graph);
}

/* The exception that was in the way has made room for this one, which holds in its turn. */
void oom_write_notebook_line(struct buffer *out, const struct report *report,
                             const struct finding *finding)
{
    const char *path = catalog_name(report->catalog, finding->holder.path);

    if (holder_is_cell_output(report->catalog, &finding->holder))
        holder_write_line_for_outputs(out, report, &finding->holder,
                                      finding->facts[OOM_SAVES] <= finding->facts[OOM_REASON]);
    else if (finding->holder.via == VIA_CYCLE ||
             (path && contains_any(path, LIST_OF("sys.last_", ".InteractiveTB."))))
        buffer_add_text(out, "%memtrack free");
}

static void write_let_go(struct buffer *out, const struct report *report,
                         const struct finding *finding)
{
    uint64_t traits = finding->facts[OOM_TRAITS];
    const char *path = catalog_name(report->catalog, finding->holder.path);
    const char *other = catalog_name(report->catalog, finding->holder.shared_with);
    bool is_exception = finding->holder.via == VIA_EXCEPTION;

    if (holder_is_cell_output(report->catalog, &finding->holder)) {
        buffer_add_text(out, "Run ");
        oom_write_notebook_line(out, report, finding);
        buffer_add_text(out, ", and end such a cell with a semicolon.");
        return;
    }
    if (oom_cause_of(finding) != OOM_BY_HELD || !path)
        buffer_format(out, "If the job has finished with it, %s%s.",
                      traits & OOM_IS_MIDWAY ? "let it go" : "letting it go would be enough",
                      traits & OOM_OF_FAILURE && !path ? ": look for a kept exception" : "");
    else if (is_exception && *path == '<')
        buffer_add_text(out, "Leave the handler before trying again.");
    else
        buffer_format(out, "%s %s%s%s %s.", is_exception ? "Let go of" : "Delete", path,
                      other ? " and " : "", other ? other : "",
                      is_exception ? "before trying again, or keep only the message"
                                   : "after use, or load the file onto the host");
}

static void write_smaller_cache(struct buffer *out, const struct framework_advice *words,
                                const struct finding *finding)
{
    buffer_format(out, "Make the KV cache at least %s smaller: %s.", SIZE(OOM_SAVES),
                  words->smaller_cache ?: "fewer blocks, or a shorter context");
}

/* A remedy that has not said its own bytes ends with what it frees, or else with what it must. */
static void write_bytes(struct buffer *out, const struct finding *finding, enum oom_remedy remedy)
{
    if (remedy == REMEDY_ASK_FOR_LESS || remedy == REMEDY_SMALLER_CACHE ||
        remedy == REMEDY_RAISE_LIMIT)
        return;
    if (finding->facts[OOM_SAVES])
        buffer_format(out, " That frees %s%s.", remedy == REMEDY_LIGHTER_OPTIMIZER ? "up to " : "",
                      SIZE(OOM_SAVES));
    else if (finding->facts[OOM_SHORTFALL])
        buffer_format(out, " The job must take at least %s less.", SIZE(OOM_SHORTFALL));
}

static const char *fixed_words(const struct framework_advice *words, const struct finding *finding,
                               enum oom_remedy remedy)
{
    uint64_t reason = finding->facts[OOM_REASON];

    switch (remedy) {
    case REMEDY_KEEP_LESS:
        if (!(finding->facts[OOM_TRAITS] & OOM_OF_TENSORS))
            return "Free each block after its use, or use one again.";
        if (finding->facts[OOM_TRAITS] & OOM_OF_ONE_BLOCK)
            return "Collect the pieces on the host, and join them once.";
        return finding->holder.path
                   ? "Keep them on the host, or keep less."
                   : "Find what holds them, such as a list, and keep them on the host or not at "
                     "all.";
    case REMEDY_BREAK_CYCLE:
        return "Break the reference cycle, or call gc.collect() in each round.";
    case REMEDY_EXPAND:
        return words->fragmented;
    case REMEDY_LASTING_FIRST:
        return words->fragmented_though_expandable;
    case REMEDY_UNSTRAND:
        return words->stranded[reason < STRANDINGS ? reason : STRANDED_UNKNOWN];
    case REMEDY_EMPTY_CACHE:
        return words->empty_cache;
    case REMEDY_OTHER_DEVICE:
        return "Stop the other processes, or use another device.";
    case REMEDY_LIGHTER_OPTIMIZER:
        return words->lighter_optimizer;
    case REMEDY_FUSED_OPTIMIZER:
        return words->fused_optimizer;
    case REMEDY_SMALLER_WEIGHTS:
        return words->smaller_weights;
    case REMEDY_FEWER_GRADIENTS:
        return words->fewer_gradients;
    case REMEDY_CHECKPOINT:
        return words->checkpointing;
    default:
        return "";
    }
}

struct advice oom_write_remedy(struct buffer *out, const struct report *report,
                               const struct finding *finding, enum oom_remedy remedy)
{
    /* A cache that is in the way may be another framework's. */
    uint32_t owner = remedy == REMEDY_EMPTY_CACHE
                         ? catalog_stack(report->catalog, finding->allocated_by)->owner
                         : finding->owner;
    const struct framework_advice words =
        framework_advice_for(catalog_name(report->catalog, owner));
    uint64_t saves = remedy == finding->facts[OOM_REMEDY] ? finding->facts[OOM_SAVES] : 0;

    if (remedy == REMEDY_NONE || remedy >= REMEDIES)
        return (struct advice){0};
    if (remedy == REMEDY_SMALLER_BATCH)
        write_smaller_batch(out, finding);
    else if (remedy == REMEDY_ASK_FOR_LESS)
        write_ask_for_less(out, &words, finding);
    else if (remedy == REMEDY_RAISE_LIMIT)
        write_raise_limit(out, &words, finding);
    else if (remedy == REMEDY_NO_GRAPH)
        write_no_graph(out, &words, finding);
    else if (remedy == REMEDY_LET_GO)
        write_let_go(out, report, finding);
    else if (remedy == REMEDY_KEEP_LESS && holder_own_remedy(&finding->holder))
        buffer_format(out, "%s.", holder_own_remedy(&finding->holder));
    else if (remedy == REMEDY_KEEP_LESS && words.keep_less)
        buffer_format(out, "%s.", words.keep_less);
    else if (remedy == REMEDY_SMALLER_CACHE)
        write_smaller_cache(out, &words, finding);
    else if (remedy == REMEDY_SHARE_POOL || remedy == REMEDY_LARGEST_FIRST)
        buffer_format(out, "%s.",
                      remedy == REMEDY_SHARE_POOL ? words.idle_cache.share_pool
                                                  : words.idle_cache.reorder);
    else
        buffer_add_text(out, fixed_words(&words, finding, remedy));
    if (finding->kind == FINDING_OOM && remedy == finding->facts[OOM_REMEDY])
        write_bytes(out, finding, remedy);
    return (struct advice){actions[remedy], saves ? saves : UNKNOWN};
}

enum oom_remedy oom_other_remedy(const struct finding *finding, unsigned index)
{
    const uint64_t *facts = finding->facts;

    if (facts[OOM_BATCH] && facts[OOM_REMEDY] != REMEDY_SMALLER_BATCH && !index--)
        return REMEDY_SMALLER_BATCH;
    if (facts[OOM_TRAITS] & OOM_NEVER_TRAINED && !index--)
        return REMEDY_NO_GRAPH;
    return facts[OOM_TRAITS] & OOM_MAY_CHECKPOINT && !index ? REMEDY_CHECKPOINT : REMEDY_NONE;
}
