package history

import (
	"context"
	"errors"
	"time"

	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/inquiry"
	"github.com/pipewhy/pwhist/history/internal/trace"
	"github.com/pipewhy/pwhist/store"
)

// WhyOptions narrow the question of [Store.Why].
type WhyOptions struct {
	// Scope is that of the dataset. With no dataset, and several scopes that fit,
	// the question is about all of them.
	Scope Scope
	// At is the last snapshot to look at. The default is the latest.
	At Ref
	// Column leaves out the dataset's unusual steps that cannot bear on that column.
	Column string
	// Since leaves out its steps that end before that time, and SinceSnapshot those
	// that end before that snapshot.
	Since         time.Time
	SinceSnapshot Ref
}

// Traced is the answer of [Store.Why]. It describes evidence, and claims no cause.
type Traced struct {
	// Dataset is zero if none was named.
	Dataset Node
	// At is the last snapshot that was looked at.
	At Moment
	// Column and Since repeat the question.
	Column string
	Since  time.Time
	// Incident is the named dataset's latest, or nil if it has had none.
	Incident *Incident
	// Unnoticed says that the first origin's incident does not show in the named
	// dataset, as a small fault may not in a sum. Any Incident is then another one.
	Unnoticed bool
	// Origins has the most likely first. It is empty if nothing is unusual.
	Origins []Origin
	// Usual lists the datasets upstream, or in the scope, that were as usual at At,
	// and BlindSpots those of which that cannot be said.
	Usual      []Node
	BlindSpots []BlindSpot
	// Answered is false if there is no origin, and yet the datasets cannot be
	// called usual: [Traced.Advice] says why.
	Answered bool
	// Lineage is the graph at the time of the first origin, or else of At. It is
	// nil if none was declared, and then any dataset may be an origin.
	Lineage *Lineage

	// need is how many more steps it would take to tell.
	need int
}

// A Moment is a snapshot's ID and its place in history.
type Moment struct {
	ID   string
	Time time.Time
}

// An Incident is a run of steps of one dataset that its history, or a gate, makes unusual.
type Incident struct {
	// First is the first snapshot that shows it, and Previous the last before that
	// in which the dataset was read in full.
	Previous, First Moment
	// Last ends its last unusual step. Mended is the snapshot that undid it, or nil.
	Last   Moment
	Mended *Moment
	// Accepted says that the last step was declared intended.
	Accepted bool
	// Alarms and GateFindings are those of the first step.
	Alarms       []Alarm
	GateFindings []string
	// SQLKnown says that dbt builds the dataset, and that both Previous and First
	// have its checksums. ChangedSQL then names the models whose SQL differs.
	SQLKnown   bool
	ChangedSQL []string
}

// An Origin is an unusual dataset whose inputs were usual, or could not be seen.
type Origin struct {
	Node
	Incident
	// Column is the one that is most unusual. It is empty if whole rows are, or if
	// columns were not retained.
	Column string
	// Path starts with the origin, and leads to the dataset that was named or, with
	// none, as far as the incident shows. Without lineage it has only the origin.
	Path []Hop
	// Agrees says that a later dataset of the path has findings with the same
	// transform, segment or keys. It is worked out only between rival origins.
	Agrees bool
	// UsualInputs lists the other datasets upstream of the path that were as usual
	// then, and BlindSpots those of which that cannot be said.
	UsualInputs []Node
	BlindSpots  []BlindSpot

	// Explanation is that of the first step, for the first five origins.
	// Across a change of schema it has the columns that both sides have.
	Explanation Explanation
	// Telling has the numbers, counted from 1, of the findings that go with the
	// alarms or with the column that was asked about.
	Telling []int
	// SchemaChange is nil unless the first step has one.
	SchemaChange *SchemaChange
	// Undo has the options under which [Store.Patch] takes back the most telling finding.
	// It is nil if no patch could, as when the wrong rows are new or already mended, or their
	// values were not kept. Only the first origin has it, and a second that ties with that.
	Undo *PatchOptions

	explained *Explained
	// undoneIn is the newest snapshot, if the most telling finding no longer shows there.
	undoneIn string
}

// A Hop is a dataset on the path from an origin.
type Hop struct {
	Node
	// Incident is nil if nothing unusual shows in it.
	Incident *Incident
}

// A BlindSpot is a dataset that cannot be called usual.
type BlindSpot struct {
	// Node has no scope if the input is not captured.
	Node
	Reason BlindReason
	// Snapshot is the one of its scope that is nearest in time, if it has a scope.
	Snapshot Moment
}

// A BlindReason says why a dataset is a blind spot.
type BlindReason string

const (
	// NotCaptured is an input that matches no dataset.
	NotCaptured BlindReason = "not_captured"
	// NoSnapshot means that its scope has none from that time.
	NoSnapshot BlindReason = "no_snapshot"
	// NotRead means that the snapshot lacks it, or some of its rows.
	NotRead BlindReason = "not_read"
	// TooLittleHistory means that there are too few steps to tell what is usual.
	TooLittleHistory BlindReason = "too_little_history"
	// OnlyRowCount means that it changed, and has no key, or another key or schema than before.
	OnlyRowCount BlindReason = "only_row_count"
)

// String returns the blind spot as in "rates could not be read in d4". It quotes
// names from the data, and is not yet made safe for a terminal or a page.
func (b BlindSpot) String() string {
	switch b.Reason {
	case NoSnapshot:
		return b.Name + " has no snapshot after " + b.Snapshot.ID
	case NotRead:
		return b.Name + " could not be read in " + b.Snapshot.ID
	case TooLittleHistory:
		return b.Name + " has too little history in " + b.Snapshot.ID
	case OnlyRowCount:
		return b.Name + " changed in " + b.Snapshot.ID + ", where only its number of rows could be judged"
	default:
		return b.Name + " is not captured"
	}
}

// Why says since when a dataset has been unusual, and where upstream that first
// shows. It needs no gate to have run. The dataset may be a source's name, or empty
// for the whole scope. One that is neither, but a snapshot, stands for opts.At.
func (s *Store) Why(ctx context.Context, dataset string, opts WhyOptions) (traced *Traced, err error) {
	scratch := s.opts.scratch(ctx, spoolShare)
	defer func() { err = errors.Join(err, scratch.Close()) }()
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		asked, err := inquiry.Open(ctx, db, scratch, dataset, inquiry.Options{
			Scope: catalog.Scope(opts.Scope), At: catalog.Ref(opts.At), Column: opts.Column, Since: opts.Since, SinceSnapshot: catalog.Ref(opts.SinceSnapshot),
		})
		if err != nil {
			return err
		}
		q := &evidence{Inquiry: asked, ctx: ctx, store: s, db: db, explained: map[datasetStep]*explainedStep{}}
		answer, err := trace.Follow(q.Question, q)
		if err != nil {
			return err
		}
		traced, err = q.describe(answer)
		return err
	})
	return traced, err
}
