package capture

import (
	"errors"
	"slices"
	"sync"

	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// Small files are read side by side, each by one core, ahead of their turns. Only a
// file that is read without a failure counts. Any other is read again in its turn,
// alone, with all the memory and as the only open file. So no outcome depends on
// what else was being read at the time.

// An earlyRead is a dataset that has been read ahead of its turn, and what that
// adds to the reading when its turn comes.
type earlyRead struct {
	table    *pendingTable
	usage    Usage
	refusals []error
	evidence bool
	err      error
}

// adopt takes a dataset's early read for its own.
func (r *reader) adopt(t *pendingTable) error {
	early := t.early
	t.early = nil
	t.become(early.table)
	r.found.Usage.Add(&early.usage)
	r.refusals = append(r.refusals, early.refusals...)
	r.evidence = r.evidence || early.evidence
	return early.err
}

// readSmall reads all the small files that are still to be read, if there are several.
func (r *reader) readSmall() {
	q := &queue{reader: r}
	// The last dataset is judged together with all the others, so it waits for them.
	for _, t := range r.pending[:len(r.pending)-1] {
		if t.small && t.Shares == 1 && t.Assigned && !t.opened && !t.done {
			q.tables = append(q.tables, t)
		}
	}
	for _, t := range r.pending {
		t.small = false
	}
	pools := r.pool.Lanes(q.mostLanes())
	if len(pools) < 2 {
		return
	}
	q.finished = make([]bool, len(q.tables))
	var lanes sync.WaitGroup
	for _, pool := range pools {
		lanes.Go(func() { q.work(pool, len(pools)) })
	}
	lanes.Wait()
}

// A queue hands small files to the lanes in order, and tells of their progress in the same order.
type queue struct {
	reader *reader
	tables []*pendingTable

	mu           sync.Mutex
	issued, told int
	finished     []bool
	stopped      bool
}

// mostLanes returns how many of the files fit in memory at once. Text is read a
// chunk at a time, and any other format may hold as much as a reader is always allowed.
func (q *queue) mostLanes() int {
	holds := func(t *pendingTable) bool { return t.source.Split != source.ByChunk }
	if !slices.ContainsFunc(q.tables, holds) {
		return len(q.tables)
	}
	least := source.ReadOptions{Memory: 1}.Held()
	return min(len(q.tables), int(q.reader.readOptions().Held()/least))
}

// work is one lane.
func (q *queue) work(pool *ingest.Pool, lanes int) {
	for {
		n, ok := q.next()
		if !ok {
			return
		}
		q.finish(n, q.reader.readEarly(q.tables[n], pool, lanes))
	}
}

func (q *queue) next() (n int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped || q.issued == len(q.tables) {
		return 0, false
	}
	q.issued++
	return q.issued - 1, true
}

func (q *queue) finish(n int, early *earlyRead) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tables[n].early = early
	q.finished[n] = true
	for !q.stopped && q.told < len(q.tables) && q.finished[q.told] {
		q.tell(q.tables[q.told].early)
		q.told++
	}
}

// tell reports a file's progress. Nothing is read or reported after the first error.
func (q *queue) tell(early *earlyRead) {
	if early == nil {
		return
	}
	progress := q.reader.Progress
	if progress != nil {
		progress(early.table.Label, 0)
	}
	q.stopped = early.err != nil
	if progress != nil && !q.stopped {
		progress(early.table.Label, early.table.State.Count)
	}
}

// readEarly reads a copy of a dataset, and changes neither that nor r. It returns
// nil if the dataset has to be read in its turn.
func (r *reader) readEarly(t *pendingTable, pool *ingest.Pool, lanes int) *earlyRead {
	own := &reader{
		ctx: r.ctx, Resources: r.Resources, pool: pool, request: r.request, share: r.share,
		wholeRow: r.wholeRow, paired: r.paired, again: r.again, pending: r.pending,
	}
	own.Progress = nil
	own.Memory = r.Scratch.Budget().Bytes() / int64(lanes)
	table := t.copy()
	file := &smallFile{dataset: t.source, limit: r.readOptions().Held() / int64(lanes)}
	table.source.Open = file.open
	err := own.readConfirmed(table)
	// After the deadline, a second try would only hide what was being waited for.
	failed := len(table.Failures) > 0 && !hasPassed(r.request.Deadline)
	if isAboutDataset(err) && (failed || file.outgrown.Load() || errors.Is(err, run.ErrMemory)) {
		table.release()
		return nil
	}
	return &earlyRead{table: table, usage: own.found.Usage, refusals: own.refusals, evidence: own.evidence, err: err}
}
