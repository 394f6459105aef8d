// BLAKE2b-256 of many short messages, one in each thread.
//
// kernel.ptx is compiled from this file. It also compiles as host C++ inside the
// stand-in driver, which runs threads one by one, so it must use no barriers,
// shuffles or shared memory.

#include "blake2b.cuh"

// Job is the kernels' only parameter, and mirrors job in stream.go. A parameter
// lies in constant memory like a __constant__ variable, but belongs to one
// launch, so that streams with different midstates can run together.
struct Job {
    u64 chain[8];            // the midstate
    u64 counter;             // bytes that the midstate covers
    const ulonglong2 *data;  // messages, each padded with zeros to whole blocks
    const ulonglong2 *spans; // for each message, its offset and length in bytes
    u64 *out;                // four words for each digest, or for the sum
    u64 count;
};

// hashMessage leaves the digest of one message in the first four words of h.
static __device__ __forceinline__ void hashMessage(const Job &job, u64 index, u64 (&h)[8]) {
    const ulonglong2 span = job.spans[index];
    const ulonglong2 *block = job.data + span.x / sizeof *block;
#pragma unroll
    for (int i = 0; i < 8; i++) h[i] = job.chain[i];
    bool last = false;
    for (u64 consumed = 128; !last; consumed += 128, block += 8) {
        u64 m[16];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const ulonglong2 pair = block[i];
            m[2 * i] = pair.x;
            m[2 * i + 1] = pair.y;
        }
        last = consumed >= span.y;
        compress(h, m, job.counter + (last ? span.y : consumed), last);
    }
}

extern "C" __global__ void pwhist_digests(const Job job) {
    const u64 index = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= job.count) return;
    u64 h[8];
    hashMessage(job, index, h);
#pragma unroll
    for (int i = 0; i < 4; i++) job.out[4 * index + i] = h[i];
}

// pwhist_sum adds each digest to the 256-bit integer at job.out.
extern "C" __global__ void pwhist_sum(const Job job) {
    const u64 index = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= job.count) return;
    u64 h[8];
    hashMessage(job, index, h);
    addDigest(job.out, 1, h);
}
