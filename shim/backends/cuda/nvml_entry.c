/* The driver can take more for us unseen, as when a launch loads a kernel, but it seldom gives any
 * back unseen. So rising by too much rules no entry out, while falling behind does. */
#include "shim/backends/cuda/nvml_entry.h"

#include <errno.h>
#include <unistd.h>

#define MIB (INT64_C(1) << 20)
#define SLACK (2 * MIB) /* a page */
#define LEAST_MOVE (4 * MIB)
#define USUAL_LOAD (32 * MIB) /* at most, of the kernels between two samples */
#define LEAST_CONTEXT (UINT64_C(64) << 20)
#define LIKELY_OVERHEAD (UINT64_C(2) << 30)

enum {
    FITS_BEYOND_CHANCE = 3
};

/* What we did between two sightings. */
struct move {
    int64_t least, most; /* with and without the rounding, since a driver may round otherwise */
    int way;             /* 1 or -1 if our entry must have moved, else 0 */
    bool gave_back;      /* something of unknown size has ended */
};

static bool holds(const struct stake *stake)
{
    return stake->has_context || stake->bytes;
}

static bool has_figure(const struct entry *entry)
{
    return entry->bytes && entry->bytes != UNKNOWN;
}

static struct entry *find(const struct entries *entries, uint64_t pid)
{
    vector_each (entry, &entries->all) {
        if (entry->pid == pid)
            return entry;
    }
    return NULL;
}

/* Entries that share a pid cannot be told apart, and may each show the sum. */
static bool read_list(struct entries *entries, const struct nvml_list *list)
{
    if (!vector_reserve(&entries->all, entries->all.count + list->count))
        return false;
    vector_each (entry, &entries->all)
        entry->bytes = 0;
    for (const struct nvml_process *item = list->items; item < list->items + list->count; item++) {
        struct entry *entry = find(entries, item->pid);

        if (!entry) {
            entry = &entries->all.items[entries->all.count++];
            *entry = (struct entry){.pid = item->pid,
                                    .is_foreign = getpgid((pid_t)item->pid) < 0 && errno == ESRCH};
        }
        entry->bytes =
            entry->bytes || !nvml_is_figure(item->usedGpuMemory) ? UNKNOWN : item->usedGpuMemory;
    }
    return true;
}

static struct move move_between(const struct stake *before, const struct stake *now)
{
    int64_t plain = (int64_t)(now->bytes - before->bytes);
    int64_t rounded = plain + (int64_t)(now->rounding - before->rounding);
    struct move move = {.least = plain < rounded ? plain : rounded,
                        .most = plain < rounded ? rounded : plain,
                        .gave_back = now->ended != before->ended};

    if (now->has_context != before->has_context)
        move.way = now->has_context ? 1 : -1;
    else if (move.most <= -LEAST_MOVE)
        move.way = -1;
    else if (move.least >= LEAST_MOVE && !move.gave_back)
        move.way = 1;
    return move;
}

/* Kernels can make up for a small fall exactly, so that is forgiven one that has followed before.
 */
static bool has_stayed_behind(const struct entry *entry, const struct move *move)
{
    return move->way && entry->bytes == entry->before &&
           !(entry->has_followed && move->most < 0 && move->most > -USUAL_LOAD);
}

static void judge_move(struct entry *entry, const struct move *move)
{
    int64_t moved = (int64_t)(entry->bytes - entry->before);
    bool fell_behind = moved < move->least - SLACK && !move->gave_back;

    entry->has_followed |= moved * move->way > 0;
    entry->fits += move->way && moved >= move->least - SLACK && moved <= move->most + SLACK;
    entry->is_refuted |= has_stayed_behind(entry, move) || (move->way > 0 && fell_behind);
    entry->is_out |= fell_behind;
}

static void judge(const struct entries *entries, struct entry *entry, const struct stake *now,
                  const struct move *move)
{
    if (entry->bytes == UNKNOWN)
        return;
    if (entries->has_before && entry->before != UNKNOWN) {
        judge_move(entry, move);
        entry->is_out |= !entry->before && holds(&entries->before); /* it came after us */
    }
    if (holds(now))
        entry->is_refuted |= !entry->bytes || entry->bytes < now->bytes;
    else
        entry->is_out |= entry->bytes >= LEAST_CONTEXT;
    entry->is_out |= entry->is_refuted;
    if (now->has_context && entry->bytes > now->bytes + now->rounding)
        entry->overhead = entry->bytes - now->bytes - now->rounding;
}

/* Other processes may be unlisted too, so that it falls means nothing. */
static void judge_unlisted(struct entries *entries, const struct stake *now,
                           const struct move *move)
{
    struct entry *rest = &entries->unlisted;
    int64_t moved = (int64_t)(rest->bytes - rest->before);

    if (rest->bytes == UNKNOWN)
        return;
    rest->is_out |= rest->bytes < now->bytes || (now->has_context && rest->bytes < LEAST_CONTEXT);
    if (entries->has_before && rest->before != UNKNOWN && move->way) {
        rest->is_out |= has_stayed_behind(rest, move);
        rest->has_followed |= moved * move->way > 0;
        rest->fits += moved * move->way > 0;
    }
}

