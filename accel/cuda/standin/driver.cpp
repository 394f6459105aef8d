// A stand-in for libcuda.so.1 that runs the kernels on the host, one thread at a
// time. It tests their source and the calls around it, not the PTX.
//
// It is stricter than a real driver. Queued work runs only when its stream is
// synchronized; new memory holds junk; and a call fails if the calling thread has
// no context, if a copy leaves its allocation or uses unpinned memory, or if
// memory is freed while a stream may use it.
//
// STANDIN_FAULT="CALL N CODE" makes the Nth use of CALL return CODE. Tests do the
// same through standin_fault.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#define __device__
#define __global__
#define __forceinline__ inline
struct alignas(16) ulonglong2 { unsigned long long x, y; };
static struct { unsigned x, y; } gridDim, blockIdx, blockDim, threadIdx;
static int __popcll(unsigned long long word) { return __builtin_popcountll(word); }
static int __ffsll(long long word) { return __builtin_ffsll(word); }
static unsigned long long atomicAdd(unsigned long long *word, unsigned long long addend) {
    return (*word += addend) - addend;
}
#include "../kernel.cu"
namespace csv {
#include "../../internal/csvgpu/kernel.cu"
}

namespace {

enum Result {
    SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100,
    INVALID_DEVICE = 101, INVALID_CONTEXT = 201, NO_BINARY_FOR_GPU = 209, INVALID_PTX = 218,
    UNSUPPORTED_PTX_VERSION = 222, INVALID_HANDLE = 400, ILLEGAL_STATE = 401, NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700, LAUNCH_FAILED = 719,
};

// A Kernel has one of the two functions.
struct Kernel { void (*ofMessages)(Job); void (*ofCSV)(csv::Job *); };
#define CSV_KERNEL(name) {#name, {nullptr, csv::name}}
const std::map<std::string, Kernel> kernels = {
    {"pwhist_digests", {pwhist_digests, nullptr}}, {"pwhist_sum", {pwhist_sum, nullptr}},
    CSV_KERNEL(pwhist_csv_fetch), CSV_KERNEL(pwhist_csv_tally), CSV_KERNEL(pwhist_csv_rows),
    CSV_KERNEL(pwhist_csv_cells), CSV_KERNEL(pwhist_csv_hash), CSV_KERNEL(pwhist_csv_return),
};
struct Grid { unsigned rows, blocks, threads; };

using Allocations = std::map<char *, size_t>;
struct Work { const void *uses[2]; std::function<Result()> run; };
using Stream = std::vector<Work>;

std::mutex mutex;
bool initialized;
int context; // its reference count; its address is its handle
thread_local int pushed;
Allocations pinned, onDevice;
std::map<void *, Stream> streams;
std::map<void *, std::string> modules;
std::map<void *, void *> events; // the stream in which each was recorded
size_t handles;
int mostBusyStreams;
struct { char call[64]; int countdown, code; } fault;

enum Needs { NOTHING, INIT, CONTEXT };

int admit(const char *call, Needs needs) {
    if (fault.countdown > 0 && !strcmp(call, fault.call) && --fault.countdown == 0) return fault.code;
    if (needs >= INIT && !initialized) return NOT_INITIALIZED;
    if (needs >= CONTEXT && (pushed == 0 || context == 0)) return INVALID_CONTEXT;
    return SUCCESS;
}

#define ENTER(needs) \
    std::lock_guard<std::mutex> lock(mutex); \
    if (int refusal = admit(__func__, needs)) return refusal

bool holds(const Allocations &memory, const void *start, size_t size) {
    auto found = memory.upper_bound((char *)start);
    return found != memory.begin() && (--found, (char *)start + size <= found->first + found->second);
}

Result allocate(Allocations &memory, void **out, size_t size) {
    if (posix_memalign(out, 256, size)) return OUT_OF_MEMORY;
    memset(*out, 0xa5, size);
    memory[(char *)*out] = size;
    return SUCCESS;
}

Result release(Allocations &memory, void *start) {
    auto found = memory.find((char *)start);
    if (found == memory.end()) return INVALID_VALUE;
    for (auto &[handle, stream] : streams)
        for (auto &work : stream)
            for (auto use : work.uses)
                if (holds({*found}, use, 1)) return ILLEGAL_STATE;
    memory.erase(found);
    free(start);
    return SUCCESS;
}

Result enqueue(void *stream, Work work) {
    if (!streams.count(stream)) return INVALID_HANDLE;
    streams[stream].push_back(work);
    int busy = 0;
    for (auto &[handle, queue] : streams) busy += !queue.empty();
    mostBusyStreams = std::max(mostBusyStreams, busy);
    return SUCCESS;
}

Result enqueueCopy(void *stream, const Allocations &toMemory, void *to, const Allocations &fromMemory, void *from, size_t size) {
    if (!holds(toMemory, to, size) || !holds(fromMemory, from, size)) return INVALID_VALUE;
    return enqueue(stream, {{to, from}, [=] { memcpy(to, from, size); return SUCCESS; }});
}

template <class Thread> Result runThreads(Grid grid, Thread thread) {
    gridDim = {grid.blocks, grid.rows};
    blockDim = {grid.threads, 1};
    for (blockIdx.y = 0; blockIdx.y < grid.rows; blockIdx.y++)
        for (blockIdx.x = grid.blocks; blockIdx.x-- > 0;) // backwards: a GPU promises no order
            for (threadIdx.x = 0; threadIdx.x < grid.threads; threadIdx.x++) thread();
    return SUCCESS;
}

Result runOnMessages(void (*kernel)(Job), Job job, Grid grid) {
    const size_t results = kernel == pwhist_sum ? 1 : job.count;
    if (!holds(onDevice, job.out, 32 * results) || !holds(onDevice, job.spans, 16 * job.count)) return ILLEGAL_ADDRESS;
    if (((size_t)job.data | (size_t)job.spans) % 16) return ILLEGAL_ADDRESS;
    for (u64 i = 0; i < job.count; i++) {
        const u64 blocks = (std::max(job.spans[i].y, 1ull) + 127) / 128;
        if (!holds(onDevice, (char *)job.data + job.spans[i].x, 128 * blocks)) return ILLEGAL_ADDRESS;
    }
    return runThreads(grid, [&] { kernel(job); });
}

Result runOnCSV(void (*kernel)(csv::Job *), csv::Job *jobs, Grid grid) {
    if (!holds(onDevice, jobs, grid.rows * sizeof *jobs)) return ILLEGAL_ADDRESS;
    for (unsigned i = 0; i < grid.rows; i++)
        if (!holds(pinned, jobs[i].slot, sizeof(csv::Slot)) || !holds(onDevice, jobs[i].work, sizeof(csv::Work))) return ILLEGAL_ADDRESS;
    return runThreads(grid, [&] { kernel(jobs); });
}

Result synchronize(void *stream) {
    if (!streams.count(stream)) return INVALID_HANDLE;
    Stream queue;
    queue.swap(streams[stream]);
    for (auto &work : queue)
        if (Result failure = work.run()) return failure;
    return SUCCESS;
}

void setFault(const char *text) {
    fault = {};
    if (text && sscanf(text, "%63s %d %d", fault.call, &fault.countdown, &fault.code) != 3) fault = {};
}

__attribute__((constructor)) void readEnvironment() { setFault(getenv("STANDIN_FAULT")); }

} // namespace

