// What the host and the kernels share. Format, Slot and Job mirror layout.go.

#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

constexpr u32 MAX_TEXT = 256 << 10;  // bytes of a chunk
constexpr u32 SLOT_DATA = 896 << 10; // bytes of a chunk and its results
constexpr u32 MAX_COLUMNS = 1024;
constexpr u32 MAX_NULLS = 8;
constexpr u32 MAX_SPELLING = 63;
// One thread reads a row from end to end, and the whole launch waits for it.
constexpr u32 MAX_ROW = 16 << 10;
// A row that is not refused has a byte and a line break.
constexpr u32 MAX_ROWS = MAX_TEXT / 2;
// More would not fit in a slot.
constexpr u32 MAX_DIGESTS = SLOT_DATA / 32;
// A tile is the text in which one thread looks for the ends of rows.
constexpr u32 TILE = 1024;
// Each thread of a warp adds to a sum of its own, so that none waits for another.
constexpr u32 SUMS = 32;

struct Spelling {
    u8 length;
    u8 bytes[MAX_SPELLING];
};

struct alignas(16) Format {
    u64 header;           // a record's first word
    u32 width;            // columns
    u32 mostCells;        // in a row; those past width must be empty
    u32 fieldCount;
    u32 returnedCount;
    u32 nullCount;
    u32 lastNameLength;   // of the header's last cell
    u8 delimiter;
    u8 quotes;            // whether a quote can open a cell
    u8 highestLead;       // the highest first byte of a character to accept
    u8 watchesHeader;
    u8 returnsDigests;
    u8 unused[27];
    Spelling firstName;   // the header's first cell
    Spelling nulls[MAX_NULLS];
    u16 fields[MAX_COLUMNS];   // each field's column
    u16 returned[MAX_COLUMNS]; // the columns whose cells the host wants
};
static_assert(sizeof(Format) % 128 == 0, "text that starts on a whole line crosses the bus in the fewest requests");

struct alignas(8) Cell {
    u32 start, length;
};
constexpr u32 NULL_LENGTH = ~0u;

// A Slot is a chunk's pinned memory on the host. After the text, from the next
// multiple of TILE, come the digests of the rows, the returned cells and, if any
// cell was unescaped, the text in which they lie. The device never writes to the
// first text, so the processor can still read the chunk after any failure.
struct Slot {
    Format format;
    u8 data[SLOT_DATA];
};

// A Tally says what a tile does to the count of rows.
struct alignas(8) Tally {
    u16 ends[2]; // of rows, if the tile starts outside quotes and if it starts inside
    u32 flips;   // whether it has an odd number of quotes
};

// Work is a chunk's memory on the device.
struct Work {
    Format format;
    alignas(16) u8 text[MAX_TEXT + 16]; // a load may pass the last cell's end
    u64 quotes[MAX_TEXT / 64];          // a bit for each byte
    u64 breaks[MAX_TEXT / 64];
    Tally tallies[MAX_TEXT / TILE];
    u32 starts[MAX_ROWS + 1];
    Cell cells[MAX_TEXT];               // column after column; each cell ends with a byte of its own
    ulonglong2 digests[2 * MAX_DIGESTS];
};
static_assert(sizeof(Work) <= 4 << 20, "workBytes in layout.go is too small");

enum Step : u32 { SPLIT = 1, HASH = 2 };

// A Job is what is asked of one chunk, and the answer. A launch has a row of
// blocks for each job.
struct Job {
    Slot *slot;
    Work *work;
    u32 length; // of the text, which ends with a line break
    u32 steps;

    // SPLIT sets these.
    u32 rows;
    u32 refused;
    u32 rewritten; // whether a cell has been unescaped

    // HASH takes these, and sets the last two.
    u32 placed;    // whether a message starts with its row's position
    u64 position;  // of the first row
    u64 chain[8];  // the midstate
    u64 counter;   // bytes that the midstate covers
    u64 tailLength;
    u64 tail[17];  // the rest of the prefix, and zeros
    u64 sums[4][SUMS];
    u64 textAt;    // where the returned cells' text is in the slot
};

// EACH spreads the numbers below count over the threads of a job.
#define EACH(i, count) \
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x, i##End = (count); i < i##End; i += gridDim.x * blockDim.x)

static __device__ __forceinline__ u32 wholeTiles(u32 bytes) { return (bytes + TILE - 1) / TILE * TILE; }
static __device__ __forceinline__ u32 tilesOf(const Job &job) { return wholeTiles(job.length) / TILE; }
