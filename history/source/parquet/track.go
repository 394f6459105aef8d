package parquet

import (
	"errors"
	"io"
	"sync/atomic"
)

// jobBytes is the size at which a job takes no further page.
const jobBytes = 256 << 10

// A track is the lookahead's way through one leaf of one row group. One core at a
// time reads it, and any number decode what was read.
type track struct {
	lookahead *lookahead
	decoder
	in stretch
	// The row group has so many entries in so many rows, which follow firstRow others.
	entries, rows, firstRow int64

	// These are under the lookahead's lock.
	row     int64 // about where the next page starts
	crowded bool  // that page is to wait until it is needed
	jobs    []*job

	taken *job // by Next, which is dealing out its pages
}

func (l *lookahead) newTrack(leaf *leaf, c *columnMetaData, rows int64) *track {
	in := stretch{
		file: l.file, next: c.firstPage(), end: c.firstPage() + c.TotalCompressedSize,
		readSize: l.readSize, leased: &l.memory.leased,
	}
	return &track{lookahead: l, decoder: newDecoder(leaf, c, nil), in: in, entries: c.NumValues, rows: rows, firstRow: l.rows, row: l.rows}
}

func (t *track) nextRow() int64 {
	passed := 1 - float64(min(t.left, t.entries))/float64(t.entries)
	return t.firstRow + min(int64(passed*float64(t.rows)), t.rows-1)
}

// A job is a few pages in a row that one core decodes.
type job struct {
	decoder
	limit int64 // on all leases
	row   int64
	bytes int64
	pages []aheadPage
	// err is why the page after those cannot be had.
	err  error
	done bool
}

// An aheadPage has stored until it has been decoded, and decoded after that.
type aheadPage struct {
	stored      storedPage
	storedIn    *lease
	storedBytes int64
	memory      *lease
	decoded     *decoded
	after       position
}

// read returns the next job, or nil if there is no room for one that is not needed yet.
func (t *track) read(needed bool) *job {
	j := &job{decoder: t.decoder, limit: t.in.limit, row: t.row}
	for j.err == nil && j.bytes < jobBytes && t.left > 0 {
		j.err = guard(func() error { return t.readPage(j) })
	}
	if _, full := errors.AsType[overBudget](j.err); full {
		if len(j.pages) > 0 {
			j.err = nil
		} else if !needed {
			return nil
		}
	}
	return j
}

func (t *track) readPage(j *job) error {
	stored, err := readPage(&t.in)
	if err != nil {
		return err
	}
	memory := newLease(t.in.leased)
	err = memory.grow(pageCost(t.leaf, stored.header), j.limit)
	if err != nil {
		return err
	}
	t.in.data = t.in.data[stored.size:]
	t.pass(stored.header)
	j.pages = append(j.pages, aheadPage{stored: stored, storedIn: t.in.buffer.share(), storedBytes: int64(stored.size), memory: memory})
	const overhead = 1 << 10 // so that there is an end to empty pages too
	j.bytes += memory.size + overhead
	return nil
}

func (j *job) decode(decompressors *codecs) {
	j.codecs = decompressors
	for i := range j.pages {
		p := &j.pages[i]
		err := guard(func() error { return j.decodePage(p) })
		if err != nil {
			j.err = err
			j.dropFrom(i)
			return
		}
		p.storedIn.release()
		p.storedIn = nil
		p.stored = storedPage{}
	}
}

func (j *job) decodePage(p *aheadPage) (err error) {
	p.decoded, err = j.decoder.decode(p.stored, p.memory, func(n int64) error { return p.memory.grow(n, j.limit) })
	if err != nil {
		return err
	}
	if p.decoded.dict != nil {
		p.decoded.dict.spell(j.leaf, j.left, func(room int64) bool { return p.memory.grow(room, j.limit/2) == nil })
	}
	p.after = j.position
	return nil
}

func (j *job) dropFrom(i int) {
	for _, p := range j.pages[i:] {
		p.storedIn.release()
		p.memory.release()
	}
	clear(j.pages[i:])
	j.pages = j.pages[:i]
}

// drop lets go of all that was not taken. The lookahead has stopped.
func (t *track) drop() {
	t.in.close()
	for _, j := range t.jobs {
		j.dropFrom(0)
	}
	t.jobs = nil
	if t.taken != nil {
		t.taken.dropFrom(0)
		t.taken = nil
	}
}

// A stretch reads a part of the file. Unlike a [window], it leaves what it has
// shown as it is, for as long as a job shares the buffer.
type stretch struct {
	file      io.ReaderAt
	next, end int64 // of what is not yet buffered
	readSize  int
	leased    *atomic.Int64
	limit     int64

	buffer *lease
	data   []byte
}

func (s *stretch) peek(n int) ([]byte, error) {
	have := len(s.data)
	if have >= n || s.next == s.end {
		return s.data[:min(n, have)], nil
	}
	more := int(min(int64(max(n-have, s.readSize)), s.end-s.next))
	buffer := newLease(s.leased)
	if err := buffer.grow(int64(have+more), s.limit); err != nil {
		return nil, err
	}
	data := buffer.bytes(have + more)
	copy(data, s.data)
	s.close()
	s.buffer = buffer
	if err := readAt(s.file, data[have:], s.next); err != nil {
		return nil, err
	}
	s.data = data
	s.next += int64(more)
	return data[:min(n, len(data))], nil
}

func (s *stretch) close() {
	s.buffer.release()
	s.buffer = nil
	s.data = nil
}
