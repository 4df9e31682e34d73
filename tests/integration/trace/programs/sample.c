/* `sample SCENE EVENTS SUMMARY` writes a made-up job as both kinds of trace, and prints its JSON,
 * which comes straight from a ledger with no reader in between. Whatever a trace can newly hold
 * gets a new scene, whose files are stored in tests/integration/trace/samples. */
#include <err.h>
#include <signal.h>
#include <string.h>

#include "tests/support/writer.h"
#include "tests/unit/events.h"
#include "tracker/analysis/build.h"
#include "tracker/base/os.h"
#include "tracker/events/marks.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/json.h"
#include "tracker/trace/summary.h"

#define MiB (UINT64_C(1) << 20)
#define AT(mebibytes) (UINT64_C(0x7f0000000000) + (mebibytes)*MiB)

static struct writer writer;
static struct ledger ledger = {.catalog = &writer.catalog};

static void add(struct event event)
{
    event.time = ledger.time + (ledger.events % 3 ? 2000 : 10 * MILLISECOND);
    ledger_apply(&ledger, &event);
    writer_add(&writer, &event);
}

static uint32_t name(const char *text)
{
    return catalog_add_name(&writer.catalog, text);
}

/* A native frame, which is named after it is added, below a Python one. */
static uint32_t site(const char *owner, const char *library, const char *function, uint32_t line)
{
    struct catalog *catalog = &writer.catalog;
    struct binary binary = {.path = name(library)};
    struct frame python = {.line = line};
    union {
        struct stack stack;
        uint32_t room[8];
    } both = {.stack = {.owner = name(owner), .count = 2}};
    uint32_t *frames = both.stack.frames;

    binary.build_id = name("0123456789abcdef");
    python.function = name("main");
    python.file = name("/app/train.py");
    both.stack.caller = catalog_add_binary(catalog, binary);
    frames[0] =
        catalog_add_frame(catalog, (struct frame){0x1000 + line, .binary = both.stack.caller});
    frames[1] = catalog_add_frame(catalog, python);
    catalog_name_frame(catalog, (struct naming){frames[0], .function = name(function)});
    return catalog_add_stack(catalog, &both.stack);
}

/* Reserved goes 64, 72, 104 (the pool), 124 (the peak), 104, 72, 64 MiB. */
static void use_the_driver(uint32_t stack)
{
    add(ALLOC(1, AT(100) + 1, 8 * MiB, .stack = stack, .parent = 7));
    add(EVENT(POOL_SIZE, .device = 1, .kind = KIND_POOL, .pool = 9, .size = 32 * MiB));
    add(ALLOC(1, AT(200), 1000, .kind = KIND_POOL, .flags = FLAG_IN_POOL, .parent = 9,
              .stack = stack));
    add(HANDLE(1, 5, 20 * MiB, .space = 1, .stack = stack));
    add(EVENT(MAP, .address = AT(300), .size = 20 * MiB, .handle = 5, .space = 1));
    add(EVENT(RETAIN, .address = 5, .space = 1));
    add(EVENT(USED, .device = 1, .size = 624 * MiB));
    add(EVENT(FAILED, .device = 1, .size = 4096 * MiB, .flags = FLAG_OUT_OF_MEMORY,
              .stack = stack));
    writer_flush(&writer);
    add(FREE(5, .space = 1));
    add(FREE(5, .space = 1));
    add(EVENT(UNMAP, .address = AT(300), .size = 20 * MiB, .space = 1));
    add(FREE(AT(200), .lag = 1));
    add(EVENT(POOL_END, .pool = 9));
    add(EVENT(GROUP_END, .group = 7));
    add(EVENT(DEFERRED, .device = 1));
    add(EVENT(RESET_PEAK, .device = 1));
    add(ALLOC(DEVICE_PINNED, AT(400), 3 * MiB, .stack = stack));
}

