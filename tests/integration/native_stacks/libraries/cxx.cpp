// A C++ plug-in for a C host: names to demangle, and every way of unwinding through destructors.
#include <cuda.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#define FRAME __attribute__((noinline))

static volatile int returns; // counting after a call keeps it from becoming a jump
static CUcontext context;
static size_t request;

namespace model
{
template <typename Element> struct Layer {
    static FRAME void reserve(size_t bytes)
    {
        CUdeviceptr address;
        if (cuMemAlloc(&address, bytes) != CUDA_SUCCESS)
            std::abort();
    }
};

template <size_t... Sizes> FRAME void stack(size_t bytes)
{
    Layer<float>::reserve(bytes);
    returns = returns + sizeof...(Sizes);
}

template <size_t... Sizes> void expand(size_t bytes, std::index_sequence<Sizes...>)
{
    stack<Sizes...>(bytes);
}
} // namespace model

struct Guard {
    const char *name;
    ~Guard()
    {
        std::printf("destroyed %s\n", name);
    }
};

// From a signal handler, so that the library has to load its unwinder.
static void allocate_in_handler()
{
    cuCtxSetCurrent(context);
    std::signal(SIGUSR1, [](int) { model::Layer<char>::reserve(request); });
    std::raise(SIGUSR1);
}

static void *be_cancelled(void *)
{
    Guard guard{"on cancellation"};
    allocate_in_handler();
    pthread_cancel(pthread_self());
    for (;;)
        pause();
}

static void *leave(void *)
{
    Guard guard{"on pthread_exit"};
    allocate_in_handler();
    pthread_exit(nullptr);
}

extern "C" void ask(size_t bytes)
{
    model::Layer<float>::reserve(bytes);
    returns = returns + 1;
}

extern "C" void ask_long(size_t bytes)
{
    model::expand(bytes, std::make_index_sequence<150>());
}

extern "C" void ask_too_long(size_t bytes)
{
    model::expand(bytes, std::make_index_sequence<600>());
}

extern "C" void unwind(size_t bytes)
{
    request = bytes;
    cuCtxGetCurrent(&context);
    try {
        Guard guard{"on throw"};
        allocate_in_handler();
        throw std::runtime_error("caught");
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    for (auto run : {be_cancelled, leave}) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, run, nullptr) || pthread_join(thread, nullptr))
            std::abort();
    }
}
