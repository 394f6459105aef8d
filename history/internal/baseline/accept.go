package baseline

import (
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/store"
)

// Choose returns the datasets to accept of those named, or of all. It returns none for the
// whole snapshot. Those that were not read in full cannot be a baseline, and are left out.
func Choose(snap *store.Snapshot, named []string) (chosen, leftOut []string, err error) {
	if len(named) == 0 && snap.Complete {
		return chosen, leftOut, nil
	}
	candidates := acceptable(snap)
	for _, typed := range named {
		name, err := resolve.Parse(typed)
		if err != nil {
			return nil, nil, err
		}
		i, err := name.Require(candidates)
		if err != nil {
			return nil, nil, err
		}
		if !Tells(snap, candidates[i].Label) {
			return nil, nil, errkind.Invalid("%s was not read in full in %s, so it cannot be a baseline", candidates[i].Label, snap.ID)
		}
		chosen = append(chosen, candidates[i].Label)
	}
	if len(named) > 0 {
		return chosen, leftOut, nil
	}
	for _, c := range candidates {
		if Tells(snap, c.Label) {
			chosen = append(chosen, c.Label)
		} else {
			leftOut = append(leftOut, c.Label)
		}
	}
	if len(chosen) == 0 {
		return nil, nil, errkind.Invalid("no dataset was read in full in %s, so it cannot be a baseline", snap.ID)
	}
	return chosen, leftOut, nil
}

// acceptable returns a snapshot's datasets, and those whose absence its gate noted.
func acceptable(snap *store.Snapshot) (all []resolve.Candidate) {
	present := map[string]bool{}
	for _, d := range snap.Datasets {
		all = append(all, resolve.Candidate{ID: d.ID, Label: d.Label})
		present[d.Label] = true
	}
	if snap.Judgement == nil {
		return all
	}
	for _, d := range snap.Judgement.Datasets {
		if !present[d.Label] {
			all = append(all, resolve.Candidate{ID: compare.NullID, Label: d.Label})
		}
	}
	return all
}
