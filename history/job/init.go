package job

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/source"
)

// InitOptions are the choices that a proposed job leaves to its user.
type InitOptions struct {
	// Scope names the job's history. The default is its only source's name, or "main".
	Scope string
	// KeepValues stores the values themselves.
	KeepValues bool
}

// Init is [InitOptions.Init] with the defaults.
func Init(ctx context.Context, sources []Source, env Env) ([]byte, error) {
	return InitOptions{}.Init(ctx, sources, env)
}

// Init reads the sources and returns a configuration with one job that captures
// them under a learned gate, with a proposed key and types for each dataset.
//
// Paths are written as they are given, so the file belongs in the working
// directory. Passwords are written as variables, which comments name.
func (o InitOptions) Init(ctx context.Context, sources []Source, env Env) ([]byte, error) {
	return o.propose(ctx, sources, env, defaultLimits(env))
}

func (o InitOptions) propose(ctx context.Context, sources []Source, env Env, most limits) ([]byte, error) {
	p := newProposal(most)
	p.comment(0, "Written by pwhist init. Check the guesses, then run every night: pwhist capture --allow-first")
	p.job(o, sources)
	p.line(2, "profile: strict # or logical, to compare meaning across formats")
	p.line(2, "sources:")
	datasets, err := p.sources(ctx, &Job{Sources: sources}, env)
	if err != nil {
		return nil, err
	}
	p.line(2, "datasets:")
	p.Write(datasets)
	return p.Bytes(), nil
}

// sources reads a job's sources and writes their entries. It returns those of their datasets.
func (p *proposal) sources(ctx context.Context, j *Job, env Env) ([]byte, error) {
	if len(j.Sources) == 0 {
		return nil, errors.New("there is no source to read")
	}
	targets, err := j.targets(env)
	if err != nil {
		return nil, err
	}
	for i, t := range targets {
		if err := checkName(t.Name); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(targets[:i], func(other *target) bool { return other.Name == t.Name }) {
			return nil, fmt.Errorf("two sources are named %q; give each its own, as in NAME=SOURCE", t.Name)
		}
		if !utf8.ValidString(t.Name + t.Location) {
			return nil, fmt.Errorf("source %q: YAML cannot hold a name or path that is not UTF-8", t.Name)
		}
	}
	// The datasets are read first, as that may give their sources more options.
	datasets := &proposal{most: p.most, guesses: p.guesses}
	for _, t := range targets {
		if err := datasets.datasets(ctx, t, env); err != nil {
			return nil, fmt.Errorf("source %q: %w", t.Name, err)
		}
		p.source(t.Source)
	}
	return datasets.Bytes(), nil
}

// A proposal is a configuration that is being written.
type proposal struct {
	bytes.Buffer
	most      limits
	variables map[string]bool
	guesses   map[string][]guess // by source
}

func newProposal(most limits) *proposal {
	return &proposal{most: most, variables: map[string]bool{}, guesses: map[string][]guess{}}
}

const evolveLine = "evolve: true # sources may come and go without starting a new history"

// job opens a job whose gate can be left switched on.
func (p *proposal) job(opts InitOptions, sources []Source) {
	scope := "main"
	if len(sources) == 1 {
		scope = sources[0].Name
	}
	p.line(0, "jobs:")
	p.line(1, "main:")
	p.line(2, "scope: "+quote(cmp.Or(opts.Scope, scope)))
	p.line(2, evolveLine)
	p.line(2, "against: last-passed # bad data fails until it is mended or accepted")
	p.line(2, "gate: {learn: true} # fail on what is unusual; --allow-first passes while it learns")
	p.comment(2, "With false, the store holds keys and fingerprints: enough to say which rows changed.")
	p.comment(2, "With true, it also holds every value, readably unless masked. That allows old and")
	p.comment(2, "new values, gates on columns, and all of explain, why, restore and patch.")
	p.line(2, "keep_values: "+strconv.FormatBool(opts.KeepValues))
}

func (p *proposal) line(depth int, text string) {
	p.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

// comment keeps whatever it is given on one line, where it means nothing.
func (p *proposal) comment(depth int, format string, args ...any) {
	p.line(depth, "# "+strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == utf8.RuneError {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...)))
}

// entry writes a name of the user's and a value that is YAML already.
func (p *proposal) entry(depth int, name, value string) {
	const longest = 1000 // YAML needs a ? before a name of more than 1,024 characters
	name = quote(name)
	if len(name) > longest {
		p.line(depth, "? "+name)
		name = ""
	}
	p.line(depth, strings.TrimSpace(name+": "+value))
}

func (p *proposal) source(s Source) {
	for _, text := range s.expandable() {
		*text = literal(*text)
	}
	variable := func() string { return "${" + p.passwordVariable(s.Name) + "}" }
	location := quote(replacePasswords(literal(s.Location), variable))
	s.Options.S3Endpoint, s.Options.Snapshot = replacePasswords(s.Options.S3Endpoint, variable), ""
	options := s.Options.given()
	if len(options) == 0 {
		p.entry(3, s.Name, location)
		return
	}
	p.entry(3, s.Name, "")
	p.line(4, "location: "+location)
	for _, opt := range options {
		line := opt.name + ": " + opt.yaml()
		if i := slices.IndexFunc(p.guesses[s.Name], func(g guess) bool { return g.option == opt.name }); i >= 0 {
			line += " # a guess: " + p.guesses[s.Name][i].reason
		}
		p.line(4, line)
	}
}

