package store

import "github.com/pipewhy/pwhist/store/run"

// An Observer follows a publication, to measure it at less cost than reading it
// back would have. Nothing that it does can fail the publication.
type Observer interface {
	// Merging is called before a fully read dataset with cells is merged with the
	// version from, whose layout and context are the same. Visit is shown, in
	// order, each key whose entry differs, and then done is called. A side that lacks
	// the key is not live. Several datasets may be merged at once, and one again.
	Merging(d *Dataset, from uint64) (visit func(before, after run.Row), done func())
	// Committed is called once the snapshot is visible. It may store measures.
	Committed(s *Snapshot)
}

// commitObserved is commit, in which the observer's write can serve as the mirror.
func (s *Store) commitObserved(f func(txn) error, observer Observer, snap *Snapshot) error {
	if err := s.commitOnce(f); err != nil {
		return err
	}
	s.wroteMeasures = false
	if observer != nil {
		observer.Committed(snap)
	}
	if !s.wroteMeasures {
		_ = s.mirror() // the change stands, whether or not it has its second copy
	}
	return nil
}
