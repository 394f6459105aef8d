// The kernel that splits rows into cells, one row in each thread.
//
// It must agree with the scanner of package csv on every row that it accepts. It
// refuses a chunk with any row that the scanner would lose, pass over or remark on.

#pragma once

#include "layout.cuh"

// A Cursor is a thread's place in its row.
struct Cursor {
    u32 at;
    u32 last; // the line break that is to end the row
    u32 bits; // of all the cell's bytes together
};

// readPlain reads a cell without quotes, and stops at the byte that ends it.
static __device__ __forceinline__ bool readPlain(const Work &work, Cursor &c, Cell &cell) {
    const u8 delimiter = work.format.delimiter;
    cell.start = c.at;
    u8 b = work.text[c.at];
    while (b != delimiter && b != '\n') {
        c.bits |= b;
        b = work.text[++c.at];
    }
    cell.length = c.at - cell.start;
    if (b == delimiter) return true;
    if (cell.length > 0 && work.text[c.at - 1] == '\r') cell.length--;
    return c.at == c.last;
}

// readQuoted is readPlain for a quoted cell. It halves doubled quotes and turns
// CR LF into LF, where they lie.
static __device__ __forceinline__ bool readQuoted(Job &job, Work &work, Cursor &c, Cell &cell) {
    cell.start = ++c.at;
    u32 end = c.at;
    for (;;) {
        if (c.at >= c.last) return false;
        const u8 b = work.text[c.at++];
        if (b == '"') {
            if (work.text[c.at] != '"') break;
            c.at++;
        } else if (b == '\r' && work.text[c.at] == '\n') {
            continue;
        }
        c.bits |= b;
        if (end + 1 != c.at) work.text[end] = b;
        end++;
    }
    cell.length = end - cell.start;
    if (end + 1 != c.at) job.rewritten = 1;
    if (c.at + 1 == c.last && work.text[c.at] == '\r') c.at++;
    return c.at == c.last || work.text[c.at] == work.format.delimiter;
}

// isUTF8 follows table 3-7 of the Unicode standard.
static __device__ __forceinline__ bool isUTF8(const Work &work, Cell cell) {
    const u32 end = cell.start + cell.length;
    for (u32 at = cell.start; at < end;) {
        const u8 lead = work.text[at++];
        if (lead < 0x80) continue;
        if (lead < 0xc2 || lead > work.format.highestLead) return false;
        u8 low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        u8 high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
        for (u32 more = 1 + (lead >= 0xe0) + (lead >= 0xf0); more > 0; more--, at++) {
            if (at == end || work.text[at] < low || work.text[at] > high) return false;
            low = 0x80;
            high = 0xbf;
        }
    }
    return true;
}

static __device__ __forceinline__ bool spells(const Work &work, Cell cell, const Spelling &spelling) {
    if (cell.length != spelling.length) return false;
    for (u32 i = 0; i < cell.length; i++)
        if (work.text[cell.start + i] != spelling.bytes[i]) return false;
    return true;
}

static __device__ __forceinline__ bool isNull(const Work &work, Cell cell) {
    for (u32 i = 0; i < work.format.nullCount; i++)
        if (spells(work, cell, work.format.nulls[i])) return true;
    return false;
}

// startsLikeHeader reports whether a first cell is the header's, which may have
// kept a byte-order mark where files were joined.
static __device__ __forceinline__ bool startsLikeHeader(const Work &work, Cell cell) {
    const Spelling &name = work.format.firstName;
    const bool marked = cell.length == name.length + 3u && work.text[cell.start] == 0xef;
    return spells(work, marked ? Cell{cell.start + 3, name.length} : cell, name);
}

// splitRow stores a row's cells, and reports whether it accepts the row.
static __device__ __forceinline__ bool splitRow(Job &job, Work &work, u32 row, u32 rows) {
    const Format &format = work.format;
    const u32 width = format.width;
    Cursor c = {work.starts[row], work.starts[row + 1] - 1, 0};
    if (c.last - c.at >= MAX_ROW) return false;
    bool blank = true;
    bool likeHeader = format.watchesHeader;
    u32 column = 0;
    for (; c.at <= c.last; c.at++, column++) {
        Cell cell;
        c.bits = 0;
        const bool quoted = format.quotes && work.text[c.at] == '"';
        if (!(quoted ? readQuoted(job, work, c, cell) : readPlain(work, c, cell))) return false;
        if (column >= width) {
            if (column >= format.mostCells || cell.length > 0) return false;
            continue;
        }
        if (c.bits >= 0x80 && !isUTF8(work, cell)) return false;
        blank = blank && cell.length == 0;
        if (column == 0) {
            likeHeader = likeHeader && startsLikeHeader(work, cell);
        } else if (column == width - 1) {
            likeHeader = likeHeader && cell.length == format.lastNameLength;
        }
        if (!quoted && isNull(work, cell)) cell.length = NULL_LENGTH;
        work.cells[column * rows + row] = cell;
    }
    return column >= width && !blank && !likeHeader;
}

extern "C" __global__ void pwhist_csv_cells(Job *jobs) {
    Job &job = jobs[blockIdx.y];
    if (!(job.steps & SPLIT)) return;
    Work &work = *job.work;
    const u32 rows = job.rows;
    EACH(row, rows) {
        if (!splitRow(job, work, row, rows)) job.refused = 1;
    }
}
