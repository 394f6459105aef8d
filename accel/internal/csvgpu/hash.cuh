// The kernel that hashes rows, one in each thread, and the one that hands the
// results over. A record's words exist only in registers, a block at a time.

#pragma once

#include "../../cuda/blake2b.cuh"
#include "layout.cuh"

// The tags of package record.
constexpr u64 NULL_TAG = 0;
constexpr u64 TEXT_TAG = 1;

// A Record gives the words of a row's message in order, and then zeros.
struct Record {
    const Work &work;
    u32 row, rows;
    u64 position;
    u32 leading;   // words still to come before the first field: the position and the header
    u32 field = 0; // the next one
    Cell rest = {}; // of the payload under way

    __device__ __forceinline__ Cell cellOf(u32 n) const { return work.cells[work.format.fields[n] * rows + row]; }

    // size returns the bytes of the message, before any is taken.
    __device__ __forceinline__ u32 size() const {
        u32 words = leading + work.format.fieldCount;
        for (u32 n = 0; n < work.format.fieldCount; n++) {
            const u32 length = cellOf(n).length;
            words += length == NULL_LENGTH ? 0 : (length + 7) / 8;
        }
        return 8 * words;
    }

    __device__ __forceinline__ u64 nextOfPayload() {
        const u64 *aligned = (const u64 *)&work.text[rest.start & ~7u];
        const u32 shift = 8 * (rest.start & 7);
        const u64 word = aligned[0] >> shift | aligned[1] << 1 << (63 - shift);
        const u32 taken = rest.length < 8 ? rest.length : 8;
        rest.start += taken;
        rest.length -= taken;
        return word & ~0ull >> (64 - 8 * taken);
    }

    __device__ __forceinline__ u64 next() {
        if (rest.length > 0) return nextOfPayload();
        if (leading > 0) return --leading ? position : work.format.header;
        if (field == work.format.fieldCount) return 0;
        rest = cellOf(field);
        const bool null = rest.length == NULL_LENGTH;
        if (null) rest.length = 0;
        return rest.length | (null ? NULL_TAG : TEXT_TAG) << 32 | (u64)field++ << 40;
    }
};

// hashRow leaves the digest of a row in the first four words of h.
static __device__ __forceinline__ void hashRow(const Job &job, u32 row, u64 (&h)[8]) {
    Record record = {*job.work, row, job.rows, job.position + row, 1 + job.placed};
    const u32 length = job.tailLength + record.size();
    // The prefix need not end on a word, so each word of the record is shared between two of the block.
    const u32 tailWords = job.tailLength / 8;
    const u32 shift = 8 * (job.tailLength % 8);
    u64 carried = job.tail[tailWords];
#pragma unroll
    for (int i = 0; i < 8; i++) h[i] = job.chain[i];
    for (u32 done = 0; done < length; done += 128) {
        u64 m[16];
#pragma unroll
        for (u32 i = 0; i < 16; i++) {
            if (done == 0 && i < tailWords) {
                m[i] = job.tail[i];
                continue;
            }
            const u64 word = record.next();
            m[i] = carried | word << shift;
            carried = word >> 1 >> (63 - shift);
        }
        const bool last = done + 128 >= length;
        compress(h, m, job.counter + (last ? length : done + 128), last);
    }
}

extern "C" __global__ void pwhist_csv_hash(Job *jobs) {
    Job &job = jobs[blockIdx.y];
    if (!(job.steps & HASH) || job.refused) return;
    Work &work = *job.work;
    EACH(row, job.rows) {
        u64 h[8];
        hashRow(job, row, h);
        addDigest(&job.sums[0][row % SUMS], SUMS, h);
        if (work.format.returnsDigests && row < MAX_DIGESTS) {
            work.digests[2 * row] = {h[0], h[1]};
            work.digests[2 * row + 1] = {h[2], h[3]};
        }
    }
}

// pwhist_csv_return writes the results to the host's memory, in order, as the bus likes.
extern "C" __global__ void pwhist_csv_return(Job *jobs) {
    Job &job = jobs[blockIdx.y];
    const Work &work = *job.work;
    if (!(job.steps & HASH) || job.refused || !work.format.returnsDigests) return;
    Slot &slot = *job.slot;
    const u32 rows = job.rows;
    const u32 columns = work.format.returnedCount;
    const u32 digestsAt = wholeTiles(job.length);
    const u32 cellsAt = digestsAt + 32 * rows;
    const u32 textAt = wholeTiles(cellsAt + 8 * rows * columns);
    const u32 textBytes = columns > 0 && job.rewritten ? digestsAt : 0;
    if (textAt + textBytes > SLOT_DATA) {
        job.refused = 1;
        return;
    }
    EACH(once, 1) job.textAt = textBytes ? textAt : 0;
    EACH(i, 2 * rows) *(ulonglong2 *)&slot.data[digestsAt + 16 * i] = work.digests[i];
    EACH(i, rows * columns) *(Cell *)&slot.data[cellsAt + 8 * i] = work.cells[work.format.returned[i % columns] * rows + i / columns];
    EACH(i, textBytes / 16) *(ulonglong2 *)&slot.data[textAt + 16 * i] = *(const ulonglong2 *)&work.text[16 * i];
}
