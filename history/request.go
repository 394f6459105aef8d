package history

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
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
	SourceVersion    string
	// Time is the snapshot's place in history. The default is when reading starts.
	Time time.Time

	Profile record.Profile
	// Ordered makes the order of rows part of their fingerprint.
	Ordered bool
	// MaskSecret is the key for masked columns. It is never stored.
	MaskSecret []byte
	// RequireComplete turns any failure into an [IncompleteError].
	RequireComplete bool
}

// A Source is a source under a name. A source of one dataset gives it that name,
// and a container's datasets are named "name/dataset".
type Source struct {
	Name   string
	Source source.Source
	// Settings lists options of the source that are no part of its selection, such
	// as a file's dialect. A retry under the same ID must have the same.
	Settings []string
}

func (q *Request) rulesFor(label string) Rules {
	rules := q.Rules
	for i := range q.Datasets {
		if q.Datasets[i].Matches(label) {
			rules = rules.with(q.Datasets[i].Rules)
		}
	}
	return rules
}

func (q *Request) allRules() []Rules {
	all := []Rules{q.Rules}
	for _, d := range q.Datasets {
		all = append(all, d.Rules)
	}
	return all
}

func (q *Request) recordRules(r Rules) record.Rules {
	return record.Rules{
		Profile: q.profile(), MaskSecret: q.MaskSecret,
		Key: r.Key, Columns: r.Columns, Exclude: r.Exclude, Rename: r.Rename, Column: r.Column,
	}
}

func (q *Request) profile() record.Profile { return cmp.Or(q.Profile, record.Strict) }

func (q *Request) mode() fingerprint.Mode {
	if q.Ordered {
		return fingerprint.Ordered
	}
	return fingerprint.Multiset
}

func (q *Request) validate() error {
	if len(q.Sources) == 0 {
		return invalid("there is no source to capture")
	}
	names := map[string]bool{}
	for _, s := range q.Sources {
		switch err := checkName("a source's name", s.Name); {
		case err != nil:
			return err
		case strings.ContainsAny(s.Name, "/:"):
			return invalid("a source's name cannot have / or : in it, as %q has", s.Name)
		case names[s.Name]:
			return invalid("two sources are named %q; give each its own, as in NAME=SOURCE", s.Name)
		case s.Source == nil:
			return invalid("source %q is nil", s.Name)
		}
		names[s.Name] = true
	}
	for _, r := range q.allRules() {
		switch err := q.recordRules(r).Validate(); {
		case err != nil:
			return invalid("%w", err)
		case !r.Resolution.Valid():
			return invalid("unknown resolution %d", r.Resolution)
		case r.KeepValues && r.Resolution != 0 && r.Resolution != compare.Value:
			return invalid("values cannot be kept at %s resolution", r.Resolution)
		}
	}
	if q.ID != "" {
		if err := checkID(q.ID); err != nil {
			return err
		}
	}
	if !utf8.ValidString(q.SourceVersion) {
		return invalid("the source version is not UTF-8")
	}
	return cmp.Or(checkTime(q.Time),
		checkName("a namespace", cmp.Or(q.Namespace, DefaultNamespace)), checkName("a scope", cmp.Or(q.Scope, "default")))
}

func checkName(what, name string) error {
	if name == "" || len(name) > 1024 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("%s must be 1 to 1,024 bytes of text without control characters, and %q is not", what, name)
	}
	return nil
}

func checkID(id string) error {
	if r := Ref(id); r.relative() || r == LastComplete {
		return invalid("%q cannot be a snapshot's ID, since it would be read as a place in history", id)
	}
	return checkName("a snapshot's ID", id)
}

func checkTime(t time.Time) error {
	if !t.IsZero() && (t.Unix() < 0 || t.Year() > 2261) {
		return invalid("a snapshot's time must lie between 1970 and 2261, and %s does not", t.Format(time.RFC3339))
	}
	return nil
}

func newID(t time.Time) string {
	return t.UTC().Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:6])
}

// scopeMark stands between a scope's name and the digest of its selection.
const scopeMark = "#"

// scope returns the name and the digest of what is selected.
func (q *Request) scope() Scope {
	selected := map[string][]string{}
	for _, s := range q.Sources {
		selected[s.Name] = append([]string{}, s.Source.Selection()...)
		slices.Sort(selected[s.Name])
	}
	names, digest := slices.Sorted(maps.Keys(selected)), sha256.New()
	for _, name := range names {
		_, _ = fmt.Fprintf(digest, "%q%q\n", name, selected[name]) // a hash takes every write
	}
	name, suffix := strings.Join(names, "+"), scopeMark+hex.EncodeToString(digest.Sum(nil)[:6])
	if len(name) > 60 && len(names) > 1 {
		name = fmt.Sprintf("%s+%d-more", names[0], len(names)-1)
	}
	return Scope{cmp.Or(q.Namespace, DefaultNamespace), strings.TrimSuffix(cmp.Or(q.Scope, name), suffix) + suffix}
}

// settings identifies all that shapes a snapshot, other than the data and the scope.
func (q *Request) settings() (string, error) {
	sources := map[string][]string{}
	for _, s := range q.Sources {
		if len(s.Settings) > 0 {
			sources[s.Name] = slices.Sorted(slices.Values(s.Settings))
		}
	}
	text, err := json.Marshal(struct {
		Profile  record.Profile      `json:"profile"`
		Ordered  bool                `json:"ordered,omitempty"`
		Rules    Rules               `json:"rules"`
		Datasets []DatasetRules      `json:"datasets,omitempty"`
		Sources  map[string][]string `json:"sources,omitempty"`
	}{q.profile(), q.Ordered, q.Rules, q.Datasets, sources})
	var secret []byte
	if slices.ContainsFunc(q.allRules(), func(r Rules) bool { return r.masks() }) {
		secret = q.MaskSecret
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16]), err
}
