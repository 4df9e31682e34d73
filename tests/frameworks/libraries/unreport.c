/* Preloaded ahead of the library, it swallows what PyTorch's allocator says when it gives up. The
 * library then sees what it does of PyTorch 2.11 on a MIG instance, which asserts on NVML first. */
void swallow(void) __asm__("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");

void swallow(void)
{
}
