package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"syscall"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/step"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// CheckOptions say what to compare a new snapshot with, and how.
type CheckOptions struct {
	CompareOptions
	// Against names the baseline, among the snapshots that came before the new one.
	// The default is the last of them, so that bad data passes on its second night.
	// With [LastPassed] it fails until it is mended or accepted.
	Against Ref
	// AllowFirst passes a dataset that was read in full and lacks only history: one
	// with no baseline, one that an evolving scope newly selects, and one with too
	// little to learn from. It does not excuse a source that has history in another
	// scope of the same name.
	AllowFirst bool
	// DryRun makes [Store.Check] judge the sources as they are, and store nothing.
	DryRun bool
}

// Checked is a snapshot and how it compares with its baseline. It must be closed.
// Its Judgement has the outcome of each dataset, whether or not there is a baseline.
type Checked struct {
	Captured
	Outcome Outcome
	// Comparison is nil if there is no baseline.
	Comparison *Comparison
}

// Close releases the comparison.
func (c *Checked) Close() error {
	if c.Comparison == nil {
		return nil
	}
	return c.Comparison.Close()
}

// Check captures a snapshot and compares it with an earlier one. The snapshot is
// stored whatever the outcome, and the outcome with it.
func (s *Store) Check(ctx context.Context, q Request, opts CheckOptions) (*Checked, error) {
	if err := s.Validate(ctx, opts); err != nil {
		return nil, err
	}
	if opts.DryRun {
		return s.dryRun(ctx, &q, opts)
	}
	captured, err := s.Capture(ctx, q)
	if err != nil {
		return nil, err
	}
	return s.Judge(ctx, captured, opts)
}

// Validate finds the mistakes in opts that can be found before anything is stored.
func (s *Store) Validate(ctx context.Context, opts CheckOptions) error {
	if err := opts.validate(); err != nil || opts.Against == "" || opts.Against == LastPassed {
		return err
	}
	if catalog.Ref(opts.Against).Relative() {
		if _, err := catalog.Ref(opts.Against).Within(nil); errors.Is(err, ErrInvalid) {
			return err
		}
		return nil
	}
	return s.locked(ctx, store.Read, func(db *store.Store) error {
		_, err := catalog.Find(db, catalog.Scope{}, nil, opts.Against)
		return err
	})
}

// Judge is the second half of Check, for a snapshot that has been stored. However
// much later it is called again, it takes the same baseline, and under the same
// gate gives the same outcome. What has been accepted since then passes.
func (s *Store) Judge(ctx context.Context, captured *Captured, opts CheckOptions) (*Checked, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if opts.DryRun {
		return nil, errkind.Invalid("a snapshot that has been stored cannot have a dry run")
	}
	checked := &Checked{Captured: *captured}
	var news *store.Judgement
	var st *step.Step
	err := s.locked(ctx, store.Read, func(db *store.Store) error {
		after, doc, err := load(db, Scope{}, Ref(captured.ID()))
		if err != nil {
			return err
		}
		checked.Snapshot = describeLoaded(after, doc)
		st = &step.Step{DB: db, After: after}
		news, err = s.judge(ctx, st, checked, opts)
		return err
	})
	if err == nil && news != nil {
		err = s.remember(ctx, captured, news)
		s.saveMeasures(ctx, st.Unsaved)
	}
	if err != nil {
		err = fmt.Errorf("snapshot %s is stored, but cannot be compared: %w", captured.ID(), err)
		return nil, errors.Join(err, checked.Close())
	}
	return checked, nil
}

func (s *Store) remember(ctx context.Context, captured *Captured, j *store.Judgement) error {
	err := s.locked(ctx, store.Write, func(db *store.Store) error {
		own, err := catalog.Find(db, catalog.Scope{}, nil, captured.ID())
		if err != nil {
			return err
		}
		return db.SetJudgement(own[0], j)
	})
	if captured.Existed && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		return nil // a retry needs only to read the store
	}
	return err
}

