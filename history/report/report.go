// Package report writes a comparison, and the history around it, as one HTML
// file that needs nothing else. Every part of the page has a bound, and says what
// it left out and how to get that.
//
// [Build] a report from a store, and then [Report.Write] it. It holds keys and kept
// values, so guard the file as you would the store.
package report

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for the page, its style and its script
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/output"
)

// The bounds that options can move, and how far.
const (
	DefaultRows, MostRows           = 2000, 20000
	DefaultSnapshots, MostSnapshots = 60, 400
)

// Options say what a report covers.
type Options struct {
	// Between is by default the last two snapshots. If datasets are failing a gate against
	// [history.LastPassed], it is from where they last passed to the latest.
	Between history.Between
	// Compare is as for a diff, but its default resolution is record wherever
	// that tells more.
	Compare history.CompareOptions
	// Since and Until, where set, bound the history that is drawn.
	Since, Until time.Time
	// Rows and Snapshots are the most to show. Zero is the default.
	Rows, Snapshots int
	// Version, if set, is named in the footer as that of pwhist.
	Version string
}

func (o *Options) validate() error {
	switch {
	case o.Rows < 0 || o.Rows > MostRows:
		return errkind.Invalid("a report holds at most %s; pwhist diff --format csv lists any number", words.Count(MostRows, "row"))
	case o.Snapshots < 0 || o.Snapshots > MostSnapshots:
		return errkind.Invalid("--snapshots must be from 1 to %d", MostSnapshots)
	case !o.Until.IsZero() && o.Since.After(o.Until):
		return errkind.Invalid("--since is after --until")
	}
	return nil
}

// A Report is a page that is ready to write. It holds neither lock nor file.
type Report struct{ page page }

type page struct {
	Version   string
	Verdict   verdict
	Diagnosis diagnosis
	History   chart
	Columns   columnCharts
	Rows      rowList

	Policy string
	Style  template.CSS
	Script template.JS
}

// A notice says what was left out, and the command, if any, that shows it.
type notice struct{ Text, Command string }

// Build reads all that a report needs from a store.
func Build(ctx context.Context, store *history.Store, opts Options) (r *Report, err error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	between, err := sinceLastPass(ctx, store, opts.Between)
	if err != nil {
		return nil, err
	}
	c, err := diff(ctx, store, between, opts.Compare)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	traced, err := trace(ctx, store, c)
	if err != nil {
		return nil, err
	}
	s := newSubject(c, opts.Compare, traced)
	p := page{Version: opts.Version, Verdict: s.verdict()}
	p.History, err = s.chart(ctx, store, opts)
	if err != nil {
		return nil, err
	}
	p.Diagnosis, err = s.diagnose(ctx, store, history.TimelineOptions{Scope: scopeOf(c), Since: p.History.since, Until: p.History.until})
	if err != nil {
		return nil, err
	}
	s.marked = p.Diagnosis.marked
	p.Rows, err = s.rows(cmp.Or(opts.Rows, DefaultRows))
	if err != nil {
		return nil, err
	}
	p.Columns = s.columns(p.Rows)
	return &Report{p}, nil
}

// diff compares records if a first look shows that some can be paired. The values
// come with them, and so need no resolution that a dataset might lack.
func diff(ctx context.Context, store *history.Store, between history.Between, opts history.CompareOptions) (*history.Comparison, error) {
	opts.Detail = true
	if opts.Resolution != 0 {
		return store.Diff(ctx, between, opts)
	}
	look, err := store.Diff(ctx, between, history.CompareOptions{})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(look.Datasets, func(d history.DatasetChange) bool {
		wanted := d.Status != compare.Same || opts.All || slices.Contains(opts.Statuses, compare.Same)
		return wanted && retained(&d) >= compare.Record
	}) {
		opts.Resolution = compare.Record
		if look.After.Imported { // whose records come without their values
			opts.Resolution = max(min(look.Before.Context.Retained, look.After.Context.Retained), compare.Record)
		}
	}
	// By ID, so that a capture in between cannot move them.
	between = history.Between{Before: history.Ref(look.Before.ID()), After: history.Ref(look.After.ID())}
	if err := look.Close(); err != nil {
		return nil, err
	}
	return store.Diff(ctx, between, opts)
}

