package parquet

import (
	"container/heap"
	"errors"
	"io"
	"maps"
	"sync"
)

// aheadPerCore is how many bytes of pages may wait for their turn, for each core.
const aheadPerCore = 2 << 20

// A lookahead reads, decompresses and decodes pages on all cores, in the order in
// which rows will need them, so that Next has only to deal them out. It works a page
// at a time, and so gains on a file of one row group as on one of many.
//
// It judges nothing. At a page that is damaged or does not fit it stops, and Next
// reads the rest of that row group itself, to find what there is to say.
type lookahead struct {
	file   io.ReaderAt
	leaves []*leaf
	groups []rowGroup
	owns   func(group int) bool
	memory *budget // only its limit and leases, since the rest is Next's
	// readSize is how much of a column to read at once.
	readSize int
	cores    int

	mu      sync.Mutex
	changed sync.Cond
	// limit is the reader's, or less before the file's turn.
	limit int64
	// opened counts the row groups that have had their tracks, and rows their rows.
	opened int
	rows   int64
	tracks map[int][]*track // by row group
	idle   trackQueue
	// needed is the row that Next has come to.
	needed int64
	// waiting counts the jobs that Next has not taken, and waitingBytes their size.
	waiting      int
	waitingBytes int64
	running      int
	spareCodecs  []*codecs
	stopped      bool
}

// newLookahead starts at the row group that the reader is about to enter.
func (r *reader) newLookahead() *lookahead {
	l := &lookahead{
		file: r.file, leaves: r.schema.leaves, groups: r.footer.RowGroups, owns: r.opts.Share.Owns,
		memory: &r.memory, readSize: r.readSize, cores: r.cores,
		limit: r.memory.limit, needed: -1, opened: r.group, tracks: map[int][]*track{},
	}
	l.changed.L = &l.mu
	return l
}

// startEarly starts on a file whose turn has yet to come.
func (l *lookahead) startEarly(limit int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = limit
	l.staff()
}

// enter returns the tracks of a row group that has rows, one for each leaf.
func (l *lookahead) enter(group int) []*track {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = l.memory.limit
	for l.opened <= group {
		l.openGroup()
	}
	maps.DeleteFunc(l.tracks, func(n int, _ []*track) bool { return n < group })
	return l.tracks[group]
}

func (l *lookahead) openGroup() {
	n := l.opened
	g := &l.groups[n]
	l.opened++
	if !l.owns(n) || g.NumRows == 0 {
		return
	}
	for i, leaf := range l.leaves {
		t := l.newTrack(leaf, &g.Columns[i].MetaData, g.NumRows)
		l.tracks[n] = append(l.tracks[n], t)
		heap.Push(&l.idle, t)
	}
	l.rows += g.NumRows
}

// due reports whether the first idle track may go on. The caller holds mu.
func (l *lookahead) due() bool {
	if l.stopped {
		return false
	}
	shallow := l.waiting < l.cores || l.waitingBytes < int64(l.cores)*aheadPerCore
	mayRunAhead := shallow && l.memory.leased.Load() < l.limit/2
	for mayRunAhead && len(l.idle) == 0 && l.opened < len(l.groups) {
		l.openGroup()
	}
	if len(l.idle) == 0 {
		return false
	}
	first := l.idle[0]
	return first.row <= l.needed || mayRunAhead && !first.crowded
}

// staff starts a goroutine if there is work for one. The caller holds mu.
func (l *lookahead) staff() {
	if l.running < l.cores && l.due() {
		l.running++
		go l.work()
	}
}

// work runs on all cores at once, until nothing is due.
func (l *lookahead) work() {
	l.mu.Lock()
	defer l.mu.Unlock()
	decompressors := l.takeCodecs()
	for l.due() {
		t := heap.Pop(&l.idle).(*track)
		l.staff()
		needed := t.row <= l.needed
		// The rest is for what has been let go, and not yet used again or collected.
		t.in.limit = l.limit / 4 * 3
		l.mu.Unlock()
		j := t.read(needed)
		l.mu.Lock()
		l.enqueue(t, j)
		if j == nil {
			continue
		}
		l.mu.Unlock()
		j.decode(decompressors)
		l.mu.Lock()
		j.done = true
		l.changed.Broadcast()
	}
	l.spareCodecs = append(l.spareCodecs, decompressors)
	l.running--
	l.changed.Broadcast()
}

func (l *lookahead) takeCodecs() *codecs {
	last := len(l.spareCodecs) - 1
	if last < 0 {
		return new(codecs)
	}
	c := l.spareCodecs[last]
	l.spareCodecs = l.spareCodecs[:last]
	return c
}

// enqueue ends a read of t, which gave no job if there was no room yet. Another core
// may now read on, while this one decodes.
func (l *lookahead) enqueue(t *track, j *job) {
	t.crowded = j == nil
	if j != nil {
		t.jobs = append(t.jobs, j)
		l.waiting++
		l.waitingBytes += j.bytes
	}
	if j != nil && (j.err != nil || t.left <= 0) {
		t.in.close()
		return
	}
	t.row = t.nextRow()
	heap.Push(&l.idle, t)
	l.staff()
}

// await returns the next job of a track once it is done, or nil after stop.
func (l *lookahead) await(t *track) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.stopped && (len(t.jobs) == 0 || !t.jobs[0].done) {
		if len(t.jobs) == 0 {
			l.needed = max(l.needed, t.row)
		} else {
			l.needed = max(l.needed, t.jobs[0].row)
		}
		l.staff()
		l.changed.Wait()
	}
	if l.stopped {
		return nil
	}
	j := t.jobs[0]
	t.jobs[0] = nil
	t.jobs = t.jobs[1:]
	l.waiting--
	l.waitingBytes -= j.bytes
	l.staff()
	return j
}

// take returns the next page of a track. Without a page or an error, the caller is to read on itself.
func (t *track) take() (*aheadPage, error) {
	if t.taken == nil || len(t.taken.pages) == 0 && t.taken.err == nil {
		t.taken = t.lookahead.await(t)
	}
	j := t.taken
	if j == nil {
		return nil, nil
	}
	if len(j.pages) > 0 {
		next := j.pages[0]
		j.pages[0] = aheadPage{} // or a large one would be held until the next job
		j.pages = j.pages[1:]
		return &next, nil
	}
	t.lookahead.stop()
	if _, unreachable := errors.AsType[readError](j.err); unreachable {
		return nil, j.err // to try again would only double the wait
	}
	return nil, nil
}

// stop waits until the file is no longer read, and lets go of the pages that were not taken.
func (l *lookahead) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	for l.running > 0 {
		l.changed.Wait()
	}
	for _, tracks := range l.tracks {
		for _, t := range tracks {
			t.drop()
		}
	}
	for _, c := range l.spareCodecs {
		c.close()
	}
	l.tracks = nil
	l.idle = nil
	l.spareCodecs = nil
}

// A trackQueue is a heap with the track that is needed soonest first.
type trackQueue []*track

func (q trackQueue) Len() int      { return len(q) }
func (q trackQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *trackQueue) Push(t any)   { *q = append(*q, t.(*track)) }

// Less starts with the largest among equals, so that the cores finish together.
func (q trackQueue) Less(i, j int) bool {
	if q[i].row != q[j].row {
		return q[i].row < q[j].row
	}
	return q[i].in.end-q[i].in.next > q[j].in.end-q[j].in.next
}

func (q *trackQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = (*q)[:last]
	return t
}
