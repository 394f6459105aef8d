package store

import "github.com/pipewhy/pwhist/compare"

// EachArtifact visits, in no order, the containers and datasets that e's scope has had.
func (s *Store) EachArtifact(e Entry, visit func(level compare.Level, label string, id uint64)) error {
	var want tally
	err := s.view(func(t txn) error {
		l, err := t.ledger()
		if err == nil && l.Namespaces[e.Namespace] != nil {
			want = l.Namespaces[e.Namespace].Artifacts[e.Scope]
		}
		return err
	})
	if err != nil {
		return err
	}
	known, err := s.readRegistry(e.place(), want)
	if err != nil {
		return err
	}
	for key, a := range known {
		visit(compare.Level(key[0]-'0'), key[1:], a.ID)
	}
	return nil
}
