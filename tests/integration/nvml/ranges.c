/* Allocates inside NVTX ranges. Each block has a size of its own, and is never freed. */
#include <nvtx3/nvToolsExt.h>

#include "tests/support/case.h"

static nvtxEventAttributes_t *event(nvtxMessageType_t type, nvtxMessageValue_t message)
{
    static nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                               .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};

    attributes.messageType = type;
    attributes.message = message;
    return &attributes;
}

#define TEXT(text) event(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = (text)})
#define WIDE(text) event(NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){.unicode = (text)})
#define KEPT(handle) \
    event(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){.registered = (handle)})

static void fill_and_pop(nvtxDomainHandle_t domain, size_t mebibytes)
{
    allocate(mebibytes * MiB);
    if (domain)
        nvtxDomainRangePop(domain);
    else
        nvtxRangePop();
}

static void forms(void)
{
    char passing[] = "registered";
    nvtxDomainHandle_t domain = nvtxDomainCreateA("domain"), wide = nvtxDomainCreateW(L"wide");
    nvtxStringHandle_t registered = nvtxDomainRegisterStringA(domain, passing);

    *passing = '?';
    use_device(0);
    nvtxRangePushA("text");
    fill_and_pop(NULL, 1);
    nvtxRangePushW(L"wide \u00e9\u4e16\U0001f600");
    fill_and_pop(NULL, 2);
    nvtxRangePushEx(TEXT("event"));
    fill_and_pop(NULL, 3);
    nvtxDomainRangePushEx(domain, WIDE(L"wide event"));
    fill_and_pop(domain, 4);
    nvtxDomainRangePushEx(domain, KEPT(registered));
    fill_and_pop(domain, 5);
    nvtxDomainRangePushEx(wide, KEPT(nvtxDomainRegisterStringW(wide, L"wide registered")));
    fill_and_pop(wide, 6);
    nvtxRangePushA(NULL);
    fill_and_pop(NULL, 7);
    allocate(8 * MiB);
}

static void crossing(void)
{
    nvtxDomainHandle_t first = nvtxDomainCreateA("first"), second = nvtxDomainCreateA("second");

    use_device(0);
    EXPECT(nvtxDomainRangePushEx(first, TEXT("older")), 0);
    EXPECT(nvtxDomainRangePushEx(second, TEXT("newer")), 0);
    REQUIRE(nvtxRangePop() < 0);
    EXPECT(nvtxDomainRangePop(first), 0);
    fill_and_pop(second, 1);
    for (int level = 0; level < 100; level++)
        EXPECT(nvtxRangePushA("deep"), level);
    for (int level = 100; level--;)
        EXPECT(nvtxRangePop(), level);
    allocate(2 * MiB);
}

static void show_tool(void)
{
    const char *tool = getenv("NVTX_INJECTION64_PATH");
    int level = nvtxRangePushA("range");

    use_device(0);
    allocate(MiB);
    printf("%s\n%s\n%s\n", tool ? tool : "no tool", level < 0 ? "untracked" : "tracked",
           dlopen("libmemtrack.so", RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "not loaded");
}

MAIN(CASE(forms), CASE(crossing), CASE(show_tool))
