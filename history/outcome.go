package history

import (
	"slices"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/store"
)

// An Outcome is what a comparison means for a pipeline. Its zero value never passes.
type Outcome uint8

const (
	// CannotTell means that the evidence is missing or not comparable.
	CannotTell Outcome = iota
	// Pass means SAME, or what the gate allows.
	Pass
	// Fail means CHANGED, or what the gate forbids.
	Fail
)

var outcomeNames = [...]string{CannotTell: "CANNOT_TELL", Pass: "PASS", Fail: "FAIL"}

func (o Outcome) String() string {
	if int(o) < len(outcomeNames) {
		return outcomeNames[o]
	}
	return outcomeNames[CannotTell]
}

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads a name, and refuses an unknown one.
func (o *Outcome) UnmarshalText(text []byte) error {
	for outcome, name := range outcomeNames {
		if name == string(text) {
			*o = Outcome(outcome)
			return nil
		}
	}
	return errkind.Invalid("unknown outcome %q", text)
}

// A Judgement is what a gate made of a comparison.
type Judgement struct {
	Outcome Outcome
	// Against is how the baseline was named, if a new snapshot was judged.
	Against Ref
	// Findings are the reasons that belong to no dataset.
	Findings []string
	// Datasets has those that failed first, then those in doubt, each by name. In
	// [Store.Log] it leaves out those that passed with nothing to say.
	Datasets []DatasetOutcome
}

// A DatasetOutcome is what a gate made of one dataset.
type DatasetOutcome struct {
	Dataset string
	// Baseline is the snapshot that it was held to, or empty if it had none.
	Baseline string
	Outcome  Outcome
	// Findings says why, and whether each number counts rows or keys.
	Findings []string
	// Young is true if only a lack of history kept it from passing. It then serves
	// as a baseline and is learned from, as if it had passed.
	Young bool
	// Accepted is true if [Store.Accept] has declared its change intended.
	Accepted bool
}

// Of returns the outcome of a dataset, or nil. So does that of a nil judgement.
func (j *Judgement) Of(dataset string) *DatasetOutcome {
	if j == nil {
		return nil
	}
	i := slices.IndexFunc(j.Datasets, func(d DatasetOutcome) bool { return d.Dataset == dataset })
	if i < 0 {
		return nil
	}
	return &j.Datasets[i]
}

// newJudgement describes a judgement of the snapshot m, with a line for each of some datasets besides those that it names.
func newJudgement(j *store.Judgement, m *store.Manifest, labels []string) *Judgement {
	if j == nil {
		return nil
	}
	out := &Judgement{Outcome: Outcome(j.Outcome), Against: Ref(j.Against), Findings: j.Findings}
	labels = slices.Clone(labels)
	for _, d := range j.Datasets {
		labels = append(labels, d.Label)
	}
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		d := baseline.JudgementOf(j, label)
		out.Datasets = append(out.Datasets, DatasetOutcome{
			Dataset: label, Baseline: d.Baseline, Outcome: Outcome(d.Outcome), Findings: d.Findings,
			Young: d.Young, Accepted: baseline.Acceptance(m, label) != nil,
		})
	}
	rank := map[Outcome]int{Fail: 0, CannotTell: 1, Pass: 2}
	slices.SortStableFunc(out.Datasets, func(a, b DatasetOutcome) int { return rank[a.Outcome] - rank[b.Outcome] })
	return out
}

// setVerdict gives a comparison its outcome.
func (c *Comparison) setVerdict(g *gate.Gate, v *gate.Verdict) {
	c.Outcome = Outcome(v.Outcome)
	c.Findings = v.Lines()
	c.facts.Verdict = *v
	c.facts.Gated = g.Stated()
	if g.Stated() {
		c.Judgement = newJudgement(v.Record(c.Before.ID()), new(store.Manifest), v.Labels())
	}
}
