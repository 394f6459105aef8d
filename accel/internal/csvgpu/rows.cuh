// Three kernels that fetch a chunk and guess where its rows start.
//
// The guess is that every quote opens or closes a quoted cell, so that a line break
// ends a row if an even number of quotes precede it. Splitting a row into cells
// then proves that it ends where the next was guessed to start.

#pragma once

#include "layout.cuh"

// matches returns a bit for each of the eight bytes of word that equals b.
static __device__ __forceinline__ u32 matches(u64 word, u8 b) {
    const u64 lows = 0x7f7f7f7f7f7f7f7f;
    const u64 difference = word ^ 0x0101010101010101ull * b;
    const u64 tops = ~(((difference & lows) + lows) | difference | lows);
    return tops * 0x0002040810204081 >> 56;
}

static __device__ __forceinline__ u32 matches(ulonglong2 piece, u8 b) {
    return matches(piece.x, b) | matches(piece.y, b) << 8;
}

// pwhist_csv_fetch reads the host's memory, once and in order, and marks quotes and
// line breaks. One launch thus does what would take a copy for each chunk.
extern "C" __global__ void pwhist_csv_fetch(Job *jobs) {
    const Job &job = jobs[blockIdx.y];
    if (!(job.steps & SPLIT)) return;
    const Slot &slot = *job.slot;
    Work &work = *job.work;
    const u32 length = job.length;
    EACH(i, sizeof(Format) / 16) ((ulonglong2 *)&work.format)[i] = ((const ulonglong2 *)&slot.format)[i];
    EACH(i, tilesOf(job) * (TILE / 16)) {
        const ulonglong2 piece = *(const ulonglong2 *)&slot.data[16 * i];
        *(ulonglong2 *)&work.text[16 * i] = piece;
        const u32 left = 16 * i < length ? length - 16 * i : 0;
        const u32 inText = left < 16 ? (1u << left) - 1 : 0xffff;
        ((u16 *)work.quotes)[i] = matches(piece, '"') & inText;
        ((u16 *)work.breaks)[i] = matches(piece, '\n') & inText;
    }
}

// withinQuotes returns a bit for each byte of the nth 64 that is inside quotes. It
// moves inside on from their start to their end.
static __device__ __forceinline__ u64 withinQuotes(const Work &work, u32 n, u32 &inside) {
    u64 within = work.format.quotes ? work.quotes[n] : 0;
#pragma unroll
    for (int shift = 1; shift < 64; shift *= 2) within ^= within << shift;
    within ^= inside ? ~0ull : 0;
    inside = within >> 63;
    return within;
}

// pwhist_csv_tally counts each tile's rows for both states in which it could start.
extern "C" __global__ void pwhist_csv_tally(Job *jobs) {
    const Job &job = jobs[blockIdx.y];
    if (!(job.steps & SPLIT)) return;
    Work &work = *job.work;
    EACH(tile, tilesOf(job)) {
        Tally tally = {};
#pragma unroll
        for (u32 i = 0; i < TILE / 64; i++) {
            const u32 n = tile * (TILE / 64) + i;
            const u64 within = withinQuotes(work, n, tally.flips);
            tally.ends[0] += __popcll(work.breaks[n] & ~within);
            tally.ends[1] += __popcll(work.breaks[n] & within);
        }
        work.tallies[tile] = tally;
    }
}

// pwhist_csv_rows lists the starts of rows. A chunk has so few tiles that each
// thread adds up all those before its own, which takes no barrier.
extern "C" __global__ void pwhist_csv_rows(Job *jobs) {
    Job &job = jobs[blockIdx.y];
    if (!(job.steps & SPLIT)) return;
    Work &work = *job.work;
    EACH(tile, tilesOf(job)) {
        u32 rows = 0;
        u32 inside = 0;
#pragma unroll 8
        for (u32 earlier = 0; earlier < tile; earlier++) {
            const Tally tally = work.tallies[earlier];
            rows += inside ? tally.ends[1] : tally.ends[0];
            inside ^= tally.flips;
        }
        for (u32 n = tile * (TILE / 64); n < (tile + 1) * (TILE / 64); n++) {
            for (u64 ends = work.breaks[n] & ~withinQuotes(work, n, inside); ends; ends &= ends - 1) {
                rows++;
                if (rows <= MAX_ROWS) work.starts[rows] = 64 * n + __ffsll(ends);
            }
        }
        if (tile == tilesOf(job) - 1) {
            work.starts[0] = 0;
            job.refused = inside || rows > MAX_ROWS || rows * work.format.width > job.length;
            job.rows = job.refused ? 0 : rows;
        }
    }
}
