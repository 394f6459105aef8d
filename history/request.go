package history

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/history/source"
)

// A Request says what to capture and how. Only Sources is required.
type Request struct {
	Sources []Source
	// Rules hold for every dataset, and Datasets adds to them for some.
	Rules    Rules
	Datasets []DatasetRules

	// ID names the snapshot, and is made up if empty. If the store has it already,
	// from the same scope and settings, the capture reads nothing and returns that.
	ID string
	// Scope is the scope's name. The default is made of the sources' names.
	Namespace, Scope string
	// Evolve lets the sources of a named scope come and go, and change what they
	// select, without starting a new history. It continues the newest scope of that name.
	Evolve bool
	// SourceVersion is a label. The default is the version of a Delta or Iceberg table.
	SourceVersion string
	// Time is the snapshot's place in history. The default is when reading starts.
	Time time.Time

	Profile record.Profile
	// Ordered makes the order of rows part of their fingerprint.
	Ordered bool
	// MaskSecret is the key for masked columns. It is never stored.
	MaskSecret []byte
	// RequireComplete turns any failure into an [IncompleteError].
	RequireComplete bool
	// Timeout, if it is above zero, ends the reading that long after the operation
	// began. Unlike the end of a context, it loses nothing: what it cuts short is a
	// failure of the snapshot, which is still stored or compared. If no source was
	// reached, the error matches [ErrUnreadable] and [context.DeadlineExceeded].
	Timeout time.Duration

	// Lineage says which datasets are built from which, for [Store.Why]. It is
	// stored with the snapshot, and a retry may give another.
	Lineage lineage.Config
}

// A Source is a source under a name. A source of one dataset gives it that name,
// and a container's datasets are named "name/dataset".
type Source struct {
	Name   string
	Source source.Source
	// Settings lists options of the source that are no part of its selection, such
	// as a file's dialect. A retry under the same ID must have the same.
	Settings []string
	// At, for a Delta or Iceberg table, is the version to read, or a time as [ParseTime]
	// takes it for the last one committed by then. If every source has one, the
	// default time of the snapshot is that of the commit.
	At string
	// Incremental has [Store.Capture] read only the files of such a table that came and
	// went since its last snapshot. The result is the same, unless a file that stayed was damaged.
	Incremental bool
}

// Rules say how a dataset is identified, normalized and retained.
type Rules struct {
	// Key lists the columns that identify a record, or is {"*"} for the whole row.
	// The default is the source's own key, if it has one.
	Key []string `json:"key,omitempty"`
	// Resolution is the finest level to retain. The default is Record with a key,
	// and Dataset without.
	Resolution compare.Level `json:"resolution,omitempty"`
	// KeepValues retains the values themselves, where Value alone retains their digests.
	KeepValues bool `json:"keep_values,omitempty"`
	// Columns, Exclude, Rename and Column are as in [record.Rules].
	Columns []string               `json:"columns,omitempty"`
	Exclude []string               `json:"exclude,omitempty"`
	Rename  map[string]string      `json:"rename,omitempty"`
	Column  map[string]record.Rule `json:"column,omitempty"`
	// MissingAsNull reads an absent key as null.
	MissingAsNull bool `json:"missing_as_null,omitempty"`
}

// DatasetRules are rules for some datasets. Their key, resolution and columns
// replace those given before, and the rest add to them.
type DatasetRules struct {
	// Match is the name of a dataset or a source, or a glob over datasets' names.
	Match string `json:"match"`
	Rules
}

// Matches reports whether the rules are for the dataset with the given name.
func (d *DatasetRules) Matches(label string) bool { return resolve.Selects(d.Match, label) }

// toRead returns the part of the request that says what to read and how.
func (q *Request) toRead() *capture.Request {
	out := &capture.Request{
		Rules: capture.Rules(q.Rules), Profile: cmp.Or(q.Profile, record.Strict), Ordered: q.Ordered, MaskSecret: q.MaskSecret,
	}
	for _, s := range q.Sources {
		out.Sources = append(out.Sources, capture.Source{Name: s.Name, Source: s.pinned()})
	}
	for _, d := range q.Datasets {
		out.Datasets = append(out.Datasets, capture.DatasetRules{Match: d.Match, Rules: capture.Rules(d.Rules)})
	}
	if q.Timeout > 0 {
		out.Deadline = time.Now().Add(q.Timeout)
	}
	return out
}

func (q *Request) validate() error {
	if len(q.Sources) == 0 {
		return errkind.Invalid("there is no source to capture")
	}
	names := map[string]bool{}
	for _, s := range q.Sources {
		switch err := catalog.CheckName("a source's name", s.Name); {
		case err != nil:
			return err
		case strings.ContainsAny(s.Name, "/:"):
			return errkind.Invalid("a source's name cannot have / or : in it, as %q has", s.Name)
		case names[s.Name]:
			return errkind.Invalid("two sources are named %q; give each its own, as in NAME=SOURCE", s.Name)
		case s.Source == nil:
			return errkind.Invalid("source %q is nil", s.Name)
		}
		names[s.Name] = true
	}
	read := q.toRead()
	for _, r := range read.AllRules() {
		switch err := read.RecordRules(r).Validate(); {
		case err != nil:
			return errkind.Invalid("%w", err)
		case !r.Resolution.Valid():
			return errkind.Invalid("unknown resolution %d", r.Resolution)
		case r.KeepValues && r.Resolution != 0 && r.Resolution != compare.Value:
			return errkind.Invalid("values cannot be kept at %s resolution", r.Resolution)
		}
	}
	if q.Evolve && q.Scope == "" {
		return errkind.Invalid("a scope can evolve only if it has a name of its own; give it one with --scope")
	}
	if q.ID != "" {
		if err := catalog.CheckID(q.ID); err != nil {
			return err
		}
	}
	if !utf8.ValidString(q.SourceVersion) {
		return errkind.Invalid("the source version is not UTF-8")
	}
	return cmp.Or(catalog.CheckTime(q.Time),
		catalog.CheckName("a namespace", cmp.Or(q.Namespace, DefaultNamespace)), catalog.CheckName("a scope", cmp.Or(q.Scope, "default")))
}
