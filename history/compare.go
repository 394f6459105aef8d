package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/step"
	"github.com/pipewhy/pwhist/store/run"
)

// A Pair names a dataset on each side of [Compare], without the name of its source.
type Pair struct {
	Old string `json:"old"`
	New string `json:"new"`
}

func typedPairs(pairs []Pair) (typed [][2]string) {
	for _, p := range pairs {
		typed = append(typed, [2]string{p.Old, p.New})
	}
	return typed
}

// Compare reads two requests' sources and compares them, by default at value
// resolution, and leaves nothing behind. Artifact IDs mean nothing outside the result.
//
// If each request has one source, their names do not matter. If each has one
// dataset, they are paired under one key: the first that either gives, else the
// whole row. The datasets of two databases or folders are paired as opts.Pairs says,
// and else by name, also without schema, extension and case where that is
// unambiguous; a table lends its key to its partner. It is [ErrInvalid] if neither
// side has a dataset, or if a source that is one dataset has no partner.
func Compare(ctx context.Context, before, after Request, opts CompareOptions, resources Options) (*Comparison, error) {
	opts.Resolution = cmp.Or(opts.Resolution, compare.Value)
	if err := opts.validate(); err != nil {
		return nil, err
	}
	g := opts.toGate()
	if g.Learns() {
		return nil, errkind.Invalid("a gate learns from a store's history, and two sources have none")
	}
	if len(before.Sources) == 1 && len(after.Sources) == 1 {
		before.renameSource(after.Sources[0].Name)
	}
	before.ID = cmp.Or(before.ID, "old")
	after.ID = cmp.Or(after.ID, "new")
	list := opts.toList(resources.explainer(ctx))
	rows := resources.scratch(ctx, compareShare)
	defer func() { _ = rows.Close() }() // the rows of the result are spooled elsewhere
	plans, err := planLive(ctx, &before, &after)
	if err != nil {
		return nil, err
	}
	both, err := readLive(ctx, &resources, rows, [2]*capture.Request{before.toRead(), after.toRead()}, max(list.Needs(), g.Finest()), opts.Pairs)
	if err != nil {
		return nil, err
	}
	var numbering diff.Numbering
	sides := placeLive(plans, both.Found, &numbering)
	spool := resources.scratch(ctx, spoolShare)
	pairing := diff.Unstored(spool, &numbering, sides[0], sides[1])
	result, err := listing.Diff(spool, pairing, list)
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	c := newComparison(result, &sides[0].Manifest, &sides[1].Manifest, spool.Close)
	c.Live = true
	c.facts.SetLive(both)
	for _, names := range slices.Concat(both.Paired.Given, both.Paired.Found, both.Paired.Tables) {
		c.Pairs = append(c.Pairs, Pair{Old: names[0], New: names[1]})
	}
	if err := c.facts.CheckPaired(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.setVerdict(g, g.Weigh(gate.Case{Result: result}))
	c.explainFailures(ctx, &resources, pairing, resources.explainer(ctx))
	return c, nil
}

// ProposedRules returns, for a result of [Compare], the rules under which both sides
// hold the same values in the same types. They are those of [advice.HintByMeaning].
// Append them to the Datasets of both requests, and use the logical profile.
func (c *Comparison) ProposedRules() (proposed []DatasetRules) {
	for _, d := range c.facts.ProposedRules() {
		proposed = append(proposed, DatasetRules{Match: d.Match, Rules: Rules(d.Rules)})
	}
	return proposed
}

// renameSource gives a request's only source another name, which its rules follow.
func (q *Request) renameSource(name string) {
	old := q.Sources[0].Name
	q.Sources = []Source{{Name: name, Source: q.Sources[0].pinned()}}
	q.Datasets = slices.Clone(q.Datasets)
	for i, d := range q.Datasets {
		if rest, ok := strings.CutPrefix(d.Match, old); ok && (rest == "" || rest[0] == '/') {
			q.Datasets[i].Match = name + rest
		}
	}
}

// planLive plans two snapshots of one scope.
func planLive(ctx context.Context, before, after *Request) (plans [2]*capture.Plan, err error) {
	for i, q := range [2]*Request{before, after} {
		plans[i], err = q.plan(ctx)
		if err != nil {
			return plans, err
		}
	}
	plans[0].Namespace = plans[1].Namespace
	plans[0].Scope = plans[1].Scope
	return plans, nil
}

// readLive reads two requests, whose rows then lie in scratch.
func readLive(ctx context.Context, resources *Options, scratch *run.Scratch, requests [2]*capture.Request, retain compare.Level, pairs []Pair) (both capture.Both, err error) {
	backend, err := accel.Open(resources.Accel)
	if err != nil {
		return both, err
	}
	defer func() { err = errors.Join(err, backend.Close()) }()
	return capture.ReadBoth(ctx, resources.forReading(backend, scratch), requests, retain, typedPairs(pairs))
}

// placeLive makes snapshots of what was read.
func placeLive(plans [2]*capture.Plan, found [2]*capture.Reading, numbering *diff.Numbering) (sides [2]diff.Live) {
	for i, reading := range found {
		snap := plans[i].Snapshot(reading)
		reading.Place(snap, numbering)
		snap.FirstObservation = [2]uint64{1, step.LiveObservations}[i]
		snap.Summarize()
		sides[i] = diff.Live{Snapshot: snap, Rows: reading.RowsByID()}
	}
	return sides
}
