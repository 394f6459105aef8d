package parquet

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/history/source"
)

// maxUnsettled is more chunks than are ever decoded at once.
const maxUnsettled = 64

// hugePage is the size from which one allocation can overshoot the whole budget.
const hugePage = 16 << 20

// A budget keeps a reader's pages within its part of the memory. A row needs a
// page of every column at once, and a few bytes of a file can ask for a large one,
// so each is counted before it is allocated.
type budget struct {
	limit int64
	// held counts the current pages, dictionaries and buffers.
	held int64
	// retired counts the pages that were left behind, which chunks may still use.
	// The chunk that is being filled uses pinned of them.
	retired, pinned int64
	filling         bool
	unsettled       []*chunk
	// leased counts what is in use by anyone, the lookahead too.
	leased atomic.Int64
}

// overBudget is the number of bytes that would have been held.
type overBudget int64

func (overBudget) Error() string { return "the pages do not fit in memory" }

func (b *budget) reserve(n int64) error {
	if b.held+b.retired+n > b.limit {
		b.settle()
		if n >= hugePage {
			runtime.GC() // which would otherwise start only once the new page is there too
		}
	}
	if needs := b.held + b.retired + n; needs > b.limit {
		return overBudget(needs)
	}
	b.held += n
	return nil
}

// retire is for what chunks may still use, and release for what they never do.
func (b *budget) retire(n int64) {
	b.release(n)
	b.retired += n
	if b.filling {
		b.pinned += n
	}
}

func (b *budget) release(n int64) { b.held -= n }

// makeWay takes large pages back from the chunks, before the lookahead is asked for the next.
func (b *budget) makeWay() {
	if b.retired-b.pinned > b.limit/4 && b.leased.Load() > b.limit/2 {
		b.settle()
	}
}

// tight reports whether memory is worth more than speed.
func (b *budget) tight() bool { return b.held > b.limit/4 }

// handOut ends the filling of a chunk.
func (b *budget) handOut(c *chunk) {
	b.unsettled = slices.DeleteFunc(b.unsettled, func(c *chunk) bool { return c.settled.Load() })
	if len(b.unsettled) == maxUnsettled {
		b.unsettled = slices.Delete(b.unsettled, 0, 1) // it was passed over
	}
	b.unsettled = append(b.unsettled, c)
}

// settle has the chunks that were handed out let go of their pages.
func (b *budget) settle() {
	for _, c := range b.unsettled {
		c.settle()
	}
	b.unsettled = nil
	b.retired = b.pinned
}

// pageCost returns what a page takes once it is decoded.
func pageCost(l *leaf, h *format.PageHeader) int64 {
	var (
		entries  int32
		encoding format.Encoding
	)
	switch h.Type {
	case format.DictionaryPage:
		entries = h.DictionaryPageHeader.V.NumValues
	case format.DataPage:
		entries, encoding = h.DataPageHeader.V.NumValues, h.DataPageHeader.V.Encoding
	case format.DataPageV2:
		entries, encoding = h.DataPageHeaderV2.V.NumValues, h.DataPageHeaderV2.V.Encoding
	default:
		return 0
	}
	size := int64(h.UncompressedPageSize)
	each := int64(min(l.maxRep, 1) + min(l.maxDef, 1))
	switch {
	case encoding == format.RLEDictionary, encoding == plainDictionary, encoding == format.Plain && l.width == 0:
		each += 4 // an index or an offset
	case l.physical == format.Boolean:
		each++
	case encoding == format.DeltaBinaryPacked:
		each += 16
	case encoding != format.Plain: // the values are copied
		each += 12
		size *= 2
	}
	return size + each*int64(min(max(entries, 0), maxPageValues))
}

// prefixBytes returns how much a page of n values in the encoding DELTA_BYTE_ARRAY
// grows, as each repeats the start of the one before. Damage is for the decoder to report.
func prefixBytes(src []byte, n int) int64 {
	rest, ok := skipDeltas(src, n)
	if !ok {
		return 0
	}
	lengths, _ := new(delta.BinaryPackedEncoding).DecodeInt64(make([]int64, 0, n), src[:len(src)-len(rest)])
	var total int64
	for _, length := range lengths {
		total += int64(max(int32(length), 0))
	}
	return total
}

// checkMemory refuses a file before any of it is decoded, if the pages with which its
// largest row group starts do not fit. Later pages are counted when their turn comes.
func (r *reader) checkMemory() error {
	var (
		largest *rowGroup
		most    = r.memory.limit / 2
	)
	for i := range r.footer.RowGroups {
		g := &r.footer.RowGroups[i]
		if size := g.unpackedBytes(); size > most {
			largest = g
			most = size
		}
	}
	if largest == nil {
		return nil
	}
	if needs := r.firstPages(largest); needs > r.memory.limit {
		return r.tooLarge(needs)
	}
	return nil
}

// firstPages returns what it takes to start reading a row group.
func (r *reader) firstPages(g *rowGroup) int64 {
	var pages, buffer int64
	for i := range r.schema.leaves {
		in := window{file: r.file, memory: &budget{limit: r.memory.limit}}
		in.seek(&g.Columns[i].MetaData)
		for range 2 {
			h, headerSize, err := peekHeader(&in)
			if over, ok := errors.AsType[overBudget](err); ok {
				pages += int64(over) // its statistics are that long
			}
			if err != nil {
				break // it is a loss when its turn comes
			}
			pages += pageCost(r.schema.leaves[i], h) + int64(r.readSize)
			buffer = max(buffer, int64(h.CompressedPageSize))
			if h.Type != format.DictionaryPage {
				break
			}
			in.pass(int64(headerSize) + int64(h.CompressedPageSize))
		}
	}
	return pages + buffer
}

func (r *reader) tooLarge(needs int64) error {
	return r.opts.TooLarge("one page of each of its columns", needs)
}

// settle makes the chunk let go of its pages. It waits if the chunk is being
// decoded, and otherwise decodes it early.
func (c *chunk) settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.settled.Load() {
		c.early = new(source.Batch)
		c.early.Reset(len(c.schema.columns))
		c.decode(c.early)
	}
}
