#include "shim/stacks/native/libraries.h"

#include <string.h>

#include "shim/loader/vendor.h"
#include "tracker/analysis/framework.h"

static const struct library_signs known[] = {
    [FIRST_NAMED_LIBRARY] =
        {"nccl", .own_files = "libnccl", .functions = "pnccl",
         .families =
             "ncclComm ncclGroup ncclAll ncclBroadcast ncclReduce ncclSend ncclRecv ncclMem "
             "ncclCuda ncclCuMem ncclProxy ncclInit ncclAsync ncclTransport ncclNvls ncclLaunch "
             "ncclEnqueue"},
    {"cublas", .own_files = "libcublas", .functions = "cublas"},
    {"cudnn", .own_files = "libcudnn", .functions = "cudnn", .symbols = "_ZN5cudnn"},
    {"cufft", .own_files = "libcufft libcufftw", .functions = "cufft"},
    {"triton", .files = "libtriton __triton_launcher", .folders = "triton .triton",
     .symbols = "_ZN6triton"},
    {"tensorrt", .files = "libnvinfer libnvonnxparser",
     .folders = "tensorrt tensorrt_libs tensorrt_bindings", .functions = "createInfer",
     .symbols = "_ZN8nvinfer1"},
};

/* How the files' names start of other libraries, which reports call by those names. */
static const char unnamed[] =
    "librccl librocblas libhipblas libMIOpen libhccl libbkcl libxpuapi libcusolver libcusparse "
    "libcurand libcufile libcutensor libcupti libnv libnpp libuct libucc libmpi libfabric";

#define FIRST_FRAMEWORK COUNT_OF(known)
#define LIBRARIES (FIRST_FRAMEWORK + registry_count(frameworks))

static const struct library_signs *signs_of(enum library library)
{
    return library < FIRST_FRAMEWORK ? &known[library]
                                     : &registry_at(frameworks, library - FIRST_FRAMEWORK)->library;
}

static bool is_anything(const char *rest)
{
    return rest;
}

static bool is_capital(const char *rest)
{
    return *rest >= 'A' && *rest <= 'Z';
}

/* libcublasLt and auditwheel's libnccl-1a2b3c4d are of the family; libtorchvision is not. */
static bool ends_word(const char *rest)
{
    return *rest < 'a' || *rest > 'z';
}

static bool starts_with(const char *text, const char *words, bool (*accepts)(const char *rest))
{
    while (words && *words) {
        size_t length = strcspn(words, " ");

        if (!strncmp(text, words, length) && accepts(text + length))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

/* A folder with a lib of its own is an environment, which people name after anything. */
static bool ends_package(const char *rest)
{
    return *rest == '/' && !starts_with(rest, "/lib/ /lib64/", is_anything);
}

static enum library library_of_package(const char *folder)
{
    for (enum library library = 0; library < LIBRARIES; library++) {
        if (starts_with(folder, signs_of(library)->folders, ends_package))
            return library;
    }
    return LIBRARY_UNKNOWN;
}

/* The last package folder decides; one that is installed has only itself to go by. */
static enum library library_of_folder(const char *path)
{
    enum library found = LIBRARY_UNKNOWN, here;
    bool installed = false;

    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (starts_with(slash, "/site-packages/ /dist-packages/", is_anything)) {
            found = library_of_package(strchr(slash + 1, '/') + 1);
            installed = true;
        } else if (!installed && (here = library_of_package(slash + 1))) {
            found = here;
        }
    }
    return found;
}

const char *library_name(enum library library)
{
    return signs_of(library)->name;
}

bool library_is_known(const char *owner)
{
    for (size_t i = FIRST_NAMED_LIBRARY; i < COUNT_OF(known); i++) {
        if (starts_with(owner, known[i].name, is_anything))
            return true;
    }
    return starts_with(owner, unnamed, is_anything);
}

enum library library_of_path(const char *path, bool *alone)
{
    const char *file = basename(path);

    if ((*alone = vendor_owns_file(path)))
        return LIBRARY_VENDOR;
    for (enum library library = 0; library < LIBRARIES; library++) {
        *alone = starts_with(file, signs_of(library)->own_files, ends_word);
        if (*alone || starts_with(file, signs_of(library)->files, ends_word))
            return library;
    }
    return strstr(file, ".so") ? library_of_folder(path) : LIBRARY_UNKNOWN;
}

enum library library_of_symbol(const char *symbol)
{
    bool is_mangled = starts_with(symbol, "_Z", is_anything);
    const char *function = is_mangled ? symbol + strspn(symbol, "_ZNL0123456789") : symbol;

    registry_each (vendor, vendors) {
        if (starts_with(symbol, (*vendor)->runtime_entries, is_anything))
            return LIBRARY_VENDOR_ENTRY;
        if (is_mangled &&
            starts_with(symbol + strspn(symbol, "_ZL"), (*vendor)->runtime_templates, is_anything))
            return LIBRARY_VENDOR_TEMPLATE;
        if (starts_with(symbol, (*vendor)->runtime_internals, is_anything))
            return LIBRARY_VENDOR;
    }
    for (enum library library = 0; library < LIBRARIES; library++) {
        if (starts_with(symbol, signs_of(library)->symbols, is_anything) ||
            starts_with(function, signs_of(library)->functions, is_capital) ||
            starts_with(function, signs_of(library)->families, is_anything))
            return library;
    }
    return LIBRARY_UNKNOWN;
}
