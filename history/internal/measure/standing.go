package measure

import (
	"time"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
)

// SomeSeconds, as [Options.MaxRows], bounds the time that a command spends on measures
// that are not stored, where they are not its purpose.
const SomeSeconds = 20_000_000

// Standings returns what the stored outcomes say of each dataset. It is quickest
// when it is asked about one snapshot after another.
func Standings(db *store.Store) func(e store.Entry, dataset string) usual.Standing {
	var id string
	var m *store.Manifest
	return func(e store.Entry, dataset string) usual.Standing {
		if e.ID != id {
			id = e.ID
			m, _ = db.Manifest(e) // what cannot be shown to have passed is not learned from
		}
		if m == nil {
			return usual.Failed
		}
		return standingIn(m, dataset)
	}
}

func standingIn(m *store.Manifest, dataset string) usual.Standing {
	switch baseline.StandingOf(m, dataset) {
	case baseline.Unjudged:
		if version := m.TableVersion(dataset); version != nil && version.Committed == time.Unix(0, m.Time).UnixMilli() {
			return usual.Committed
		}
		return usual.Ungated
	case baseline.Young:
		return usual.Ungated
	case baseline.Rejected:
		return usual.Failed
	default:
	}
	if m.Judgement != nil && baseline.JudgementOf(m.Judgement, dataset).Outcome == store.Pass {
		return usual.Passed
	}
	return usual.Accepted
}
