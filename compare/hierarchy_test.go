package compare

import "testing"

// Folding children into parents: the second half of PW-08.02, sentence by sentence.
func TestHierarchy(t *testing.T) {
	root, a, b := box(1, NullID), table(2, 1, 7), table(3, 1, 7)
	runCases(t, []truthCase{
		{
			name:   "a container has no observation and follows its children",
			before: snap(root, a),
			after:  snap(root, a),
			lacks:  BeforeCaptured | AfterCaptured | AfterReadComplete,
			want:   "SAME NONE; 1 SAME CONTAINER_SAME; 2 SAME NONE",
		},
		{
			name:   "own ADDED stands",
			before: snap(a),
			after:  snap(root, a.failed()),
			has:    SubtreeUnknown,
			want:   "CHANGED CHILD_CHANGED; 1 ADDED PRESENCE_ADDED; 2 UNKNOWN READ_ERROR",
		},
		{
			name:   "own REMOVED stands",
			before: snap(root, a),
			after:  snap(),
			want:   "CHANGED CHILD_CHANGED; 1 REMOVED PRESENCE_REMOVED; 2 REMOVED PRESENCE_REMOVED",
		},
		{
			name:   "change dominates, and the flags keep the rest",
			before: snap(root, a, b),
			after:  snap(root, a.as(Record), b.failed(), table(4, 1, 7)),
			has:    subtreeFlags,
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED CHILD_CHANGED; 2 INCOMPARABLE LEVEL_CHANGED; 3 UNKNOWN READ_ERROR; 4 ADDED PRESENCE_ADDED",
		},
		{
			name:   "a child's change dominates own UNKNOWN",
			before: snap(a, rec(5, 2, 1)),
			after:  snap(a.partial(), rec(5, 2, 2)),
			has:    SubtreeUnknown,
			want:   "CHANGED CHILD_CHANGED; 2 CHANGED CHILD_CHANGED; 5 CHANGED VALUE_CHANGED",
		},
		{
			name:   "INCOMPARABLE dominates UNKNOWN",
			before: snap(root, a, b),
			after:  snap(root, a.as(Record), b.failed()),
			want:   "INCOMPARABLE CHILD_INCOMPARABLE; 1 INCOMPARABLE CHILD_INCOMPARABLE; 2 INCOMPARABLE LEVEL_CHANGED; 3 UNKNOWN READ_ERROR",
		},
		{
			name:   "UNKNOWN dominates SAME",
			before: snap(root, a, b),
			after:  snap(root, a, b.failed()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN CHILD_UNKNOWN; 2 SAME NONE; 3 UNKNOWN READ_ERROR",
		},
		{
			name:   "equal children do not stand in for an observation",
			before: snap(a, rec(5, 2, 1)),
			after:  snap(a.unread(), rec(5, 2, 1)),
			want:   "UNKNOWN CHILD_UNKNOWN; 2 UNKNOWN NOT_CAPTURED; 5 SAME NONE",
		},
		{
			name:   "a complete empty container",
			before: snap(root),
			after:  snap(root),
			want:   "SAME NONE; 1 SAME CONTAINER_SAME",
		},
		{
			name:   "an incomplete empty container",
			before: snap(root),
			after:  snap(root).incomplete(),
			want:   "UNKNOWN DISCOVERY_INCOMPLETE; 1 UNKNOWN DISCOVERY_INCOMPLETE",
		},
		{
			name:   "no SAME masks an uncertain grandchild",
			before: snap(root, a, rec(5, 2, 1)),
			after:  snap(root, a, rec(5, 2, 1).partial()),
			want:   "UNKNOWN CHILD_UNKNOWN; 1 UNKNOWN CHILD_UNKNOWN; 2 UNKNOWN CHILD_UNKNOWN; 5 UNKNOWN PARTIAL_READ",
		},
		{
			name:   "a derived change is told from a direct one",
			before: snap(root, a, rec(5, 2, 1)),
			after:  snap(root, table(2, 1, 8), rec(5, 2, 2)),
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED CHILD_CHANGED; 2 CHANGED VALUE_CHANGED; 5 CHANGED VALUE_CHANGED",
		},
		{
			name:   "parent and child trade places without a cycle",
			before: snap(root, box(2, 1)),
			after:  snap(box(1, 2), box(2, NullID)),
			want:   "CHANGED CHILD_CHANGED; 1 CHANGED PARENT_CHANGED; 2 CHANGED PARENT_CHANGED",
		},
	})
}
