package advise

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/bridge"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// A Comparison is a result, with what else is known of how it came about.
type Comparison struct {
	listing.Result
	Before, After *store.Manifest
	// Verdict is that of a gate if Gated is set. Against is how a new snapshot's baseline was named.
	Verdict gate.Verdict
	Gated   bool
	Against catalog.Ref
	// DryRun is true if the after side is not in the store, so that no command can name it.
	DryRun bool
	// Live is true if both sides were just read. The rest is what no snapshot keeps: columns
	// has, for each dataset's label and each side, the source's column for each field.
	Live    bool
	paired  capture.Paired
	columns map[string][2][]bridge.Side
}

// Advice says why the comparison's answer is not a plain one, and what to try
// next: first for the whole, and then for each dataset in the order of Datasets.
func (c *Comparison) Advice() advice.Advice {
	whole := New()
	c.Contexts(whole)
	for _, side := range c.sides(nil) {
		c.adviseOwnFailures(whole, side)
		if c.Live {
			for _, note := range side.snapshot.Notes {
				whole.Note(advice.CauseSourceNote, side.snapshot.ID+": "+note)
			}
		}
	}
	if c.Live {
		c.advisePairs(whole)
		c.adviseTypes(whole)
	}
	for i := range c.Datasets {
		d := &c.Datasets[i]
		c.adviseDataset(whole.About(d.Label), d)
	}
	c.adviseGate(whole)
	return *whole.Advice
}

// A comparedSide is one side of a comparison, with what it has of a dataset.
type comparedSide struct {
	snapshot *store.Manifest
	dataset  *diff.Summary
	before   bool
	// id is that of the snapshot that the dataset is from, and name opens a sentence about it.
	id, name string
}

// sides returns both sides, with their datasets if d is not nil.
func (c *Comparison) sides(d *listing.Dataset) [2]comparedSide {
	sides := [2]comparedSide{{snapshot: c.Before, before: true}, {snapshot: c.After}}
	for i := range sides {
		side := &sides[i]
		side.id = side.snapshot.ID
		if side.before && d != nil {
			side.id = cmp.Or(d.Baseline, side.id)
		}
		side.name = "Snapshot " + side.id
		if c.Live {
			side.name = "The " + side.snapshot.ID + " side"
		}
		if d != nil {
			side.dataset = side.of(d)
		}
	}
	return sides
}

func (s comparedSide) of(d *listing.Dataset) *diff.Summary {
	if s.before {
		return d.Before
	}
	return d.After
}

// Contexts tells why the two sides cannot be compared at all, if they cannot.
func (c *Comparison) Contexts(a Adviser) {
	const oneProgram = "capture both with this pwhist, or compare them with the program that made them"
	before, after := c.Before.Context, c.After.Context
	if !c.Live && c.Before.ID == c.After.ID && before.Namespace == after.Namespace {
		a.Cause(advice.CauseSameSnapshot, "Both sides are the same snapshot, so this says nothing about change.")
	}
	switch c.Reason {
	case compare.ReasonNamespaceMismatch:
		a.Cause(advice.CauseNamespace, "The snapshots are in different namespaces, %s and %s, so their IDs do not mean the same.", before.Namespace, after.Namespace)
		a.Hint(advice.Hint{Kind: advice.HintOneNamespace, Text: "name two snapshots of one namespace; pwhist log lists them"})
	case compare.ReasonScopeMismatch:
		if before.Scope == after.Scope {
			break // a dataset's own selection changed, which its advice says
		}
		a.Cause(advice.CauseScope, "The snapshots cover different scopes, %s and %s: their sources had other names, patterns or filters.", before.Scope, after.Scope)
		a.Hint(advice.Hint{Kind: advice.HintOneScope, Text: "capture both under one name, as in NAME=SOURCE, and with the same selection"})
	case compare.ReasonAlgorithmUnsupported:
		a.Cause(advice.CauseUnknownAlgorithm, "A snapshot was fingerprinted with an algorithm that this pwhist does not know.")
		a.Hint(advice.Hint{Kind: advice.HintOneProgram, Text: oneProgram})
	case compare.ReasonProfileUnsupported:
		a.Cause(advice.CauseUnknownProfile, "A snapshot's values were normalized under a profile that this pwhist does not know.")
		a.Hint(advice.Hint{Kind: advice.HintOneProgram, Text: oneProgram})
	case compare.ReasonProfileMismatch:
		a.Cause(advice.CauseProfile, "One snapshot was captured under the strict profile, and the other under the logical one.")
		a.Hint(advice.Hint{Kind: advice.HintOneProfile, Text: "capture both with the same --profile", Step: advice.CaptureAlike, Flags: Flags("profile")})
	case compare.ReasonModeMismatch:
		a.Cause(advice.CauseMode, "Only one of the snapshots was captured with --ordered (%s and %s).", before.Mode, after.Mode)
		a.Hint(advice.Hint{Kind: advice.HintOneMode, Text: "capture both with --ordered, or both without", Step: advice.CaptureAlike, Flags: Flags("ordered")})
	case compare.ReasonSchemaMismatch:
		if c.After.Import != nil {
			a.Cause(advice.CauseSchema, "The snapshots have different schemas or keys.")
			a.Hint(advice.Hint{Kind: advice.HintOneSchema, Text: "have their producer write both under one schema"})
		}
	case compare.ReasonSelectionUnavailable:
		c.adviseUnknownArtifact(a)
	case compare.ReasonResolutionUnavailable:
		c.adviseCoarse(a)
	}
}

