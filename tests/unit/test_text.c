/* Labels, and the layout of the text report. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/report.h"
#include "tracker/base/escape.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/text.h"

#define TORCH "/env/lib/python3.12/site-packages/torch/"
#define MODELS "/env/lib/python3.12/site-packages/transformers/"

static struct catalog catalog;

/* A frame with no line is native, and `file` is its binary. */
struct written_frame {
    const char *function, *file;
    uint32_t line;
};

static uint32_t stack_of(const struct written_frame *frames)
{
    struct stack *stack = calloc(1, sizeof *stack + 16 * sizeof *stack->frames);
    uint32_t id;

    stack->owner = catalog_add_name(&catalog, "pytorch");
    for (; frames->function; frames++) {
        struct frame frame = {.function = catalog_add_name(&catalog, frames->function),
                              .line = frames->line};
        uint32_t file = catalog_add_name(&catalog, frames->file);

        if (frames->line)
            frame.file = file;
        else
            frame.binary = catalog_add_binary(&catalog, (struct binary){file, 0});
        stack->frames[stack->count++] = catalog_add_frame(&catalog, frame);
    }
    id = catalog_add_stack(&catalog, stack);
    free(stack);
    return id;
}
#define STACK(...) stack_of((const struct written_frame[]){__VA_ARGS__, {0}})

static void expect_label(uint32_t stack, const char *what, const char *place)
{
    struct label label;

    label_of(&label, &catalog, stack, 0);
    ck_assert_str_eq(label.what, what);
    ck_assert_str_eq(label.place, place);
}

START_TEST(labels_skip_the_framework_and_generated_code)
{
    expect_label(STACK({"Linear.forward", TORCH "nn/linear.py", 9},
                       {"forward", "<eval_with_key>.3", 4},
                       {"LlamaMLP.forward", MODELS "modeling_llama.py", 155},
                       {"__init__", "<string>", 2}, {"main", "/home/train.py", 41}),
                 "LlamaMLP.forward", "modeling_llama.py:155 < train.py:41");
    expect_label(STACK({"AdamW.step", TORCH "optim/adamw.py", 9}, {"main", "/home/train.py", 45}),
                 "AdamW.step", "train.py:45");
    expect_label(STACK({"Module.to", TORCH "nn/module.py", 9}, {"<module>", "<string>", 3}),
                 "Module.to", "<string>:3");
    expect_label(STACK({"Net.__init__.<locals>.<genexpr>", "net.py", 7}), "Net.__init__",
                 "net.py:7");
}
END_TEST

START_TEST(labels_name_autograd_nodes_and_native_functions)
{
    expect_label(
        STACK({"at::empty()", "libtorch_cpu.so", 0},
              {"torch::autograd::generated::MmBackward0::apply(x&&)", "libtorch_cpu.so", 0},
              {"torch::autograd::Engine::evaluate_function(y)", "libtorch_cpu.so", 0}),
        "backward", "MmBackward0");
    expect_label(
        STACK({"(anonymous namespace)::grow<std::pair<int, void (*)()>>(int)", "/opt/solver", 0},
              {"main", "/opt/solver", 0}),
        "grow", "solver < main");
}
END_TEST

static struct buffer crowded_report(struct text_style style)
{
    struct ledger *ledger = calloc(1, sizeof *ledger);
    struct process process = {.pid = 4194304, .rank = 99999, .duration = 1000000};
    struct buffer text = {0};
    struct report report;
    char name[200];

    for (size_t word = 0; word < COMMAND_WORDS; word++)
        memset(process.command[word], 'c', 200);
    ledger->catalog = &catalog;
    ledger_apply(ledger, &EVENT(STEP, .steps = 1000000));
    for (uint32_t site = 1; site < 50; site++) {
        uint32_t stack;

        snprintf(name, sizeof name, "\033[2J\n\xff\u6f22\u5b57%0150u", site);
        stack = STACK({name, name, site});
        ledger_apply(ledger, &EVENT(DEVICE, .device = 1, .capacity = 1 << 30,
                                    .name = catalog_add_name(&catalog, name)));
        ledger_apply(ledger, &EVENT(CONTEXT, .device = 1, .stack = stack));
        ledger_apply(ledger,
                     &ALLOC(1, site << 20, site << 10, .stack = stack, .time = site * 1000,
                            .scope = catalog_add_scope(
                                &catalog, (struct scope){0, catalog_add_name(&catalog, name)})));
    }
    report_build(&report, ledger, &catalog, &process);
    report_write_text(&report, style, &text);
    report_free(&report);
    ledger_free(ledger);
    free(ledger);
    return text;
}

START_TEST(a_device_fits_one_screen_whatever_its_names)
{
    for (int unicode = 0; unicode < 2; unicode++) {
        struct buffer text = crowded_report((struct text_style){.unicode = unicode});
        size_t lines = 0, column = 0;

        for (const char *at = text.data; *at;) {
            uint32_t character;
            size_t length = utf8_decode(at, &character);

            expect(length && (unicode || character < 0x80) && (character >= ' ' || *at == '\n'));
            column = *at == '\n' ? 0 : column + 1 + (character >= 0x4e00);
            lines += *at == '\n';
            ck_assert_msg(column <= 100, "too wide:\n%s", text.data);
            at += length;
        }
        ck_assert_uint_le(lines, 40);
        expect_equal(strstr(text.data, "\u2588") != NULL, unicode);
        buffer_free(&text);
    }
}
END_TEST

START_TEST(colour_needs_a_terminal_and_unicode_a_locale)
{
    struct buffer text = crowded_report((struct text_style){.colour = true});

    ck_assert_ptr_nonnull(strstr(text.data, "\033[1m"));
    buffer_free(&text);
    clearenv();
    setenv("LANG", "en_GB.UTF-8", 1);
    ck_assert(text_style_for(true).colour && !text_style_for(false).colour);
    ck_assert(text_style_for(false).unicode);
    setenv("NO_COLOR", "1", 1);
    setenv("LC_ALL", "C", 1);
    ck_assert(!text_style_for(true).colour && !text_style_for(true).unicode);
}
END_TEST

SUITE("text", labels_skip_the_framework_and_generated_code,
      labels_name_autograd_nodes_and_native_functions, a_device_fits_one_screen_whatever_its_names,
      colour_needs_a_terminal_and_unicode_a_locale)