/* Each step keeps 1 MiB and needs 16 MiB for a while. */
static void train(uint32_t stack)
{
    uint32_t scope = catalog_add_scope(&writer.catalog, (struct scope){0, name("train")});

    scope = catalog_add_scope(&writer.catalog, (struct scope){scope, name("forward")});
    for (uint64_t step = 0; step < 4; step++) {
        struct event tensor = EVENT(TENSOR, .device = 1, .flags = FLAG_FRAMEWORK, .stack = stack,
                                    .address = AT(step), .size = MiB);

        add(tensor);
        tensor.address = AT(32), tensor.size = 16 * MiB, tensor.scope = scope;
        add(tensor);
        add(EVENT(TENSOR_FREE, .device = 1, .flags = FLAG_FRAMEWORK, .address = AT(32)));
        add(EVENT(STEP, .steps = 1));
    }
}

static void small(void)
{
    uint32_t framework = site("pytorch", "/app/libc10_cuda.so", "allocate", 12);

    add(writer_device(&writer, 1024 * MiB));
    add(EVENT(CONTEXT, .device = 1, .stack = framework));
    add(EVENT(NOTE, .name = name("an example of a note")));
    add(ALLOC(1, AT(0), 64 * MiB, .flags = FLAG_FRAMEWORK, .stack = framework));
    train(framework);
    writer_flush(&writer);
    use_the_driver(site("nccl", "/app/libnccl.so.2", "connect", 30));
}

static uint32_t own_site(const char *function, uint32_t line)
{
    return site("train", "/app/train", function, line);
}

static uint32_t torch_site(const char *function, uint32_t line)
{
    return site("pytorch", "/app/libc10_cuda.so", function, line);
}

static void add_device(uint8_t id, const char *backend, const char *uuid)
{
    add(EVENT(DEVICE, .device = id, .index = id - 1, .capacity = 16384 * MiB,
              .backend = name(backend), .name = name("Example GPU"), .uuid = name(uuid)));
    add(EVENT(CONTEXT, .device = id, .group = 100 + id, .stack = own_site("start", 40)));
}

#define SEGMENT_FLAGS (FLAG_FRAMEWORK | CALLER_ALLOCATOR << CALLER_SHIFT)
#define TENSOR(on, at, mebibytes, ...)                                                    \
    EVENT(TENSOR, .device = (on), .space = 7, .address = AT(at), .size = (mebibytes)*MiB, \
          .flags = FLAG_FRAMEWORK, __VA_ARGS__)
#define TENSOR_FREE(on, at, ...)                                                               \
    EVENT(TENSOR_FREE, .device = (on), .space = 7, .address = AT(at), .flags = FLAG_FRAMEWORK, \
          __VA_ARGS__)

/* Every role, a cycle's tensor, an idle segment, and two failures. */
static void train_and_run_out(void)
{
    const uint8_t driver = MARK_PRESENT | MARK_DRIVER, backward = MARK_PRESENT | MARK_BACKWARD;
    uint32_t stack = torch_site("forward", 50), side = torch_site("side_stream", 51);
    struct event collected = TENSOR_FREE(2, 1060, .collection = 1);

    add(ALLOC(2, AT(1000), 100 * MiB, .flags = SEGMENT_FLAGS, .stack = stack));
    add(TENSOR(2, 1000, 10, .stack = torch_site("model", 52), .marks = driver | HINT_MODEL_SETUP));
    add(EVENT(PLACE, .device = 2, .address = AT(1000), .size = 10 * MiB,
              .place_bits = PLACE_KNOWN));
    add(ALLOC(2, AT(1200), 50 * MiB, .flags = SEGMENT_FLAGS, .stack = side));
    add(TENSOR(2, 1200, 2, .stack = side));
    add(EVENT(PLACE, .device = 2, .address = AT(1200), .size = 2 * MiB, .place_bits = PLACE_KNOWN,
              .stream = 5));
    add(TENSOR_FREE(2, 1200));
    add(TENSOR(2, 1060, 12, .stack = torch_site("cycle", 53)));
    collected.flags |= FLAG_COLLECTED;
    add(collected);
    for (uint64_t step = 0; step < 3; step++) {
        add(TENSOR(2, 1010, 20, .stack = stack, .marks = driver | MARK_RECORDING | HINT_FORWARD));
        add(TENSOR(2, 1030, 10, .stack = torch_site("backward", 54), .marks = backward));
        add(TENSOR(2, 1070, 3, .stack = torch_site("recompute", 55),
                   .marks = backward | HINT_FORWARD));
        add(TENSOR_FREE(2, 1070, .marks = backward));
        add(TENSOR_FREE(2, 1010, .marks = backward));
        add(TENSOR(2, 1040, 15, .stack = torch_site("adam", 56), .marks = driver | HINT_OPTIMIZER));
        add(TENSOR_FREE(2, 1030, .marks = driver | MARK_RECORDING));
    }
    add(EVENT(PLACE, .device = 2, .place_bits = PLACE_KNOWN));
    add(EVENT(GAVE_UP, .device = 2, .size = 48 * MiB, .stack = torch_site("logits", 57)));
    add(EVENT(GAVE_UP, .device = 2, .size = 70 * MiB, .stack = torch_site("loss", 58)));
}

