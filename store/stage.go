package store

import (
	"bytes"
	"cmp"

	"github.com/pipewhy/pwhist/store/run"
)

// stageBytes bounds a transaction, which holds a few times its payload in memory.
const stageBytes = 8 << 20

// A stager writes runs in bounded transactions, one behind the work that makes
// them. They are invisible until a manifest refers to them.
type stager struct {
	store *Store
	scope pending
	batch []staged
	size  int
	// underWay is the batch of the transaction under way, and blocks has the memory of those before it.
	underWay []staged
	blocks   [][]byte
	// unbounded keeps everything for the caller's own transaction.
	unbounded bool
	// rehearsal, if it is set, takes the entries of runs, and nothing is staged.
	rehearsal *rehearsal
	// writing receives the outcome of the transaction under way, if there is one.
	writing chan error
	// failed stays set once a transaction has, since what it held is lost.
	failed error
}

type staged struct {
	place       place
	key, sealed []byte
	// whole says that sealed has memory of its own, which can be used again.
	whole bool
}

// pending names the scope that may hold runs which were never published.
type pending struct {
	Namespace string `json:"namespace"`
	Scope     string `json:"scope"`
}

func (p pending) place() place { return scopePlace(p.Namespace, p.Scope) }

const pendingKey = "pending"

func (g *stager) put(p place, key, value []byte) error {
	return g.add(staged{place: p, key: key, sealed: p.seal(make([]byte, 0, len(value)+4), key, value)})
}

// isLong reports whether a value must end its transaction, since bbolt copies a value's neighbours along with it.
func isLong(value []byte) bool { return len(value) > stageBytes/4 }

func (g *stager) add(s staged) error {
	g.batch = append(g.batch, s)
	g.size += len(s.sealed) + 256
	if g.size < stageBytes && !isLong(s.sealed) || g.unbounded {
		return nil
	}
	return g.flush()
}

func (g *stager) flush() error {
	if err := cmp.Or(g.wait(), g.store.ctx.Err()); err != nil {
		return err
	}
	g.blocks = g.blocks[:0]
	for _, s := range g.underWay {
		if s.whole {
			g.blocks = append(g.blocks, s.sealed)
		}
	}
	batch := g.take()
	done := make(chan error, 1)
	g.underWay = batch
	g.writing = done
	go func() {
		err := g.store.update(func(t txn) error {
			return cmp.Or(putRecord(t, metaPlace, []byte(pendingKey), &g.scope), t.putStaged(batch))
		})
		g.store.opts.reached("staged")
		done <- err
	}()
	return nil
}

func (g *stager) take() []staged {
	batch := g.batch
	g.batch, g.size = nil, 0
	return batch
}

func (g *stager) wait() error {
	if g.writing != nil {
		g.failed, g.writing = <-g.writing, nil
	}
	return g.failed
}

// drain makes all that was put readable.
func (g *stager) drain() error {
	if err := g.flush(); err != nil {
		return err
	}
	return g.wait()
}

func (t txn) putStaged(batch []staged) error {
	for _, s := range batch {
		if err := t.putSealed(s.place, s.key, s.sealed); err != nil {
			return err
		}
	}
	return nil
}

// A runWriter writes one run of a store.
type runWriter struct {
	entryWriter
	stager         *stager
	place          place
	added, removed run.Set
}

// An entryWriter is a [run.Writer] or a [rehearsal].
type entryWriter interface {
	Copy(r run.Row, number uint64) error
	Gone(key []byte, number uint64) error
	Renumber(b *run.Block, first uint64) error
	Close() (run.Index, error)
	Abandon()
}

func (g *stager) newRun(number uint64, l run.Layout) *runWriter {
	w := &runWriter{stager: g, place: g.scope.place().run(number)}
	if g.rehearsal != nil {
		w.entryWriter = g.rehearsal
		return w
	}
	w.entryWriter = run.NewSinkWriter(l, run.Compressed, w)
	return w
}

// Seal implements [run.Sink].
func (w *runWriter) Seal(n int, block []byte) []byte { return w.place.sealInPlace(blockKey(n), block) }

// Take implements [run.Sink].
func (w *runWriter) Take(n int, sealed []byte) (spare []byte, err error) {
	const worthKeeping = 64 << 10
	g := w.stager
	s := staged{place: w.place, key: blockKey(n), sealed: sealed}
	switch {
	case isLong(sealed):
	case len(sealed) < max(worthKeeping, cap(sealed)/2):
		s.sealed = bytes.Clone(sealed)
		spare = sealed
	case len(g.blocks) > 0:
		s.whole = true
		spare = g.blocks[len(g.blocks)-1]
		g.blocks = g.blocks[:len(g.blocks)-1]
	default:
		s.whole = true
		spare = make([]byte, 0, len(sealed)+len(sealed)/16)
	}
	return spare, g.add(s)
}

// apply writes what turns before into after, for a key with the given number. In
// a base, before is always the zero Row.
func (w *runWriter) apply(before, after run.Row, number uint64) error {
	switch was, is := before.Live(), after.Live(); {
	case is && !was:
		w.added.Add(number)
		return w.Copy(after, number)
	case is && !before.SameState(after):
		return w.Copy(after, number)
	case was && !is:
		w.removed.Add(number)
		return w.Gone(before.Key(), number)
	}
	return nil
}

// finish writes the rest of the run, and returns the number of its entries.
func (w *runWriter) finish(h *head) (uint64, error) {
	index, err := w.Close()
	if err != nil || w.stager.rehearsal != nil {
		return 0, err
	}
	if err := w.stager.put(w.place, []byte(numbersKey), w.removed.Append(w.added.Append(nil))); err != nil {
		return 0, err
	}
	return index.Entries, w.stager.putHead(w.place, h, &index)
}

func (g *stager) putHead(p place, h *head, index *run.Index) error {
	value, err := encode(h)
	if err != nil {
		return err
	}
	return g.put(p, []byte(headKey), index.Append(value))
}

// sweep removes the runs that an unfinished publication left.
func (s *Store) sweep() error {
	if s.wedged.Load() {
		return corrupt("a page could not be read")
	}
	var marked bool
	err := s.contain(false, func() error {
		tx, err := s.db.Begin(false)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // it only ends a read
		value, err := txn{s, tx}.get(metaPlace, []byte(pendingKey))
		marked = value != nil || err != nil
		return nil
	})
	if err != nil || !marked {
		return err
	}
	s.opts.reached("sweeping")
	return s.update(func(t txn) error {
		l, err := t.ledger()
		if err != nil {
			return err
		}
		sweep := func(scope place) error {
			names, err := t.names(scope.in(runsBucket), runName(l.NextObject))
			for _, name := range names {
				err = cmp.Or(err, t.deleteBucket(scope.in(runsBucket), name))
			}
			return err
		}
		if p, _ := getRecord[pending](t, metaPlace, []byte(pendingKey)); p != nil {
			err = sweep(p.place())
		} else {
			err = t.eachScope(sweep)
		}
		return cmp.Or(err, t.delete(metaPlace, []byte(pendingKey)))
	})
}