var notInVariable = regexp.MustCompile(`^[^A-Z]+|[^A-Z0-9]+`)

func (p *proposal) passwordVariable(sourceName string) string {
	base := strings.TrimLeft(notInVariable.ReplaceAllString(strings.ToUpper(sourceName)+"_", "_")+"PASSWORD", "_")
	name := base
	for n := 2; p.variables[name]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	p.variables[name] = true
	p.comment(3, "Set %s in the environment, without percent-encoding.", name)
	return name
}

func (p *proposal) datasets(ctx context.Context, t *target, env Env) (err error) {
	inv, err := t.look(ctx, env)
	if err != nil {
		return err
	}
	if inv.Close != nil {
		defer func() { err = errors.Join(err, inv.Close()) }()
	}
	if reason := signOfOneTable(inv.Datasets); reason != "" && inv.Container && t.isFiles() && !t.Options.WholeFiles {
		t.Options.AsTable = true
		p.guesses[t.Name] = append(p.guesses[t.Name], guess{option: "as_table", reason: reason})
		return p.datasets(ctx, t, env)
	}
	for _, failure := range inv.Failures {
		p.comment(3, "%s may have more datasets: %v", t.Name, failure)
	}
	for _, ds := range inv.Datasets {
		label := t.Name
		if inv.Container {
			label += "/" + ds.Name
		}
		// A database has declared its types.
		s, err := surveyDataset(ctx, ds, t.isFiles(), p.most)
		if !inv.Container && (t.reopens() || t.Options.AsTable) {
			s, err = p.surveyFollowing(ctx, t, env, s, err)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !inv.Container:
			return err
		case err != nil:
			p.comment(3, "%s could not be read: %v", label, err)
		case !utf8.ValidString(label):
			p.comment(3, "%q has a name that is not UTF-8.", label)
		case !s.header.Opaque:
			p.dataset(label, s)
		}
	}
	return nil
}

// signOfOneTable says why a folder's files look like the parts of one table, if they do.
func signOfOneTable(files []source.Dataset) string {
	has := func(folder, ending string) bool {
		return slices.ContainsFunc(files, func(file source.Dataset) bool {
			return strings.HasPrefix(file.Name, folder) && strings.Contains(file.Name, ending)
		})
	}
	switch {
	case has("_delta_log/", ".json"):
		return "it has the log of a Delta table"
	case has("metadata/", ".metadata.json"):
		return "it has the metadata of an Iceberg table"
	case partitioned(files):
		return "its folders are named like partitions"
	}
	return ""
}

// partitioned reports whether every file lies under a folder such as day=2026-03-01,
// right beneath the source.
func partitioned(files []source.Dataset) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(file source.Dataset) bool {
		folder, _, nested := strings.Cut(file.Name, "/")
		return !nested || strings.Index(folder, "=") < 1
	})
}

func (p *proposal) dataset(label string, s *survey) {
	p.entry(3, escapeGlob(label), "")
	if s.cut {
		p.comment(4, "Only the first %d rows were read.", s.rows)
	}
	if s.lost > 0 {
		p.comment(4, "Rows that could not be read: %d. The first is %v", s.lost, s.firstLoss)
	}
	p.suggest(s.advice)
	p.line(4, "key: "+proposeKey(s))
	first := true
	for i := range s.columns {
		if t, ok := s.columns[i].guesser.Type(); ok && s.columns[i].Name != "" {
			if first {
				p.line(4, "types: # guesses: a cell that does not fit is a read failure")
			}
			first = false
			p.entry(5, s.columns[i].Name, quote(t.String()))
		}
	}
}

func proposeKey(s *survey) string {
	spell := func(key []string) string {
		if len(key) == 1 {
			return quote(key[0])
		}
		return quoteList(key)
	}
	rows := fmt.Sprintf("all %d rows", s.keyRows)
	if s.cut || s.keyRows < s.rows {
		rows = fmt.Sprintf("the first %d rows", s.keyRows)
	}
	switch key := s.key(); {
	case len(s.header.Key) > 0:
		return spell(s.header.Key) + " # the source's own"
	case key != nil:
		return spell(key) + " # a guess: unique and never empty in " + rows
	case s.rows == 0:
		return `"*" # the whole row: there are no rows to guess from`
	}
	return `"*" # the whole row: no likely columns are unique in ` + rows
}

var (
	bareText = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_./-]*$`)
	// Other programs would take these for something else than text.
	yamlWord = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// quote spells UTF-8 text in YAML, which has all of Go's escapes.
func quote(text string) string {
	if bareText.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), "\ufffd", `\ufffd`)
}

func quoteList(list []string) string {
	quoted := make([]string, len(list))
	for i, text := range list {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