static void sleep_and_wake(void)
{
    uint32_t stack = torch_site("kv_cache", 60);

    add(ALLOC(3, AT(2100), 6 * MiB, .flags = CALLER_LIBRARY << CALLER_SHIFT,
              .stack = own_site("buffers", 61)));
    for (uint64_t handle = 21; handle <= 22; handle++) {
        struct event pages = HANDLE(3, handle, 32 * MiB, .space = 1, .stack = stack);

        pages.flags |= SEGMENT_FLAGS;
        add(pages);
        add(EVENT(MAP, .space = 1, .address = AT(2000), .size = 32 * MiB, .handle = handle));
        if (handle == 21)
            add(TENSOR(3, 2000, 30, .stack = stack));
        add(EVENT(UNMAP, .space = 1, .address = AT(2000), .size = 32 * MiB));
        add(FREE(handle, .space = 1));
    }
}

static void spend_overhead(void)
{
    add(EVENT(USED, .device = 4, .size = 400 * MiB));
    for (uint64_t cause = CAUSE_MODULE; cause <= CAUSE_GRAPH; cause++) {
        add(EVENT(CAUSE, .device = 4, .cause = (uint16_t)cause, .object = cause, .group = 104,
                  .stack = own_site("load", 70)));
        if (cause != CAUSE_MODULE)
            add(EVENT(USED, .device = 4, .size = (400 + 7 * cause) * MiB));
    }
    add(ALLOC(DEVICE_PINNED, AT(500), 5 * MiB, .pinned_for = 4));
}

static void misuse(void)
{
    uint32_t stack = own_site("misuse", 80), freer = own_site("release", 81);

    add(EVENT(KEEP_LAUNCHES, .launches_kept = 10));
    add(ALLOC(4, AT(3000), 2 * MiB, .stack = stack));
    add(ALLOC(4, AT(3010), 4 * MiB, .stack = stack));
    add(EVENT(LAUNCH, .device = 4, .thread = 1, .stream = 9, .name = name("fill"), .stack = stack));
    add(EVENT(WAITED, .device = 4, .stream = 9));
    add(FREE(AT(3000), .stack = freer));
    add(EVENT(BAD_FREE, .device = 4, .address = AT(3000), .stack = stack));
    add(EVENT(BAD_FREE, .device = 4, .address = AT(3011), .stack = freer));
    add(EVENT(ARGUMENT, .thread = 1, .address = AT(3000), .size = MiB, .role = ROLE_INPUT));
    add(EVENT(ARGUMENT, .thread = 1, .address = AT(3011), .size = 100, .argument = 1,
              .role = ROLE_OUTPUT));
    add(EVENT(LAUNCH, .device = 4, .thread = 1, .stream = 9, .name = name("add"), .stack = stack,
              .form = LAUNCH_OPERATOR));
    add(EVENT(FAULT, .device = 4, .may_be_address = 1, .name = name("an illegal address"),
              .stack = stack));
    add(EVENT(REGISTRATION, .registration_step = REGISTRATION_GRANTED, .address = AT(3010),
              .target = 9));
    add(EVENT(REGISTRATION, .registration_step = REGISTRATION_ENDED, .target = 9));
}