// judge fills in checked. It returns the judgement to remember, unless the
// snapshot has that already.
func (s *Store) judge(ctx context.Context, st *step.Step, checked *Checked, opts CheckOptions) (news *store.Judgement, err error) {
	opts.Resolution = cmp.Or(opts.Resolution, compare.Dataset)
	first := st.After.Judgement
	opts.Against = opts.against(first)
	g := opts.toGate()
	g.AllowFirst = opts.AllowFirst
	identity, err := opts.identity(g)
	if err != nil {
		return nil, err
	}
	repeated := first != nil && first.Gate == identity
	if err := st.ChooseBaselines(catalog.Ref(opts.Against), repeated); err != nil {
		return nil, err
	}
	kase := st.FirstCase(checked.summaries())
	main := ""
	if st.Baselines.Main != nil {
		main = st.Baselines.Main.ID
		checked.Comparison, kase, err = s.compareStep(ctx, st, nil, &opts.CompareOptions)
		if err != nil {
			return nil, err
		}
	}
	verdict := g.Weigh(kase)
	record := func() *store.Judgement {
		j := verdict.Record(main)
		j.Gate = identity
		j.Against = string(opts.Against)
		return j
	}
	if !repeated {
		news = record()
	} else if !reflect.DeepEqual(record(), first) {
		// History has changed since, and the first answer has been acted on.
		verdict = gate.Recall(first, verdict.Labels())
	}
	verdict.Accept(&st.After.Manifest)
	checked.Outcome = Outcome(verdict.Outcome)
	checked.Judgement = newJudgement(record(), &st.After.Manifest, verdict.Labels())
	if c := checked.Comparison; c != nil {
		c.setVerdict(g, verdict)
		if g.Stated() || opts.Against == LastPassed {
			c.Judgement = checked.Judgement
			c.facts.Gated = true
		}
		c.facts.Against = catalog.Ref(opts.Against)
		c.facts.DryRun = opts.DryRun
		c.explainFailures(ctx, &s.opts, st.Pairing, s.explainer(ctx, st.DB, st.After.Entry))
	}
	return news, nil
}

// against returns how the baseline is named. A retry that names none keeps to
// the snapshots that passed, if its first run did.
func (o *CheckOptions) against(first *store.Judgement) Ref {
	if o.Against == "" && first != nil && Ref(first.Against) == LastPassed {
		return LastPassed
	}
	return cmp.Or(o.Against, Latest)
}

// identity tells a retry under the same gate from one under another.
func (o *CheckOptions) identity(g *gate.Gate) (string, error) {
	text, err := json.Marshal(struct {
		Gate       *gate.Gate
		Against    Ref
		Resolution compare.Level
		Projection Projection
	}{g, o.Against, o.Resolution, o.Projection})
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:12]), err
}

// dryRun reads a request's sources and judges them against the store, which it
// only reads, and which need not exist.
func (s *Store) dryRun(ctx context.Context, q *Request, opts CheckOptions) (*Checked, error) {
	plan, err := q.plan(ctx)
	if err != nil {
		return nil, err
	}
	backend, err := s.accel()
	if err != nil {
		return nil, err
	}
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { _ = scratch.Close() }() // the rows of the result are spooled elsewhere
	found, err := q.read(ctx, s.forCapture(ctx, plan, backend, scratch), source.Share{})
	if err != nil {
		return nil, err
	}
	q.placeInTime(plan, found)
	if err := found.CountAllKeys(plan.Mode); err != nil {
		return nil, errkind.BlameCrowdedKey(err)
	}
	if failures := found.AllFailures(); plan.RequireComplete && len(failures) > 0 {
		return nil, &IncompleteError{failures}
	}
	checked := &Checked{Captured: Captured{DryRun: true}}
	judge := func(db *store.Store) error {
		st, err := step.Live(db, *plan, found)
		if err != nil {
			return err
		}
		checked.Snapshot = describe(st.After)
		_, err = s.judge(ctx, st, checked, opts)
		return err
	}
	err = s.locked(ctx, store.Read, judge)
	if errors.Is(err, ErrNoStore) {
		err = judge(nil)
	}
	if err != nil {
		return nil, errors.Join(err, checked.Close())
	}
	return checked, nil
}
