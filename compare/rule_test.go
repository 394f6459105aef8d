package compare

import (
	"testing"

	"github.com/pipewhy/pwhist/fingerprint"
)

// Which snapshots can be compared at all: PW-08.01.
func TestEligibility(t *testing.T) {
	one, changed := table(1, NullID, 7), table(1, NullID, 8)
	foreignAlgorithm := func(c *Context) { c.AlgorithmID = fingerprint.ID{9} }
	foreignProfile := func(c *Context) { c.ProfileID = fingerprint.ID{9} }
	runCases(t, []truthCase{
		{
			name:   "namespace comes before scope",
			before: snap(one),
			after:  snap(one).with(func(c *Context) { c.Namespace, c.Scope = "x", "y" }),
			want:   "INCOMPARABLE NAMESPACE_MISMATCH",
		},
		{
			name:   "scope comes before content",
			before: snap(one),
			after:  snap(one).altered().with(func(c *Context) { c.Scope = "y" }),
			want:   "INCOMPARABLE SCOPE_MISMATCH",
		},
		{
			name:   "source versions may differ",
			before: snap(one),
			after:  snap(one).with(func(c *Context) { c.SourceVersion = "2" }),
			want:   "SAME NONE; 1 SAME NONE",
		},
		{
			name:   "an unknown algorithm does not match itself",
			before: snap(one).with(foreignAlgorithm),
			after:  snap(one).with(foreignAlgorithm).with(foreignProfile),
			want:   "INCOMPARABLE ALGORITHM_UNSUPPORTED; 1 INCOMPARABLE ALGORITHM_UNSUPPORTED",
		},
		{
			name:   "an unknown profile does not match itself",
			before: snap(one).with(foreignProfile),
			after:  snap(one).with(foreignProfile),
			want:   "INCOMPARABLE PROFILE_UNSUPPORTED; 1 INCOMPARABLE PROFILE_UNSUPPORTED",
		},
		{
			name:   "profile comes before schema",
			before: snap(one),
			after:  snap(one).logical().altered(),
			want:   "INCOMPARABLE PROFILE_MISMATCH; 1 INCOMPARABLE PROFILE_MISMATCH",
		},
		{
			name:   "schema comes before mode",
			before: snap(one),
			after:  snap(one).ordered().altered(),
			want:   "INCOMPARABLE SCHEMA_MISMATCH; 1 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "modes differ with no rows",
			before: snap(),
			after:  snap().ordered(),
			want:   "INCOMPARABLE MODE_MISMATCH",
		},
		{
			name:   "ordered starts differ",
			before: snap(one).ordered(),
			after:  snap(one.at(5)).ordered(),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE ORDERED_OFFSET_MISMATCH",
		},
		{
			name:   "ordered content differs at one start",
			before: snap(one.at(5)).ordered(),
			after:  snap(changed.at(5)).ordered(),
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED VALUE_CHANGED",
		},
		{
			name:       "summaries compare whatever was retained",
			before:     snap(one).retaining(Dataset),
			after:      snap(one, rec(2, 1, 1)),
			resolution: Dataset,
			want:       "SAME NONE; 1 SAME NONE",
		},
		{
			name:       "a level change across the resolution stays visible",
			before:     snap(one),
			after:      snap(one.as(Value)),
			resolution: Dataset,
			want:       "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE LEVEL_CHANGED",
		},
	})
}

// A row's own status: the first half of PW-08.02, sentence by sentence.
func TestRowRule(t *testing.T) {
	one, changed := table(1, NullID, 7), table(1, NullID, 8)
	runCases(t, []truthCase{
		{
			name:   "a row has one reason and independent flags",
			before: snap(one.partial()),
			after:  snap(one.failed()),
			has:    BeforePresent | AfterPresent | BeforeCaptured, lacks: AfterCaptured | BeforeReadComplete,
			want: "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN READ_ERROR",
		},
		{
			name:   "incompatible content takes precedence",
			before: snap(one, box(2, NullID)),
			after:  snap(rec(1, 9, 7), box(3, NullID)).altered(),
			has:    LevelChanged | ParentChanged,
			want:   "INCOMPARABLE SCHEMA_MISMATCH; 1 INCOMPARABLE SCHEMA_MISMATCH; 2 INCOMPARABLE SCHEMA_MISMATCH; 3 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "the level differs",
			before: snap(one),
			after:  snap(rec(1, 9, 7)),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE LEVEL_CHANGED",
		},
		{
			name:   "the parent differs and the read failed",
			before: snap(one),
			after:  snap(table(1, 9, 7).failed()),
			has:    SubtreeUnknown | SubtreeChanged,
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED PARENT_CHANGED",
		},
		{
			name:   "a move is structural whatever the content",
			before: snap(table(1, 9, 7)),
			after:  snap(one),
			has:    ParentChanged | BeforeParentOutsideScope, lacks: AfterParentOutsideScope | SubtreeUnknown,
			want: "CHANGED CHILD_CHANGED; 1 CHANGED PARENT_CHANGED",
		},
		{
			name:   "a read failed",
			before: snap(one.failed()),
			after:  snap(one.unread()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN READ_ERROR",
		},
		{
			name:   "a read is missing",
			before: snap(one.partial()),
			after:  snap(one.unread()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN NOT_CAPTURED",
		},
		{
			name:   "a read is incomplete",
			before: snap(one),
			after:  snap(one.partial()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN PARTIAL_READ",
		},
		{
			name:   "states are equal",
			before: snap(one),
			after:  snap(one),
			lacks:  subtreeFlags,
			want:   "SAME NONE; 1 SAME NONE",
		},
		{
			name:   "states differ",
			before: snap(one),
			after:  snap(changed),
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED VALUE_CHANGED",
		},
		{
			name:   "only after",
			before: snap(),
			after:  snap(one),
			want:   "CHANGED CHILD_CHANGED; 1 ADDED PRESENCE_ADDED",
		},
		{
			name:   "only before",
			before: snap(one),
			after:  snap(),
			want:   "CHANGED CHILD_CHANGED; 1 REMOVED PRESENCE_REMOVED",
		},
		{
			name:   "one side only and the other inventory incomplete",
			before: snap().incomplete(),
			after:  snap(one),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "one side only and its own inventory incomplete",
			before: snap(),
			after:  snap(one).incomplete(),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "finer than before retained",
			before: snap().retaining(Record),
			after:  snap(one.as(Value)),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "finer than after retained",
			before: snap(one.as(Record)),
			after:  snap().retaining(Dataset),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "a failure removes nothing",
			before: snap(one, rec(2, 1, 1)),
			after:  snap(one.failed()).incomplete().failing(),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN READ_ERROR; 2 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "absence is from the scope alone",
			before: snap(one, table(2, 1, 1)),
			after:  snap(table(2, 1, 1)),
			want:   "CHANGED CHILD_CHANGED; 1 REMOVED PRESENCE_REMOVED; 2 SAME NONE",
		},
		{
			name:   "failure strings prevent an overall SAME",
			before: snap(one).failing(),
			after:  snap(one),
			want:   "UNKNOWN CAPTURE_INCOMPLETE; 1 SAME NONE",
		},
		{
			name:   "failed and omitted observations stay listed",
			before: snap(one.failed(), table(2, NullID, 0).unread()),
			after:  snap(one.failed(), table(2, NullID, 0).unread()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN READ_ERROR; 2 UNKNOWN NOT_CAPTURED",
		},
	})
}