static void churn_and_grow(void)
{
    uint32_t churns = own_site("churn", 90), bypasses = torch_site("workspace", 91);

    for (uint64_t round = 0; round < 101; round++) {
        add(ALLOC(4, AT(3100), MiB, .stack = churns, .vendor_time = 30));
        add(FREE(AT(3100)));
        add(ALLOC(4, AT(3100), 2 * MiB, .stack = bypasses,
                  .flags = CALLER_FRAMEWORK << CALLER_SHIFT));
        add(FREE(AT(3100)));
        add(ALLOC(4, AT(3200 + round), MiB, .stack = own_site("keep", 92)));
    }
    for (unsigned kind = KIND_DEVICE; kind <= KIND_L3; kind++)
        add(ALLOC(3, AT(4000 + 20 * kind), (10 + kind) * MiB, .kind = kind,
                  .flags = CALLER_LIBRARY << CALLER_SHIFT));
}

/* Every event type, finding, view and kind of memory of format 1. */
static void all(void)
{
    add_device(2, "cuda", "GPU-2");
    train_and_run_out();
    add(writer_device(&writer, 1024 * MiB));
    add(EVENT(NOTE, .name = name("something was not seen"), .flags = FLAG_INEXACT));
    add(EVENT(LOST, .size = 0));
    use_the_driver(site("nccl", "/app/libnccl.so.2", "connect", 30));
    add_device(3, "cuda", "GPU-3");
    sleep_and_wake();
    add_device(4, "hip", "GPU-4");
    spend_overhead();
    writer_flush(&writer);
    churn_and_grow();
    misuse();
}

static void signalled(void)
{
    add(writer_device(&writer, 1024 * MiB));
    add(HANDLE(1, 5, 20 * MiB, .space = 1, .stack = own_site("share", 100)));
    add(EVENT(MAP, .address = AT(0), .size = 20 * MiB, .handle = 5, .space = 1));
    writer.process.end = END_SIGNAL;
    writer.process.signal = SIGTERM;
}

/* A dismissed worker, whose descriptor keeps the 20 MiB. */
static void held(void)
{
    signalled();
    add(EVENT(HOLD, .space = 1, .address = 77, .handle = 5));
    add(EVENT(UNMAP, .address = AT(0), .size = 20 * MiB, .space = 1));
    add(FREE(5, .space = 1));
    writer.process.is_dismissed = true;
}

/* A context that is refused for good, a kernel that is not, pinned memory, and a smaller retry. */
static void refused(void)
{
    uint32_t stack = own_site("start", 110);
    struct event no_room =
        EVENT(NO_ROOM, .device = 1, .stack = stack, .flags = FLAG_OUT_OF_MEMORY,
              .activity = ACTIVITY_CONTEXT, .name = name("cuCtxCreate"), .total = 1000 * MiB);

    add(writer_device(&writer, 1024 * MiB));
    add(no_room);
    no_room.activity = ACTIVITY_KERNEL;
    add(no_room);
    add(EVENT(RETRIED, .device = 1, .activity = ACTIVITY_KERNEL));
    add(EVENT(FAILED, .size = 2048 * MiB, .stack = stack, .flags = FLAG_OUT_OF_MEMORY));
    add(EVENT(FAILED, .device = 1, .streak = 1, .size = 40 * MiB, .stack = stack,
              .flags = FLAG_OUT_OF_MEMORY));
    add(EVENT(RETRIED, .device = 1, .streak = 1, .size = 20 * MiB, .stack = stack));
}

/* The rounding is 3 MiB at the peak, 2 at the sample, 1 in the sleep and 0 at the end. */
static void rounded(void)
{
    uint32_t stack = own_site("upload", 120);

    add_device(3, "cuda", "GPU-3");
    for (uint64_t i = 0; i < 3; i++)
        add(ALLOC(3, AT(100 * i), 41 * MiB, .stack = stack));
    add(FREE(AT(0), .lag = 0));
    add(EVENT(USED, .device = 3, .size = (400 + 2 * 42) * MiB));
    add(FREE(AT(100), .lag = 0));
    sleep_and_wake();
    add(FREE(AT(200), .lag = 0));
}

