#include "tools/simulator/driver/api/capture.h"

#include "tools/simulator/driver/api/graph.h"
#include "tools/simulator/driver/api/stream.h"
#include "tools/simulator/driver/entry.h"
#include "tools/simulator/driver/state/capture.h"

static void abandon(struct capture *capture)
{
    graph_delete(capture->graph);
    object_delete(capture);
}

void captures_release(const struct context *context)
{
    for (struct capture *capture = NULL; (capture = capture_next(capture));)
        if (capture->context == context)
            abandon(capture);
}

static CUresult begin(CUstream handle, CUstreamCaptureMode mode)
{
    static uint64_t last_id;
    struct stream *stream;

    CHECK(stream_find(handle, &stream));
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    REQUIRE(!stream->is_legacy, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!capture_find(stream->capture_id), ILLEGAL_STATE);
    struct capture *capture = object_new(&capture_class);
    capture->id = stream->capture_id = ++last_id;
    capture->graph = graph_new();
    capture->origin = stream;
    capture->context = stream->context;
    capture->thread = &thread_capture_mode;
    capture->mode = mode;
    capture->blocks_legacy = !(stream->flags & CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

static CUresult end(CUstream handle, CUgraph *graph)
{
    struct stream *stream;

    CHECK(stream_find(handle, &stream));
    CHECK(ANSWER(graph, NULL));
    struct capture *capture = capture_find(stream->capture_id);
    REQUIRE(capture, ILLEGAL_STATE);
    REQUIRE(capture->origin == stream, STREAM_CAPTURE_UNMATCHED);
    REQUIRE(capture->thread == &thread_capture_mode ||
                capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED,
            STREAM_CAPTURE_WRONG_THREAD);
    if (capture->invalidated) {
        abandon(capture);
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    }
    *graph = (CUgraph)capture->graph;
    object_delete(capture);
    return CUDA_SUCCESS;
}

static CUresult get_status(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                           CUgraph *graph)
{
    struct stream *stream;

    CHECK(stream_find(handle, &stream));
    REQUIRE(!capture_blocking(stream), STREAM_CAPTURE_IMPLICIT);
    const struct capture *capture = capture_find(stream->capture_id);
    if (!capture)
        return ANSWER(status, CU_STREAM_CAPTURE_STATUS_NONE);
    if (id)
        *id = capture->id;
    if (graph)
        *graph = (CUgraph)capture->graph;
    return ANSWER(status, capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                               : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

/* Nodes run in the order in which they were added, so there are no edges to tell of. */
static CUresult no_dependencies(const CUgraphNode **nodes, const CUgraphEdgeData **edges,
                                size_t *count, CUresult result)
{
    if (nodes)
        *nodes = NULL;
    if (edges)
        *edges = NULL;
    if (count)
        *count = 0;
    return result;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(cuThreadExchangeStreamCaptureMode, 10010, INITIALISED);
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode previous = thread_capture_mode;
    thread_capture_mode = *mode;
    return ANSWER(mode, previous);
}

EXPORT_TWINS(cuStreamBeginCapture, _ptsz, 10000, INITIALISED, (CUstream stream),
             begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL))
EXPORT_TWINS(cuStreamBeginCapture_v2, _ptsz, 10010, INITIALISED,
             (CUstream stream, CUstreamCaptureMode mode), begin(stream, mode))
EXPORT_TWINS(cuStreamEndCapture, _ptsz, 10000, INITIALISED, (CUstream stream, CUgraph *graph),
             end(stream, graph))
EXPORT_TWINS(cuStreamIsCapturing, _ptsz, 10000, INITIALISED,
             (CUstream stream, CUstreamCaptureStatus *status),
             get_status(stream, status, NULL, NULL))
EXPORT_TWINS(cuStreamGetCaptureInfo, _ptsz, 10010, INITIALISED,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id),
             get_status(stream, status, id, NULL))
EXPORT_TWINS(cuStreamGetCaptureInfo_v2, _ptsz, 11030, INITIALISED,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
              const CUgraphNode **nodes, size_t *count),
             no_dependencies(nodes, NULL, count, get_status(stream, status, id, graph)))
EXPORT_TWINS(cuStreamGetCaptureInfo_v3, _ptsz, 12030, INITIALISED,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
              const CUgraphNode **nodes, const CUgraphEdgeData **edges, size_t *count),
             no_dependencies(nodes, edges, count, get_status(stream, status, id, graph)))