func (c *Comparison) adviseUnknownArtifact(a Adviser) {
	a.Cause(advice.CauseNoSuchArtifact, "Neither snapshot holds it.")
	if c.Resolution == compare.Value && len(c.Datasets) == 1 && c.Datasets[0].Label != "" {
		drill := append(c.drillCommand(c.Datasets[0].Label), "--all")
		a.Run(advice.HintListRecords, "to list the records", drill, false)
		return
	}
	var names []string
	for _, d := range c.Datasets {
		names = append(names, d.Label)
	}
	if len(names) > 0 {
		a.Cause(advice.CauseNoSuchArtifact, "They hold: %s.", words.List(names))
	}
	show := advice.Command{"pwhist", "show", c.After.ID}
	a.Hint(advice.Hint{Kind: advice.HintListDatasets, Text: show.String() + " lists the datasets", Step: advice.RunCommand, Command: show})
}

func (c *Comparison) drillCommand(dataset string) advice.Command {
	return advice.Command{"pwhist", "drill", dataset, c.baselineOf(dataset), c.After.ID}
}

// baselineOf returns the ID of the snapshot that a dataset was compared with.
func (c *Comparison) baselineOf(dataset string) string {
	for _, d := range c.Datasets {
		if d.Label == dataset && d.Baseline != "" {
			return d.Baseline
		}
	}
	return c.Before.ID
}

// adviseOwnFailures tells of the failures that no dataset of the comparison claims.
func (c *Comparison) adviseOwnFailures(a Adviser, side comparedSide) {
	inOneDataset := c.Artifact != nil && c.Artifact.Level != compare.Container
	incomplete := c.Reason == compare.ReasonCaptureIncomplete || c.Reason == compare.ReasonDiscoveryIncomplete
	if inOneDataset && !incomplete && !slices.ContainsFunc(c.Datasets, unknownWithoutFailure) {
		return
	}
	var datasets []*diff.Summary
	for i := range c.Datasets {
		if d := side.of(&c.Datasets[i]); d != nil {
			datasets = append(datasets, d)
		}
	}
	failures := Unclaimed(side.snapshot.Context.Failures, datasets)
	readInPart := slices.ContainsFunc(datasets, func(d *diff.Summary) bool { return !d.Complete })
	switch {
	case len(failures) > 0:
		a.Failures(side.name+" could not read everything", failures)
	case !side.snapshot.Context.DiscoveryComplete && !readInPart && c.Artifact == nil:
		a.Cause(advice.CauseNotListed, "%s does not claim to list everything, so what it lacks is UNKNOWN.", side.name)
	default:
		return
	}
	c.adviseMending(a)
}

func unknownWithoutFailure(d listing.Dataset) bool {
	return d.Status == compare.Unknown && len(cmp.Or(d.After, d.Before).Failures) == 0
}

func (c *Comparison) adviseMending(a Adviser) {
	switch {
	case c.Live:
		a.Hint(advice.Hint{Kind: advice.HintMendSource, Text: "mend the source and compare again"})
	case c.After.Context.DiscoveryComplete && len(c.After.Context.Failures) == 0:
		a.Hint(advice.Hint{
			Kind: advice.HintLastComplete, Step: advice.CaptureWith, Flags: []advice.Flag{{Name: "against", Value: string(catalog.LastComplete)}},
			Text: "compare with an earlier snapshot that is complete: pwhist log lists them, and capture --diff takes --against last-complete",
		})
	default:
		a.Hint(advice.Hint{Kind: advice.HintMendSource, Text: "mend the source and capture again, or compare two complete snapshots"})
	}
}
