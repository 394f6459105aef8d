package compare

import "slices"

// Availability says whether the snapshots hold the detail that was asked for.
type Availability uint8

// An Available comparison may still be Unknown or Incomparable.
const (
	Unavailable Availability = iota
	Available
)

var availabilities = vocabulary[Availability]{"availability", []string{"UNAVAILABLE", "AVAILABLE"}}

func (a Availability) String() string { return availabilities.name(a) }

// MarshalText gives the name, and refuses an unknown code.
func (a Availability) MarshalText() ([]byte, error) { return availabilities.marshal(a) }

// UnmarshalText reads the name, and refuses an unknown one.
func (a *Availability) UnmarshalText(text []byte) error { return availabilities.unmarshal(a, text) }

// A DrillResult is the answer of DrillDown. Like a Result, it never changes.
type DrillResult struct {
	request
	artifact   uint64
	reason     Reason
	comparison *Result
	coarse     []Row
}

// ArtifactID returns the artifact that was drilled into.
func (d *DrillResult) ArtifactID() uint64 { return d.artifact }

// Availability says whether there is a comparison.
func (d *DrillResult) Availability() Availability {
	if d.comparison == nil {
		return Unavailable
	}
	return Available
}

// Reason says why there is no comparison, or returns ReasonNone.
func (d *DrillResult) Reason() Reason { return d.reason }

// Comparison returns the rows found, or nil if they are unavailable.
func (d *DrillResult) Comparison() *Result { return d.comparison }

// Coarse returns the rows of the datasets beneath the artifact that retained
// less than was asked for. The comparison cannot list what changed in them,
// though any that is not Same keeps it from being Same.
func (d *DrillResult) Coarse() []Row { return slices.Clone(d.coarse) }

// DrillDown compares the descendants of an artifact that are at the level
// resolution. Detail that was not retained is Unavailable, which is no error; a
// resolution that is not finer than the artifact is an ErrNotFiner.
func DrillDown(before, after *Observations, artifact uint64, resolution Level) (*DrillResult, error) {
	p, err := newPair(before, after, resolution)
	if err != nil {
		return nil, err
	}
	d := &DrillResult{request: p.request(), artifact: artifact}
	b, a := before.find(artifact), after.find(artifact)
	found := b != noRow || a != noRow
	rule, level := p.rules.Drill(NullID, resolution), Container
	if found {
		level = p.row(b, a).Level
	}
	if level != Container {
		from, to := p.datasets(b, a)
		rule = p.rules.drillBetween(from, to, resolution)
	}
	d.reason = rule.Unavailable()
	if d.reason != ReasonNone {
		return d, nil
	}
	if !found {
		d.reason = ReasonSelectionUnavailable
		return d, nil
	}
	if err := rule.CheckLevel(level); err != nil {
		return nil, err
	}

	own, kept, coarse := p.descend(artifact)
	if len(kept) == 0 {
		d.reason = rule.UnavailableIfEmpty()
		if d.reason != ReasonNone {
			return d, nil
		}
	}
	status, reason := rule.Overall(unionOfFlags(kept), own)
	d.comparison, d.coarse = &Result{d.request, status, reason, kept}, coarse
	return d, nil
}

// descend returns the verdict of a selected artifact, its descendants at the
// resolution, and the datasets among them that stop short of it.
func (p *pair) descend(artifact uint64) (own Verdict, kept, coarse []Row) {
	j := p.judge()
	root := slices.IndexFunc(j.rows, func(r Row) bool { return r.ArtifactID == artifact })
	beneath := make([]bool, len(j.rows))
	for _, i := range slices.Backward(j.order) {
		up := j.parent[i]
		beneath[i] = up != noRow && (up == root || beneath[up])
	}
	for i, row := range j.rows {
		switch {
		case !beneath[i]:
		case row.Level == p.resolution, row.BeforeIndex != NullID && p.before.cols.Level[row.BeforeIndex] == p.resolution:
			kept = append(kept, row)
		case row.Level == Dataset && p.rules.Drill(row.ArtifactID, p.resolution).Unavailable() != ReasonNone:
			coarse = append(coarse, row)
		}
	}
	return j.rows[root].verdict(), kept, coarse
}
