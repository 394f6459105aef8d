package history

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/partfile"
)

// A Part is one of Count shares of a capture, numbered from 1.
type Part struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (p Part) String() string { return partfile.Number(p).String() }

// PartSummary says what one part holds.
type PartSummary struct {
	Datasets int
	Rows     uint64
	Bytes    int64
	Failures []string
	Notes    []string
}

// CapturePart reads and hashes one share of a request, without a store, and writes
// it to w for [Store.Commit]. All parts of a plan have the same request, with an ID.
func CapturePart(ctx context.Context, w io.Writer, q Request, part Part, resources Options) (summary *PartSummary, err error) {
	number := partfile.Number(part)
	switch {
	case !number.Valid():
		return nil, errkind.Invalid("there is no part %s; write I/N, with I from 1 to N", part)
	case q.ID == "":
		return nil, errkind.Invalid("the parts of a snapshot need its ID, to know that they belong together")
	}
	plan, err := q.plan(ctx)
	if err != nil {
		return nil, err
	}
	backend, err := accel.Open(resources.Accel)
	if err != nil {
		return nil, err
	}
	scratch := resources.scratch(ctx, captureShare)
	defer func() { err = errors.Join(err, scratch.Close(), backend.Close()) }()
	found, err := q.read(ctx, resources.forReading(backend, scratch), number.Share())
	if err != nil {
		return nil, err
	}
	q.placeInTime(plan, found)
	summary = summarizePart(found)
	if q.RequireComplete && len(summary.Failures) > 0 {
		return nil, &IncompleteError{summary.Failures}
	}
	resources.report(Progress{Phase: Storing})
	summary.Bytes, err = partfile.Write(w, plan, number, found)
	return summary, err
}

func summarizePart(found *capture.Reading) *PartSummary {
	summary := &PartSummary{Failures: found.AllFailures(), Notes: found.Notes}
	for _, t := range found.Tables {
		if t.Assigned {
			summary.Datasets++
		}
		summary.Rows += t.State.Count
		for _, note := range t.Notes {
			summary.Notes = append(summary.Notes, t.Label+": "+note)
		}
	}
	return summary
}

// A PartFile is a part to be committed. It should be local, since it is read
// while the store is locked.
type PartFile struct {
	Name string
	Data io.ReaderAt
	Size int64
}

// CommitOptions add to what the parts of a snapshot say.
type CommitOptions struct {
	// Time replaces the snapshot's time, which is otherwise that of the earliest part.
	Time time.Time
	// RequireComplete turns any failure, such as a missing part, into an [IncompleteError].
	RequireComplete bool
}

// Commit publishes the parts of one plan as a snapshot, like one [Store.Capture]
// of the whole. A repeated part counts once. A missing one makes discovery
// incomplete, so that nothing reads as REMOVED. Parts that do not belong together
// are refused.
func (s *Store) Commit(ctx context.Context, files []PartFile, opts CommitOptions) (*Captured, error) {
	if err := catalog.CheckTime(opts.Time); err != nil {
		return nil, err
	}
	parts, err := openParts(files)
	if err != nil {
		return nil, err
	}
	plan := &parts.Plan
	plan.RequireComplete = plan.RequireComplete || opts.RequireComplete
	if !opts.Time.IsZero() {
		plan.Time = opts.Time.UnixNano()
	}
	if done, err := s.replay(ctx, plan); done != nil || err != nil {
		return done, err
	}
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { _ = scratch.Close() }() // nothing in it matters any more
	found, err := parts.Merge(scratch)
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, plan, found, scratch)
}

// openParts holds the parts' plan to the limits of a request.
func openParts(files []PartFile) (*partfile.Set, error) {
	toOpen := make([]partfile.File, len(files))
	for i, f := range files {
		toOpen[i] = partfile.File(f)
	}
	parts, err := partfile.Open(toOpen)
	if err != nil {
		return nil, &advise.Error{Err: err} // a damaged part is no reason to verify the store
	}
	p := &parts.Plan
	return parts, catalog.CheckPlace(p.ID, p.Namespace, p.Scope, time.Unix(0, p.Time))
}