static void judge_all(struct entries *entries, const struct stake *now)
{
    struct move move = move_between(&entries->before, now);

    vector_each (entry, &entries->all)
        judge(entries, entry, now, &move);
    judge_unlisted(entries, now, &move);
    /* Small moves add up until they can be seen. */
    if (entries->has_before && move.least && move.most && !move.way && !move.gave_back)
        return;
    vector_each (entry, &entries->all)
        entry->before = entry->bytes;
    entries->unlisted.before = entries->unlisted.bytes;
    entries->before = *now;
    entries->has_before = true;
}

static bool is_likely(const struct entry *entry, const struct stake *now)
{
    return entry->bytes <= now->bytes + now->rounding + LIKELY_OVERHEAD;
}

/* A pid that means nothing here shows that the list's pids are not ours to compare with. */
static bool has_foreign_rival(const struct entries *entries, const struct stake *only_likely_for)
{
    vector_each (entry, &entries->all) {
        if (entry->is_foreign && !entry->is_out && has_figure(entry) &&
            (!only_likely_for || is_likely(entry, only_likely_for)))
            return true;
    }
    return false;
}

static bool pid_is_enough(const struct entries *entries, const struct entry *own,
                          const struct stake *now)
{
    if (!own || !has_figure(own))
        return false;
    return own->is_out ? holds(now) && !has_foreign_rival(entries, NULL)
                       : !has_foreign_rival(entries, now);
}

/* With no move to go by, all else must be too small to be ours. */
static bool is_alone(const struct entries *entries, const struct entry *last,
                     const struct stake *now)
{
    vector_each (entry, &entries->all) {
        if (entry != last && has_figure(entry) && entry->bytes >= now->bytes)
            return false;
    }
    return now->has_context && is_likely(last, now) && !entries->was_misled;
}

static void start_again(struct entries *entries)
{
    *entries =
        (struct entries){.all = {entries->all.items, 0, entries->all.bytes}, .was_misled = true};
}

static struct entry *single_out(struct entries *entries, const struct stake *now)
{
    struct entry *last = NULL;

    vector_each (entry, &entries->all) {
        /* One that has never had a figure is a part of what is unlisted. */
        if (entry->is_out || (entry->bytes == UNKNOWN && !entry->peak))
            continue;
        if (last || entry->bytes == UNKNOWN)
            return NULL;
        last = entry;
    }
    /* We are somewhere, so something was ruled out in error. */
    if (!last && entries->unlisted.is_out && holds(now))
        start_again(entries);
    if (!last ||
        !(entries->unlisted.is_out || last->fits >= entries->unlisted.fits + FITS_BEYOND_CHANCE))
        return NULL;
    return last->has_followed || is_alone(entries, last, now) ? last : NULL;
}

static void choose(struct entries *entries, const struct sighting *sighting)
{
    const struct stake *now = &sighting->stake;
    struct entry *own = find(entries, (unsigned)getpid());
    struct entry *known = find(entries, sighting->known_pid), *entry;

    if (pid_is_enough(entries, own, now)) {
        entries->choice = CHOICE_BY_PID;
        entry = own;
    } else if (known && has_figure(known) && !known->is_out && holds(now)) {
        entries->choice = CHOICE_BY_OTHER_DEVICE;
        entry = known;
    } else if (sighting->is_steady && (entry = single_out(entries, now))) {
        entries->choice = CHOICE_BY_EVIDENCE;
    } else {
        return;
    }
    entries->pid = entry->pid;
    entry->fits = 0;
}

static bool choice_stands(struct entries *entries, const struct sighting *sighting)
{
    struct entry *ours = find(entries, entries->pid);

    if (entries->choice == CHOICE_BY_PID) {
        if (ours->is_out && has_foreign_rival(entries, NULL))
            entries->choice = CHOICE_NONE;
        return entries->choice;
    }
    /* After so many fits it is our own books that were behind. */
    if (ours->is_refuted && ours->fits >= FITS_BEYOND_CHANCE) {
        ours->is_refuted = false;
        ours->fits = 0;
    }
    if (ours->is_refuted ||
        (entries->choice == CHOICE_BY_OTHER_DEVICE && sighting->known_pid != ours->pid))
        start_again(entries);
    return entries->choice;
}

/* A pid that has gone may come back as another process's. */
static void drop_departed(struct entries *entries)
{
    size_t kept = 0;

    vector_each (entry, &entries->all) {
        if (entry->bytes || (entry->before && !entry->is_out) ||
            (entry->has_followed && !entry->is_out) ||
            (entries->choice && entry->pid == entries->pid))
            entries->all.items[kept++] = *entry;
    }
    entries->all.count = kept;
}

bool entries_weigh(struct entries *entries, const struct sighting *sighting)
{
    uint64_t unlisted = sighting->whole;
    bool stands = true;

    if (!read_list(entries, sighting->list)) {
        vector_each (entry, &entries->all)
            entry->bytes = UNKNOWN;
        return true;
    }
    vector_each (entry, &entries->all) {
        if (!has_figure(entry))
            continue;
        unlisted -= entry->bytes < unlisted ? entry->bytes : unlisted;
        if (holds(&sighting->stake) && entry->bytes > entry->peak)
            entry->peak = entry->bytes;
    }
    entries->unlisted.bytes = sighting->whole ? unlisted : UNKNOWN;
    if (sighting->is_steady)
        judge_all(entries, &sighting->stake);
    if (entries->choice)
        stands = choice_stands(entries, sighting);
    if (!entries->choice)
        choose(entries, sighting);
    drop_departed(entries);
    return stands;
}

const struct entry *entries_ours(const struct entries *entries)
{
    return entries->choice ? find(entries, entries->pid) : NULL;
}
