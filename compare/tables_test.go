package compare

import "testing"

// Each dataset is a comparison of its own, and containers gather the results.
func TestManyTables(t *testing.T) {
	root, a, b := box(1, NullID), table(2, 1, 7), table(3, 1, 7)
	a2, r, s := table(2, 1, 8), rec(5, 2, 1), rec(6, 2, 1)
	runCases(t, []truthCase{
		{
			name:   "an altered table does not blind the others",
			before: snap(root, a, b, r).per(ds(2), ds(3)),
			after:  snap(root, a, b, s).per(ds(2).schema(2), ds(3)),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE CHILD_INCOMPARABLE; 2 INCOMPARABLE SCHEMA_MISMATCH; 3 SAME NONE; 5 INCOMPARABLE SCHEMA_MISMATCH; 6 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "a change shows beside an altered table",
			before: snap(a, b).per(ds(2), ds(3)),
			after:  snap(a2, b).per(ds(2), ds(3).schema(2)),
			want:   "CHANGED CHILD_CHANGED; 2 CHANGED VALUE_CHANGED; 3 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "the profile holds for the whole snapshot",
			before: snap(root, a).per(ds(2)),
			after:  snap(root, b).logical().per(ds(3)),
			want:   "INCOMPARABLE PROFILE_MISMATCH; 1 INCOMPARABLE PROFILE_MISMATCH; 2 INCOMPARABLE PROFILE_MISMATCH; 3 INCOMPARABLE PROFILE_MISMATCH",
		},
		{
			name:   "the mode holds for the whole snapshot",
			before: snap(a, b).per(ds(2), ds(3)),
			after:  snap(a, b).ordered().per(ds(2).schema(2), ds(3)),
			want:   "INCOMPARABLE MODE_MISMATCH; 2 INCOMPARABLE SCHEMA_MISMATCH; 3 INCOMPARABLE MODE_MISMATCH",
		},
		{
			name:   "a dataset has its own resolution",
			before: snap(a, b).per(ds(2).keyless(), ds(3)),
			after:  snap(a, b, r, rec(7, 3, 1)).per(ds(2), ds(3)),
			want:   "CHANGED CHILD_CHANGED; 2 UNKNOWN CHILD_UNKNOWN; 3 CHANGED CHILD_CHANGED; 5 UNKNOWN RESOLUTION_UNAVAILABLE; 7 ADDED PRESENCE_ADDED",
		},
		{
			name:   "a dataset has its own discovery flag",
			before: snap(a, b, r, rec(7, 3, 1)).per(ds(2), ds(3)),
			after:  snap(a.partial(), b).per(ds(2).cut(), ds(3)),
			has:    BeforeDiscoveryComplete, lacks: AfterDiscoveryComplete,
			want: "CHANGED CHILD_CHANGED; 2 UNKNOWN PARTIAL_READ; 3 CHANGED CHILD_CHANGED; 5 UNKNOWN DISCOVERY_INCOMPLETE; 7 REMOVED PRESENCE_REMOVED",
		},
		{
			name:   "records seen in a partial read are compared",
			before: snap(a, r, s).per(ds(2)),
			after:  snap(a.partial(), r, rec(6, 2, 9)).per(ds(2).cut()),
			want:   "CHANGED CHILD_CHANGED; 2 CHANGED CHILD_CHANGED; 5 SAME NONE; 6 CHANGED VALUE_CHANGED",
		},
		{
			name:   "records that may have unread repeats are not",
			before: snap(a, r).per(ds(2)),
			after:  snap(a.partial(), r.partial()).per(ds(2).cut()),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 2 UNKNOWN PARTIAL_READ; 5 UNKNOWN PARTIAL_READ",
		},
		{
			name:   "an unreadable dataset has no schema to differ",
			before: snap(root, a, b, r).per(ds(2), ds(3)),
			after:  snap(root, a.failed(), b).per(ds(2).unreadable(), ds(3)),
			has:    AfterDiscoveryComplete,
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN CHILD_UNKNOWN; 2 UNKNOWN READ_ERROR; 3 SAME NONE; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:       "another key leaves the summary comparable",
			before:     snap(a, r).per(ds(2)),
			after:      snap(a, s).per(ds(2).key(2)),
			resolution: Dataset,
			want:       "SAME NONE; 2 SAME NONE",
		},
		{
			name:   "another key makes finer rows incomparable",
			before: snap(a, r).per(ds(2)),
			after:  snap(a2, r, s).per(ds(2).key(2)),
			want:   "CHANGED CHILD_CHANGED; 2 CHANGED VALUE_CHANGED; 5 INCOMPARABLE SCHEMA_MISMATCH; 6 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "so does another generation",
			before: snap(a, r).per(ds(2)),
			after:  snap(a, s).per(ds(2).generation(2)),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 2 INCOMPARABLE CHILD_INCOMPARABLE; 5 INCOMPARABLE SCHEMA_MISMATCH; 6 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "containers use the snapshot's flag, shared datasets do not",
			before: snap(root, a, r).per(ds(2)),
			after:  snap(root, a, r).incomplete().per(ds(2)),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN DISCOVERY_INCOMPLETE; 2 SAME NONE; 5 SAME NONE",
		},
		{
			name:   "a shared dataset loses a record though the list is incomplete",
			before: snap(a, r).per(ds(2)),
			after:  snap(a2).incomplete().per(ds(2)),
			want:   "CHANGED CHILD_CHANGED; 2 CHANGED VALUE_CHANGED; 5 REMOVED PRESENCE_REMOVED",
		},
		{
			name:   "a new table is ADDED whatever the others retained",
			before: snap(b).per(ds(3).keyless()),
			after:  snap(a, b, r).per(ds(2).schema(2), ds(3).keyless()),
			want:   "CHANGED CHILD_CHANGED; 2 ADDED PRESENCE_ADDED; 3 SAME NONE; 5 ADDED PRESENCE_ADDED",
		},
		{
			name:   "a table is REMOVED beside an unreadable one",
			before: snap(a, b, r).per(ds(2), ds(3)),
			after:  snap(b.failed()).per(ds(3).unreadable()),
			want:   "CHANGED CHILD_CHANGED; 2 REMOVED PRESENCE_REMOVED; 3 UNKNOWN READ_ERROR; 5 REMOVED PRESENCE_REMOVED",
		},
		{
			name:   "a one-sided table needs the other list",
			before: snap(a, r).per(ds(2)),
			after:  snap().incomplete().per(),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 2 UNKNOWN DISCOVERY_INCOMPLETE; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "a one-sided table needs its own list",
			before: snap(a, r).incomplete().per(ds(2)),
			after:  snap().per(),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 2 UNKNOWN DISCOVERY_INCOMPLETE; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "a one-sided table needs its own flag",
			before: snap().per(),
			after:  snap(a.partial(), r).per(ds(2).cut()),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 2 UNKNOWN DISCOVERY_INCOMPLETE; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "a diff uses every failure",
			before: snap(a, b).per(ds(2), ds(3).failing()),
			after:  snap(a, b).per(ds(2), ds(3)),
			want:   "UNKNOWN CAPTURE_INCOMPLETE; 2 SAME NONE; 3 SAME NONE",
		},
		{
			name:   "a plain side is one context for all its datasets",
			before: snap(root, a, b),
			after:  snap(root, a, b).per(ds(2), ds(3).schema(2)),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE CHILD_INCOMPARABLE; 2 SAME NONE; 3 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "against a plain side an incomplete list adds nothing",
			before: snap(),
			after:  snap(a, r).incomplete().per(ds(2)),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 2 UNKNOWN DISCOVERY_INCOMPLETE; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "a moved record takes each side's schema",
			before: snap(a, b, r, cell(9, 5, 1)).per(ds(2), ds(3).schema(2)),
			after:  snap(a, b, rec(5, 3, 1), cell(9, 5, 1)).per(ds(2), ds(3).schema(2)),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 2 SAME NONE; 3 INCOMPARABLE CHILD_INCOMPARABLE; 5 INCOMPARABLE SCHEMA_MISMATCH; 9 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "a record of no dataset needs every flag",
			before: snap(b, rec(5, NullID, 1)).per(ds(3)),
			after:  snap(b.partial()).per(ds(3).cut()),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 3 UNKNOWN PARTIAL_READ; 5 UNKNOWN DISCOVERY_INCOMPLETE",
		},
	})
}
