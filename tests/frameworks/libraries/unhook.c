/* Preloaded ahead of the library, it swallows what PyTorch's allocator says about tensors. To the
 * library that is a PyTorch whose allocator says nothing. */
void swallow(void) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

void swallow(void)
{
}