/* One stream keeps 512 MiB that it has finished with, another takes 400, and a neighbour 100. */
static void idle(void)
{
    add(writer_device(&writer, 2048 * MiB));
    for (uint64_t i = 0; i < 2; i++) {
        uint32_t stack = torch_site(i ? "forward" : "stage", 130 + (uint32_t)i);
        uint64_t size = i ? 400 : 512;

        add(ALLOC(1, AT(1000 * i), size * MiB, .flags = SEGMENT_FLAGS, .stack = stack));
        add(TENSOR(1, 1000 * i, size, .stack = stack));
        add(EVENT(PLACE, .device = 1, .address = AT(1000 * i), .size = size * MiB,
                  .place_bits = PLACE_KNOWN, .stream = i ? 0 : 5));
        add(TENSOR_FREE(1, 1000 * i));
    }
    add(EVENT(USED, .device = 1, .size = (400 + 912) * MiB, .others = 100 * MiB + 1));
}

/* 100 MiB of weights, a profiling run of 60, a KV cache of 200, and a request of 2. */
static void served(void)
{
    const uint8_t driver = MARK_PRESENT | MARK_DRIVER;
    uint32_t stack = torch_site("load", 140);

    add(writer_device(&writer, 2048 * MiB));
    add(ALLOC(1, AT(0), 400 * MiB, .flags = SEGMENT_FLAGS, .stack = stack));
    add(TENSOR(1, 0, 100, .stack = stack, .marks = driver | HINT_MODEL_SETUP));
    add(TENSOR(1, 100, 60, .stack = torch_site("profile", 141), .marks = driver | HINT_FORWARD));
    add(TENSOR_FREE(1, 100, .marks = driver));
    add(TENSOR(1, 100, 200, .stack = torch_site("pool", 142), .marks = driver | HINT_KV_CACHE));
    add(TENSOR(1, 300, 2, .stack = torch_site("decode", 143), .marks = driver | HINT_FORWARD));
    add(TENSOR_FREE(1, 300, .marks = driver));
}

/* A model's call saves eight tensors of 20 MiB, and no backward pass follows. */
static void inferred(void)
{
    const uint8_t driver = MARK_PRESENT | MARK_DRIVER | MARK_RECORDING;
    uint32_t stack = torch_site("forward", 150);

    add(writer_device(&writer, 1024 * MiB));
    add(EVENT(LAUNCHED, .device = 1, .launches = 4));
    add(ALLOC(1, AT(0), 160 * MiB, .flags = SEGMENT_FLAGS, .stack = stack));
    for (uint64_t i = 0; i < 8; i++)
        add(TENSOR(1, 20 * i, 20, .stack = stack, .marks = driver | HINT_FORWARD | MARK_IN_GRAPH));
    for (uint64_t i = 8; i--;)
        add(TENSOR_FREE(1, 20 * i, .marks = driver));
}

/* A kept exception has 600 MiB and a model 100, nothing leads to 50, and 400 more are refused. */
static void searched(void)
{
    const uint8_t driver = MARK_PRESENT | MARK_DRIVER;
    uint32_t stack = torch_site("forward", 160);

    add(writer_device(&writer, 1024 * MiB));
    add(ALLOC(1, AT(0), 750 * MiB, .flags = SEGMENT_FLAGS, .stack = stack));
    add(TENSOR(1, 0, 100, .stack = torch_site("load", 161), .marks = driver));
    add(TENSOR(1, 100, 300, .stack = stack, .marks = driver));
    add(TENSOR(1, 400, 300, .stack = stack, .marks = driver));
    add(TENSOR(1, 700, 50, .stack = torch_site("scratch", 162), .marks = driver));
    add(EVENT(GAVE_UP, .device = 1, .size = 400 * MiB, .stack = stack));
    add(EVENT(SEARCH, .reason = SEARCH_AT_FAILURE));
    add(EVENT(HOLDER, .device = 1, .via = VIA_EXCEPTION, .flags = FLAG_ALIKE, .path = name("error"),
              .function = name("train"), .shared_with = name("log.last"),
              .largest_path = name("error.args[0]"), .shape = name("float16[150, 1048576]")));
    add(EVENT(HELD, .device = 1, .space = 7, .address = AT(100)));
    add(EVENT(HELD, .device = 1, .space = 7, .address = AT(400)));
    add(EVENT(HOLDER, .device = 1, .via = VIA_OBJECT, .path = name("model")));
    add(EVENT(HELD, .device = 1, .space = 7, .address = AT(0), .shown_role = ROLE_WEIGHTS));
    add(EVENT(SEARCHED, .objects = 3000000, .flags = FLAG_CUT_SHORT | FLAG_NO_GRAPHS));
}

