/* llama.cpp. Its memory is named after ggml, which whisper.cpp and others are built on too. */
#include "shim/frameworks/llama_cpp/descriptor.h"

static const struct framework_advice advice = {
    .smaller_weights = "Put fewer layers on the device (-ngl), use a more quantised model, or "
                       "split it over more devices (-ts).",
    .smaller_cache = "a shorter context (-c), or 8-bit keys and values (-ctk q8_0 -ctv q8_0)",
    .ask_for_less = "In llama.cpp, lower the batch (-ub), the context (-c) or the layers on the "
                    "device (-ngl).",
    .keep_less = "Free each context or model after its use, or use one again",
};

const struct framework ggml = {
    .library = {"ggml", .own_files = "libggml"},
    .allocator_files = LIST_OF("libggml"),
    .hidden_folders = LIST_OF("-packages/llama_cpp/"),
    .hidden_binaries = LIST_OF("/libggml"),
    .is_named_by_callers = true,
    .advice = &advice,
};
REGISTER(frameworks, ggml);
