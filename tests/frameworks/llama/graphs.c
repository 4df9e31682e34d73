/* ggml updates its graph in place of making another. Kernels do nothing, so neither need that. */
int cudaGraphExecUpdate(void *executable, void *graph, void *outcome)
{
    (void)executable, (void)graph, (void)outcome;
    return 0;
}
