package compare

import "testing"

// The steps of a drill-down, in their order.
func TestDrillSteps(t *testing.T) {
	root, a, b := box(1, NullID), table(2, 1, 7), table(3, 1, 7)
	r := rec(5, 2, 1)
	runCases(t, []truthCase{
		{
			name:   "another scope",
			before: snap(a).retaining(Dataset),
			after:  snap(a).with(func(c *Context) { c.Scope = "y" }),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE SCOPE_MISMATCH",
		},
		{
			name:   "not retained comes before not found",
			before: snap(b).retaining(Dataset),
			after:  snap(b),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "not found",
			before: snap(b),
			after:  snap(b),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE SELECTION_UNAVAILABLE",
		},
		{
			name:   "only descendants at the level",
			before: snap(root, a, b, r, cell(8, 5, 1), cell(9, 3, 1)),
			after:  snap(root, a, b, r, cell(8, 5, 2)),
			drill:  2,
			want:   "CHANGED CHILD_CHANGED; 8 CHANGED VALUE_CHANGED",
		},
		{
			name:   "nothing found proves nothing if incomplete",
			before: snap(a),
			after:  snap(a).incomplete(),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE DISCOVERY_INCOMPLETE",
		},
		{
			name:   "known to be empty",
			before: snap(a),
			after:  snap(a),
			drill:  2, resolution: Record,
			want: "SAME NONE",
		},
		{
			name:   "equal values do not prove the record equal",
			before: snap(r, cell(8, 5, 1)),
			after:  snap(rec(5, 2, 2), cell(8, 5, 1)),
			drill:  5,
			want:   "CHANGED VALUE_CHANGED; 8 SAME NONE",
		},
		{
			name:   "an added empty table reads as CHANGED",
			before: snap(),
			after:  snap(a),
			drill:  2, resolution: Record,
			want: "CHANGED PRESENCE_ADDED",
		},
	})
}

// A drill-down within a dataset looks at that dataset's context; one from a container at all.
func TestDrillAmongManyTables(t *testing.T) {
	root, a, b := box(1, NullID), table(2, 1, 7), table(3, 1, 7)
	a2, r := table(2, 1, 8), rec(5, 2, 1)
	runCases(t, []truthCase{
		{
			name:   "another table's trouble does not matter",
			before: snap(a, b, r).per(ds(2), ds(3)),
			after:  snap(a, b.failed(), r).incomplete().per(ds(2), ds(3).unreadable().keyless()),
			drill:  2, resolution: Record,
			want: "SAME NONE; 5 SAME NONE",
		},
		{
			name:   "nor within a record",
			before: snap(a, b, r).per(ds(2), ds(3)),
			after:  snap(a, b.failed(), r).per(ds(2), ds(3).unreadable()),
			drill:  5,
			want:   "SAME NONE",
		},
		{
			name:   "its own failures matter",
			before: snap(a, r).per(ds(2)),
			after:  snap(a, r).per(ds(2).failing()),
			drill:  2, resolution: Record,
			want: "UNKNOWN CAPTURE_INCOMPLETE; 5 SAME NONE",
		},
		{
			name:   "failures of no dataset matter",
			before: snap(a, r).failing().per(ds(2)),
			after:  snap(a, r).per(ds(2)),
			drill:  2, resolution: Record,
			want: "UNKNOWN CAPTURE_INCOMPLETE; 5 SAME NONE",
		},
		{
			name:   "its own resolution",
			before: snap(a, b).per(ds(2).keyless(), ds(3)),
			after:  snap(a, b, r).per(ds(2), ds(3)),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "its own flag",
			before: snap(a).per(ds(2)),
			after:  snap(a.failed()).per(ds(2).unreadable()),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE DISCOVERY_INCOMPLETE",
		},
		{
			name:   "its own key",
			before: snap(a, r).per(ds(2)),
			after:  snap(a, r).per(ds(2).key(2)),
			drill:  2, resolution: Record,
			want: "INCOMPARABLE SCHEMA_MISMATCH; 5 INCOMPARABLE SCHEMA_MISMATCH",
		},
		{
			name:   "a new table needs only its own resolution",
			before: snap(b).per(ds(3).keyless()),
			after:  snap(a, b, r).per(ds(2), ds(3).keyless()),
			drill:  2, resolution: Record,
			want: "CHANGED CHILD_CHANGED; 5 ADDED PRESENCE_ADDED",
		},
		{
			name:   "a new table without records",
			before: snap(b).per(ds(3)),
			after:  snap(a, b).per(ds(2).keyless(), ds(3)),
			drill:  2, resolution: Record,
			want: "UNAVAILABLE RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "a container needs the finest resolution",
			before: snap(root, a).per(ds(2).keyless()),
			after:  snap(root, a, r).per(ds(2)),
			drill:  1, resolution: Record,
			want: "UNAVAILABLE RESOLUTION_UNAVAILABLE",
		},
		{
			name:   "a container shows a change that kept no records",
			before: snap(root, a, b, rec(7, 3, 1)).per(ds(2).keyless(), ds(3)),
			after:  snap(root, a2, b, rec(7, 3, 1)).per(ds(2).keyless(), ds(3)),
			drill:  1, resolution: Record,
			want: "CHANGED CHILD_CHANGED; 7 SAME NONE",
		},
		{
			name:   "a container uses every flag",
			before: snap(root, a, b, r).per(ds(2), ds(3)),
			after:  snap(root, a, b.failed(), r).per(ds(2), ds(3).unreadable()),
			drill:  1, resolution: Record,
			want: "UNKNOWN DISCOVERY_INCOMPLETE; 5 SAME NONE",
		},
	})
}
