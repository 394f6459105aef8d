package step

import (
	"errors"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
)

// ChooseBaselines finds what a new snapshot is to be compared with. A retry takes
// what its first run did. If that has been forgotten it looks again, unless the
// gate is repeated too, and so has its answer already.
func (st *Step) ChooseBaselines(against catalog.Ref, repeated bool) (err error) {
	st.Baselines = new(baseline.Set)
	if st.DB == nil {
		return nil
	}
	eachDataset, err := st.byDataset(against)
	if err != nil {
		return err
	}
	var found *baseline.Set
	if first := st.After.Judgement; first != nil && catalog.Ref(first.Against) == against {
		found, err = baseline.Recall(st.DB, first, eachDataset)
		if err != nil || found == nil && repeated {
			return err
		}
	}
	if found == nil {
		found, err = st.findBaselines(against, eachDataset)
		if err != nil {
			return err
		}
	}
	st.Baselines = found
	if found.Main == nil {
		st.elsewhere, err = st.historyElsewhere()
	}
	return err
}

// byDataset reports whether a reference names a snapshot for each dataset.
func (st *Step) byDataset(against catalog.Ref) (bool, error) {
	if against != catalog.LastPassed || st.After.Import != nil {
		return false, nil
	}
	namesake, err := st.DB.Entry(string(catalog.LastPassed))
	return namesake == nil, err
}

func (st *Step) findBaselines(against catalog.Ref, eachDataset bool) (*baseline.Set, error) {
	earlier, err := st.earlier()
	if err != nil {
		return nil, err
	}
	if eachDataset {
		var labels []string
		for _, d := range st.After.Datasets {
			labels = append(labels, d.Label)
		}
		return baseline.LastPassed(st.DB, earlier, labels)
	}
	e, err := against.Find(st.DB, func() ([]store.Entry, error) { return earlier, nil })
	switch {
	case errors.Is(err, errkind.ErrNotFound) && (against.Relative() || against == catalog.LastPassed):
		return new(baseline.Set), nil
	case err != nil:
		return nil, err
	case e.ID == st.After.ID && st.live == nil:
		return nil, errkind.Invalid("it cannot be its own baseline")
	}
	main, err := st.DB.Load(e)
	return &baseline.Set{Main: main}, err
}

// historyElsewhere finds the sources that were captured under the scope's name
// before its selection changed. For them this is no first capture.
func (st *Step) historyElsewhere() (map[string]string, error) {
	all, err := st.DB.Entries()
	if err != nil {
		return nil, err
	}
	own := catalog.ScopeOf(st.After.Entry)
	newest := map[string]store.Entry{}
	for _, e := range all {
		if e.Namespace == own.Namespace && capture.ScopeName(e.Scope) == capture.ScopeName(own.Name) && st.follows(e) {
			newest[e.Scope] = e
		}
	}
	elsewhere := map[string]string{}
	if _, hasOwn := newest[own.Name]; hasOwn {
		return elsewhere, nil
	}
	for _, scope := range slices.Sorted(maps.Keys(newest)) {
		snap, err := st.DB.Load(newest[scope])
		if err != nil {
			return nil, err
		}
		for _, source := range capture.SourceNames(snap) {
			elsewhere[source] = scope
		}
	}
	return elsewhere, nil
}
