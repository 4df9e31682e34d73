#include "tools/simulator/driver/state/capture.h"

struct object_class capture_class = {.size = sizeof(struct capture)};
_Thread_local CUstreamCaptureMode thread_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

struct capture *capture_next(const struct capture *previous)
{
    return object_next(&capture_class, previous);
}

struct capture *capture_find(uint64_t id)
{
    for (struct capture *capture = NULL; id && (capture = capture_next(capture));)
        if (capture->id == id)
            return capture;
    return NULL;
}

CUresult capture_invalidate(struct capture *capture, CUresult error)
{
    capture->invalidated = true;
    return error;
}

static bool forbids_unsafe_calls(const struct capture *capture)
{
    if (thread_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (capture->thread == &thread_capture_mode)
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_refuse_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;

    for (struct capture *capture = NULL; (capture = capture_next(capture));)
        if (forbids_unsafe_calls(capture))
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_refuse_context_wait(const struct context *context)
{
    CUresult result = CUDA_SUCCESS;

    for (struct capture *capture = NULL; (capture = capture_next(capture));)
        if (capture->context == context)
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

struct capture *capture_blocking(const struct stream *stream)
{
    for (struct capture *capture = NULL; stream->is_legacy && (capture = capture_next(capture));)
        if (capture->context == stream->context && capture->blocks_legacy)
            return capture;
    return NULL;
}

CUresult capture_refuse_legacy_use(const struct stream *stream)
{
    struct capture *capture = capture_blocking(stream);

    return capture ? capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}