extern "C" {

// standin_fault replaces the fault, and says whether the one before has happened.
int standin_fault(const char *text) {
    std::lock_guard<std::mutex> lock(mutex);
    const bool happened = fault.code != 0 && fault.countdown == 0;
    setFault(text);
    return happened;
}

// standin_live counts what has been acquired and not released.
int standin_live() {
    std::lock_guard<std::mutex> lock(mutex);
    return context + modules.size() + streams.size() + events.size() + pinned.size() + onDevice.size();
}

// standin_overlap returns the most streams that had work at once since it last did.
int standin_overlap() {
    std::lock_guard<std::mutex> lock(mutex);
    const int most = mostBusyStreams;
    mostBusyStreams = 0;
    return most;
}

int cuGetErrorName(int code, const char **name) {
#define NAME(result) case result: *name = "CUDA_ERROR_" #result; return SUCCESS
    switch (code) {
        NAME(INVALID_VALUE); NAME(OUT_OF_MEMORY); NAME(NOT_INITIALIZED); NAME(NO_DEVICE);
        NAME(INVALID_DEVICE); NAME(INVALID_CONTEXT); NAME(NO_BINARY_FOR_GPU); NAME(INVALID_PTX);
        NAME(UNSUPPORTED_PTX_VERSION); NAME(INVALID_HANDLE); NAME(ILLEGAL_STATE); NAME(NOT_FOUND);
        NAME(ILLEGAL_ADDRESS); NAME(LAUNCH_FAILED);
    }
    *name = nullptr;
    return INVALID_VALUE;
}

int cuInit(unsigned flags) {
    ENTER(NOTHING);
    if (flags) return INVALID_VALUE;
    initialized = true;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER(INIT);
    *device = 0;
    return ordinal ? INVALID_DEVICE : SUCCESS;
}

int cuDeviceGetName(char *name, int size, int device) {
    ENTER(INIT);
    snprintf(name, size, "stand-in driver, no GPU");
    return device ? INVALID_DEVICE : SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **out, int device) {
    ENTER(INIT);
    if (device) return INVALID_DEVICE;
    context++;
    *out = &context;
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER(INIT);
    if (device || context == 0) return INVALID_CONTEXT;
    context--;
    return SUCCESS;
}

int cuCtxPushCurrent_v2(void *handle) {
    ENTER(INIT);
    if (handle != &context || context == 0) return INVALID_CONTEXT;
    pushed++;
    return SUCCESS;
}

int cuCtxPopCurrent_v2(void **out) {
    if (pushed == 0) return INVALID_CONTEXT;
    pushed--; // even if it is to fail, so that later calls on this thread are still checked
    ENTER(INIT);
    *out = &context;
    return SUCCESS;
}

int cuModuleLoadData(void **out, const char *ptx) {
    ENTER(CONTEXT);
    if (!strstr(ptx, "\n.version ")) return INVALID_PTX;
    modules[*out = (void *)++handles] = ptx;
    return SUCCESS;
}

int cuModuleUnload(void *module) {
    ENTER(CONTEXT);
    return modules.erase(module) ? SUCCESS : INVALID_HANDLE;
}

int cuModuleGetFunction(const Kernel **out, void *module, const char *name) {
    ENTER(CONTEXT);
    if (!modules.count(module)) return INVALID_HANDLE;
    if (!kernels.count(name)) return NOT_FOUND;
    *out = &kernels.at(name);
    const std::string first = std::string(name) + "_param_0";
    const std::string parameter = (*out)->ofCSV ? ".u64 " + first + "\n" : first + "[" + std::to_string(sizeof(Job)) + "]";
    if (modules[module].find(parameter) == std::string::npos) return NOT_FOUND;
    return SUCCESS;
}

int cuStreamCreate(void **out, unsigned flags) {
    ENTER(CONTEXT);
    if (flags > 1) return INVALID_VALUE;
    streams[*out = (void *)++handles];
    return SUCCESS;
}

int cuStreamDestroy_v2(void *stream) {
    ENTER(CONTEXT);
    if (!streams.count(stream)) return INVALID_HANDLE;
    if (!streams[stream].empty()) return ILLEGAL_STATE;
    streams.erase(stream);
    return SUCCESS;
}

int cuStreamSynchronize(void *stream) {
    ENTER(CONTEXT);
    return synchronize(stream);
}

int cuEventCreate(void **out, unsigned flags) {
    ENTER(CONTEXT);
    if (flags > 3) return INVALID_VALUE;
    events[*out = (void *)++handles];
    return SUCCESS;
}

int cuEventDestroy_v2(void *event) {
    ENTER(CONTEXT);
    return events.erase(event) ? SUCCESS : INVALID_HANDLE;
}

int cuEventRecord(void *event, void *stream) {
    ENTER(CONTEXT);
    if (!events.count(event) || !streams.count(stream)) return INVALID_HANDLE;
    events[event] = stream;
    return SUCCESS;
}

int cuEventSynchronize(void *event) {
    ENTER(CONTEXT);
    if (!events.count(event)) return INVALID_HANDLE;
    return synchronize(std::exchange(events[event], nullptr));
}

int cuMemAlloc_v2(void **out, size_t size) {
    ENTER(CONTEXT);
    return allocate(onDevice, out, size);
}

int cuMemFree_v2(void *start) {
    ENTER(CONTEXT);
    return release(onDevice, start);
}

int cuMemHostAlloc(void **out, size_t size, unsigned flags) {
    ENTER(CONTEXT);
    return flags > 7 ? INVALID_VALUE : allocate(pinned, out, size);
}

int cuMemHostGetDevicePointer_v2(void **out, void *start, unsigned flags) {
    ENTER(CONTEXT);
    *out = start;
    return flags || !holds(pinned, start, 1) ? INVALID_VALUE : SUCCESS;
}

int cuMemFreeHost(void *start) {
    ENTER(CONTEXT);
    return release(pinned, start);
}

int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size, void *stream) {
    ENTER(CONTEXT);
    return enqueueCopy(stream, onDevice, to, pinned, from, size);
}

