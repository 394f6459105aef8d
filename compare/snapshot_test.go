package compare

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A spec describes one node of a test snapshot. Its state is made from content.
type spec struct {
	id, parent     uint64
	level          Level
	status         ObservationStatus
	whole          bool
	content, start uint64
}

func box(id, parent uint64) spec { return spec{id: id, parent: parent} }

func table(id, parent, content uint64) spec {
	return spec{id: id, parent: parent, level: Dataset, status: Captured, whole: true, content: content}
}

func rec(id, parent, content uint64) spec { return table(id, parent, content).as(Record) }

func cell(id, parent, content uint64) spec { return table(id, parent, content).as(Value) }

func (s spec) as(l Level) spec { s.level = l; return s }

func (s spec) at(start uint64) spec { s.start = start; return s }

func (s spec) partial() spec { s.whole = false; return s }

func (s spec) failed() spec { s.status = Failed; return s.partial() }

func (s spec) unread() spec { s.status = Unobserved; return s.partial() }

// A snapshot is complete, strict, unordered and retains values until a method
// says otherwise.
type snapshot struct {
	context Context
	tables  *Tables
	nodes   []spec
}

func snap(nodes ...spec) snapshot {
	return snapshot{nodes: nodes, context: Context{
		SnapshotID: "s", Namespace: "ns", Scope: "scope",
		AlgorithmID: fingerprint.AlgorithmID(), ProfileID: record.Strict.ID(), SchemaID: fingerprint.ID{1},
		Retained: Value, DiscoveryComplete: true,
	}}
}

func (s snapshot) with(edit func(*Context)) snapshot { edit(&s.context); return s }

func (s snapshot) incomplete() snapshot { s.context.DiscoveryComplete = false; return s }

func (s snapshot) failing() snapshot { s.context.Failures = []string{"disk"}; return s }

func (s snapshot) retaining(l Level) snapshot { s.context.Retained = l; return s }

func (s snapshot) altered() snapshot { s.context.SchemaID = fingerprint.ID{2}; return s }

func (s snapshot) ordered() snapshot { s.context.Mode = fingerprint.Ordered; return s }

func (s snapshot) logical() snapshot { s.context.ProfileID = record.Logical.ID(); return s }

// per gives each dataset its own context. The flag and failures set so far
// become those of the list of datasets.
func (s snapshot) per(datasets ...own) snapshot {
	s.tables = &Tables{DiscoveryComplete: s.context.DiscoveryComplete, Failures: s.context.Failures}
	for _, d := range datasets {
		s.tables.Datasets = append(s.tables.Datasets, DatasetContext(d))
	}
	s.context = s.tables.Summarize(s.context)
	return s
}

type own DatasetContext

func ds(id uint64) own {
	return own{ArtifactID: id, SchemaID: fingerprint.ID{1}, KeyID: fingerprint.ID{1}, Generation: 1, Retained: Value, DiscoveryComplete: true}
}

func (d own) schema(n byte) own { d.SchemaID = fingerprint.ID{n}; return d }

func (d own) key(n byte) own { d.KeyID = fingerprint.ID{n}; return d }

func (d own) generation(n uint64) own { d.Generation = n; return d }

func (d own) retaining(l Level) own { d.Retained = l; return d }

func (d own) keyless() own { return d.key(0).retaining(Dataset) }

func (d own) failing() own { d.Failures = []string{fmt.Sprint("bad line in ", d.ArtifactID)}; return d }

func (d own) cut() own { d.DiscoveryComplete = false; return d.failing() }

func (d own) unreadable() own { return d.cut().schema(0).key(0) }

func (s snapshot) document() Document {
	var c Columns
	for i, n := range s.nodes {
		observation, time, complete, offset := uint64(NullID), uint64(0), uint8(0), uint64(len(c.FingerprintWords))
		if n.status != Unobserved {
			observation, time = uint64(100+i), uint64(1000+i)
		}
		if n.whole {
			complete = 1
		}
		if n.status == Captured {
			if s.context.Mode == fingerprint.Multiset {
				n.start = fingerprint.NoStart
			}
			c.FingerprintWords = append(c.FingerprintWords, 1, uint64(s.context.Mode), n.start, 1, 0, 0, 0, n.content)
		}
		c.ArtifactID, c.ParentID, c.Level = append(c.ArtifactID, n.id), append(c.ParentID, n.parent), append(c.Level, n.level)
		c.ObservationID, c.ObservedAtNS = append(c.ObservationID, observation), append(c.ObservedAtNS, time)
		c.ObservationStatus, c.ReadComplete = append(c.ObservationStatus, n.status), append(c.ReadComplete, complete)
		c.FingerprintOffset = append(c.FingerprintOffset, offset)
		c.FingerprintLength = append(c.FingerprintLength, uint64(len(c.FingerprintWords))-offset)
	}
	return Document{Context: s.context, Columns: c, Tables: s.tables}
}

func (s snapshot) observations() *Observations {
	d := s.document()
	return expect.Must(d.Observations())
}

// roundTripped returns the snapshot as it is after export and import.
func (s snapshot) roundTripped() *Observations {
	var d Document
	if err := d.UnmarshalJSON(expect.Must(s.document().MarshalJSON())); err != nil {
		panic(err)
	}
	return expect.Must(d.Observations())
}

// A truthCase is a comparison, or a drill-down into an artifact that is not 0.
type truthCase struct {
	name          string
	before, after snapshot
	drill         uint64
	resolution    Level // Value if not given
	// want is the overall answer and then every row's, with ";" between them.
	want string
	// has and lacks are flags of the first row.
	has, lacks Flags
}

func (tc truthCase) answer(before, after *Observations) (string, *Result) {
	resolution := cmp.Or(tc.resolution, Value)
	result := expect.Must(Compare(before, after, resolution))
	if tc.drill != 0 {
		d := expect.Must(DrillDown(before, after, tc.drill, resolution))
		result = d.Comparison()
		if result == nil {
			return fmt.Sprint(d.Availability(), " ", d.Reason()), nil
		}
	}
	parts := []string{fmt.Sprint(result.Status(), " ", result.Reason())}
	for row := range result.Rows() {
		parts = append(parts, fmt.Sprint(row.ArtifactID, " ", row.Status, " ", row.Reason))
	}
	return strings.Join(parts, "; "), result
}

// runCases also checks that export and import change no answer.
func runCases(t *testing.T, cases []truthCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			for how, load := range map[string]func(snapshot) *Observations{"direct": snapshot.observations, "imported": snapshot.roundTripped} {
				got, result := tc.answer(load(tc.before), load(tc.after))
				if got != tc.want {
					t.Fatalf("%s:\n got %s\nwant %s", how, got, tc.want)
				}
				if tc.has|tc.lacks == 0 {
					continue
				}
				if flags := result.Row(0).Flags; !flags.Has(tc.has) || flags&tc.lacks != 0 {
					t.Fatalf("%s: flags %v, want %v without %v", how, flags, tc.has, tc.lacks)
				}
			}
		})
	}
}
