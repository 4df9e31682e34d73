/* PyTorch. The hook in tensors.c sees inside its caching allocator. */
#include "shim/frameworks/pytorch/descriptor.h"

#include <string.h>

#include "tracker/base/memory.h"
#include "tracker/base/units.h"

/* The class in "torch::autograd::generated::MmBackward0::apply(...)" and its like. */
static size_t name_node(const char *function, const char **name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    static const char *const homes[] = {"torch::autograd::generated::", "torch::autograd::CppNode<",
                                        "torch::autograd::"};

    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        size_t length;

        if (strncmp(function, homes[i], strlen(homes[i])) != 0)
            continue;
        *name = function + strlen(homes[i]);
        length = strspn(*name, letters);
        if (i == 1 || !strncmp(*name + length, "::apply", strlen("::apply")) ||
            !strncmp(*name + length, "_apply", strlen("_apply")))
            return length;
    }
    *name = "reducing a broadcast gradient";
    if (strstr(function, "torch::autograd::InputMetadata::reduce_grad"))
        return strlen(*name);
    *name = "summing gradients";
    return strstr(function, "torch::autograd::InputBuffer::add") ? strlen(*name) : 0;
}

#define CONTAINS(text, ...) contains_any(text, LIST_OF(__VA_ARGS__))

/* Hugging Face's libraries are here too. */
static unsigned traits_of(const char *file, const char *function)
{
    unsigned traits = 0;

    if (CONTAINS(function, "_call_impl"))
        traits |= FRAME_IN_MODULE;
    if (CONTAINS(function, "from_pretrained", "state_dict") ||
        CONTAINS(file, "/torch/serialization.py", "/safetensors/") ||
        (CONTAINS(file, "/torch/nn/") && CONTAINS(function, "_apply")))
        traits |= FRAME_BUILDS;
    if (CONTAINS(file, "/torch/optim/"))
        traits |= FRAME_IN_OPTIMIZER;
    return traits;
}

static const struct framework_training training = {
    .optimizer_folder = "/torch/optim/",
    .backward_engine = "torch::autograd::Engine::evaluate_function",
    .name_node = name_node,
    .traits_of = traits_of,
};

static const struct framework_advice advice = {
    .fragmented = "Try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
    .fragmented_though_expandable = "Segments are expandable already, and live tensors pin their "
                                    "pages: create the tensors that last before those that do not.",
    .stranded[STRANDED_UNKNOWN] =
        "It may have been waiting for another stream after record_stream: synchronize that stream "
        "first, or order the two with wait_stream in place of record_stream. Or it may be in "
        "another private pool (a MemPool, a CUDA graph): share that pool, or delete it.",
    .stranded[STRANDED_BY_STREAM] =
        "It belongs to another stream, and PyTorch reuses memory only on the stream that first "
        "asked for it. Allocate both on one stream, or free the rest of that segment.",
    .stranded[STRANDED_IN_GRAPH] =
        "It belongs to a CUDA graph's private pool. Delete graphs that are done with, or let them "
        "share one pool with torch.cuda.graph(..., pool=...).",
    .stranded[STRANDED_BY_CAPTURE] =
        "The request was being captured into a CUDA graph, which draws only on its private pool. "
        "Free what you can and call torch.cuda.empty_cache() before the capture.",
    .stranded[STRANDED_BY_POOL] =
        "A MemPool keeps its memory apart, and the piece or the request was in one. Delete a pool "
        "that is done with, or create it with use_on_oom=True; before using one, call "
        "torch.cuda.empty_cache().",
    .stranded[STRANDED_PENDING] =
        "It was freed after record_stream, and during a capture such a free waits for the capture "
        "to end. Order the streams with wait_stream in place of record_stream.",
    .idle_cache.expand = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
    .idle_cache.release = "Call torch.cuda.empty_cache() once that stream's tensors are freed",
    .idle_cache.one_stream = "Make those tensors on one stream",
    .idle_cache.one_stream_and_expand = "Make those tensors on one stream, and set "
                                        "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
    .idle_cache.share_pool = "If they never run at once, capture the largest first and let all "
                             "share one pool, with torch.cuda.graph(..., pool=...)",
    .idle_cache.reorder = "Capture the largest graph first",
    .idle_segments =
        "torch.cuda.empty_cache() gives them back, except those of a live CUDA graph or MemPool.",
    .lighter_optimizer = "Use an optimizer with less state, such as Adafactor or plain SGD.",
    .fused_optimizer = "Give the optimizer fused=True, so that it needs no copy of the gradients.",
    .smaller_weights = "Make the weights 16-bit or quantised, or spread them over more devices.",
    .fewer_gradients = "No smaller batch would do: train fewer of the weights (LoRA), or make them "
                       "16-bit.",
    .checkpointing = "Turn on gradient checkpointing.",
    .empty_cache = "Call torch.cuda.empty_cache() just before it.",
    .own_limit = "PyTorch met the limit that torch.cuda.set_per_process_memory_fraction gave it",
    .own_limit_setting = "that fraction",
    .host_copy = ".item() or .detach().cpu()",
    .no_graph = "torch.no_grad()",
    .tensors_unseen =
        "this build of PyTorch does not report its tensors, so its whole cache counts as allocated",
};

const struct framework pytorch = {
    /* Not all of c10: its templates wrap the kernels of other people's extensions. */
    .library = {"pytorch", .own_files = "libc10", .files = "libtorch",
                .symbols = "_ZN3c104cuda _ZN3c103hip"},
    .allocator_files = LIST_OF("libc10_cuda", "libc10_hip"),
    .hidden_folders = LIST_OF("-packages/torch/", "/pytorch/torch/", "-packages/functorch/",
                              "-packages/triton/", "/torchinductor_", "/torch_compile_cache/"),
    .hidden_binaries = LIST_OF("/libtorch", "/libc10"),
    .training = &training,
    .advice = &advice,
    .has_default_advice = true,
};
REGISTER(frameworks, pytorch);