int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) {
    ENTER(CONTEXT);
    return enqueueCopy(stream, pinned, to, onDevice, from, size);
}

int cuMemsetD8Async(void *to, unsigned char value, size_t size, void *stream) {
    ENTER(CONTEXT);
    if (!holds(onDevice, to, size)) return INVALID_VALUE;
    return enqueue(stream, {{to, to}, [=] { memset(to, value, size); return SUCCESS; }});
}

int cuLaunchKernel(const Kernel *kernel, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned shared, void *stream, void **params, void **extra) {
    ENTER(CONTEXT);
    if (!kernel) return INVALID_HANDLE;
    if (gridX == 0 || gridY == 0 || gridY > 65535 || blockX == 0 || blockX > 1024) return INVALID_VALUE;
    if (gridZ * blockY * blockZ != 1 || shared || extra) return INVALID_VALUE;
    const Grid grid = {gridY, gridX, blockX};
    if (kernel->ofCSV) {
        csv::Job *const jobs = *(csv::Job **)params[0];
        return enqueue(stream, {{jobs, jobs}, [=] { return runOnCSV(kernel->ofCSV, jobs, grid); }});
    }
    const Job job = *(Job *)params[0];
    return enqueue(stream, {{job.data, job.out}, [=] { return runOnMessages(kernel->ofMessages, job, grid); }});
}

} // extern "C"