/* A late start in a notebook. 100 MiB of the pool's earlier 160 are freed, and 8 are made. */
static void adopted(void)
{
    const uint16_t in_pool = FLAG_IN_POOL | FLAG_TENSOR;
    uint32_t stack = torch_site("forward", 170);
    uint32_t frame = catalog_stack(&writer.catalog, stack)->frames[1];

    catalog_name_frame(&writer.catalog, (struct naming){frame, name("main"), name("In[7]"), 170});
    add(writer_device(&writer, 1024 * MiB));
    add(ALLOC(1, AT(0), 20 * MiB, .flags = SEGMENT_FLAGS | FLAG_ADOPTED));
    add(ALLOC(1, AT(100), 160 * MiB, .kind = KIND_POOL, .flags = in_pool | FLAG_ADOPTED,
              .parent = 9));
    add(EVENT(POOL_SIZE, .device = 1, .kind = KIND_POOL, .pool = 9, .size = 192 * MiB));
    add(ALLOC(1, AT(300), 8 * MiB, .kind = KIND_POOL, .flags = in_pool, .parent = 9,
              .stack = stack));
    add(EVENT(SHRINK, .address = AT(100), .size = 68 * MiB));
}

/* A pool with a limit of 768 MiB has 100 in an array, and cannot find 700 for a temp block. */
static void pooled(void)
{
    const uint32_t stack = site("jax", "/lib/xla_cuda_plugin.so", "Execute", 180);
    const uint16_t space = SPACE_OF_POOL_TENSORS + 1;

    add(writer_device(&writer, 4096 * MiB));
    add(EVENT(FAILED, .device = 1, .size = 800 * MiB, .flags = FLAG_OF_POOL | FLAG_OUT_OF_MEMORY));
    add(ALLOC(1, AT(0), 768 * MiB, .stack = stack,
              .flags = FLAG_SEGMENT | CALLER_ALLOCATOR << CALLER_SHIFT));
    for (uint64_t at = 0; at <= 100; at += 100)
        add(EVENT(TENSOR, .device = 1, .space = space, .address = AT(at), .size = 100 * MiB,
                  .stack = stack, .flags = FLAG_OF_POOL, .marks = at ? HINT_WORKSPACE : 0));
    add(EVENT(TENSOR_FREE, .device = 1, .space = space, .address = AT(100), .flags = FLAG_OF_POOL));
    add(EVENT(GAVE_UP, .device = 1, .size = 700 * MiB, .limit = 768 * MiB, .stack = stack,
              .cap_in_mebibytes = 2048, .flags = FLAG_OF_POOL, .marks = HINT_WORKSPACE));
}

static const struct sample {
    const char *name;
    void (*play)(void);
} scenes[] = {{"small", small},       {"all", all},         {"signalled", signalled},
              {"held", held},         {"refused", refused}, {"rounded", rounded},
              {"inferred", inferred}, {"served", served},   {"idle", idle},
              {"searched", searched}, {"adopted", adopted}, {"pooled", pooled}};

int main(int argc, char **argv)
{
    const struct sample *scene = scenes, *end = scenes + COUNT_OF(scenes);
    struct buffer json = {0}, summary = {0};
    struct report report;

    while (argc == 4 && scene < end && strcmp(scene->name, argv[1]) != 0)
        scene++;
    if (argc != 4 || scene == end)
        errx(2, "usage: sample SCENE EVENTS SUMMARY");
    writer_open(&writer, argv[2], 3);
    scene->play();
    writer_close(&writer);

    report_build(&report, &ledger, &writer.catalog, &writer.process);
    report_write_json(&report, &json);
    fputs(buffer_text(&json), stdout);
    summary_write(&summary, &report, UINT64_MAX);
    save(argv[3], &summary);
    return 0;
}