// retained returns the finest level that every side with the dataset holds.
func retained(d *history.DatasetChange) compare.Level {
	level := compare.Value
	for _, side := range []*history.Dataset{d.Before, d.After} {
		if side != nil {
			level = min(level, side.Retained)
		}
	}
	return level
}

// A subject is a comparison with what was asked for.
type subject struct {
	*history.Comparison
	opts history.CompareOptions
	// ranked has the datasets in the order of the page, and rank their places by name.
	ranked []*history.DatasetChange
	rank   map[string]int
	// traced is nil unless history can say what is unusual. marked is as in a diagnosis.
	traced *history.Traced
	marked map[uint64][]int
}

func newSubject(c *history.Comparison, opts history.CompareOptions, traced *history.Traced) *subject {
	s := &subject{Comparison: c, opts: opts, rank: map[string]int{}, traced: traced}
	for i := range c.Datasets {
		s.ranked = append(s.ranked, &c.Datasets[i])
	}
	changes := func(d *history.DatasetChange) uint64 { return cmp.Or(d.Records, new(history.Counts)).Changes() }
	slices.SortStableFunc(s.ranked, func(a, b *history.DatasetChange) int {
		return cmp.Or(s.suspicion(a)-s.suspicion(b), urgency(a.Status)-urgency(b.Status), cmp.Compare(changes(b), changes(a)), cmp.Compare(a.Label, b.Label))
	})
	for i, d := range s.ranked {
		s.rank[d.Label] = i
	}
	return s
}

// suspicion is a dataset's place among the paths of what is unusual, or comes after them.
func (s *subject) suspicion(d *history.DatasetChange) (place int) {
	if s.traced == nil {
		return 0
	}
	for _, o := range s.traced.Origins {
		for _, hop := range o.Path {
			if hop.Name == d.Label && hop.Scope == s.After.Context.Scope && hop.Incident != nil {
				return place
			}
			place++
		}
	}
	return place
}

// urgency puts known changes before doubt, and doubt before SAME.
func urgency(s compare.Status) int {
	switch s {
	case compare.Same:
		return 2
	case compare.Unknown, compare.Incomparable:
		return 1
	default:
		return 0
	}
}

// narrowing returns the flags that filter or project the comparison.
func (s *subject) narrowing() (flags []string) {
	add := func(flag string, values ...string) {
		for _, v := range values {
			if strings.ContainsAny(v, `,"`) && flag != "--rename" { // a list is a line of CSV
				v = `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
			}
			flags = append(flags, flag, v)
		}
	}
	for _, status := range s.opts.Statuses {
		add("--status", strings.ToLower(status.String()))
	}
	p := s.opts.Projection
	add("--column", s.opts.Columns...)
	add("--columns", p.Columns...)
	add("--ignore-columns", p.Ignore...)
	for _, name := range slices.Sorted(maps.Keys(p.Rename)) {
		add("--rename", name+"="+p.Rename[name])
	}
	if p.CommonColumns {
		flags = append(flags, "--common-columns")
	}
	if s.opts.All {
		flags = append(flags, "--all")
	}
	return flags
}

// command returns the diff that lists everything down to a level.
func (s *subject) command(level compare.Level, more ...string) string {
	return shell(slices.Concat([]string{"pwhist", "diff", s.Before.ID(), s.After.ID(), "--resolution", level.String()}, s.narrowing(), more)...)
}

func shell(command ...string) string { return output.Safe(advice.Command(command).String()) }

// Summary gives the verdict in a line that is safe for a terminal.
func (r *Report) Summary() string {
	v := r.page.Verdict
	summary := v.Look.Word + ", " + v.Sides[0].ID + " -> " + v.Sides[1].ID
	if v.Projection {
		summary += " (projection)"
	}
	if v.Gate != "" {
		summary += ", gate: " + v.Gate
	}
	return summary
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	t, err := template.New("page").Parse(markup)
	if err != nil {
		return err
	}
	// A browser drops the carriage returns of a Windows checkout before it hashes.
	css, js := strings.ReplaceAll(style, "\r", ""), strings.ReplaceAll(script, "\r", "")
	p := r.page
	p.Style, p.Script = template.CSS(css), template.JS(js) //nolint:gosec // our own files
	p.Policy = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(css) + "; script-src " + hash(js)
	buffered := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(t.Execute(buffered, p), buffered.Flush())
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
