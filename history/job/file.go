package job

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/pipewhy/pwhist/history"
)

// A File is a configuration, usually named pwhist.yaml.
type File struct {
	// Store is the path of the store, or empty if the file names none.
	Store string
	// Jobs are in the order of the file.
	Jobs []Job
}

// Load reads a configuration. The paths in the result do not depend on the
// working directory.
func Load(path string) (*File, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return parse(path, dir, data)
}

// Parse is [Load] for data that was read from the path name. An error starts with
// that name and a line number.
func Parse(name string, data []byte) (*File, error) { return parse(name, filepath.Dir(name), data) }

// Job returns the job with the given name, or the only job if the name is empty.
func (f *File) Job(name string) (*Job, error) {
	var names []string
	for i := range f.Jobs {
		if f.Jobs[i].Name == name || name == "" && len(f.Jobs) == 1 {
			return &f.Jobs[i], nil
		}
		names = append(names, f.Jobs[i].Name)
	}
	if name == "" {
		return nil, fmt.Errorf("the configuration has %d jobs; choose one of: %s", len(names), strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("there is no job %q; choose one of: %s", name, strings.Join(names, ", "))
}

func parse(name, dir string, data []byte) (*File, error) {
	f := &File{}
	root, err := document(data)
	if err == nil {
		err = f.read(root, dir)
	}
	if e, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, e.line, e.err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *File) read(root *yaml.Node, dir string) error {
	err := fields{
		"store": plainText(&f.Store),
		"jobs": each(func(name string, n *yaml.Node) error {
			j := Job{Name: name, Dir: dir, Expand: true}
			err := j.read(n)
			f.Jobs = append(f.Jobs, j)
			return err
		}),
	}.read(root)
	if err == nil && len(f.Jobs) == 0 {
		return at(root, errors.New(`there are no jobs: list them by name under "jobs:"`))
	}
	if f.Store != "" {
		f.Store = under(dir, f.Store, Env{})
	}
	if err != nil {
		return err
	}
	return f.linkJobs()
}

var variableNamePattern = regexp.MustCompile(`^` + variableName + `$`)

func (j *Job) read(n *yaml.Node) error {
	var datasets []history.DatasetRules
	var ownGates, datasetGates []history.DatasetGate
	err := ruleFields(&j.Rules).and(gateField(&ownGates, "")).and(fields{
		"namespace":        plainText(&j.Namespace),
		"scope":            plainText(&j.Scope),
		"evolve":           boolean(&j.Evolve),
		"all_versions":     boolean(&j.AllVersions),
		"against":          plainText((*string)(&j.Against)),
		"profile":          choice("profile", &j.Profile, "strict", "logical"),
		"ordered":          boolean(&j.Ordered),
		"require_complete": boolean(&j.RequireComplete),
		"timeout": scalar(func(text string) (err error) {
			j.Timeout, err = time.ParseDuration(text)
			if err != nil || j.Timeout <= 0 {
				return errors.New("expected a duration such as 90s or 1h30m")
			}
			return nil
		}),
		"mask_secret_env": scalar(func(name string) error {
			j.MaskSecretEnv = name
			if !variableNamePattern.MatchString(name) {
				return errors.New("expected the bare name of an environment variable")
			}
			return nil
		}),
		"lineage": j.readLineage,
		"sources": each(j.readSource),
		"pair": each(func(older string, n *yaml.Node) error {
			return scalar(func(newer string) error {
				j.Pairs = append(j.Pairs, history.Pair{Old: older, New: newer})
				return nil
			})(n)
		}),
		"datasets": each(func(match string, n *yaml.Node) error {
			d := history.DatasetRules{Match: match}
			gates := len(datasetGates)
			err := readRules(&d.Rules, j.upstreamField(match).and(gateField(&datasetGates, match)), n)
			// A gate or lineage alone must not change what a retry is recognised by.
			_, linked := j.Lineage.Upstream[match]
			if !isZero(d.Rules) || !linked && len(datasetGates) == gates {
				datasets = append(datasets, d)
			}
			return err
		}),
	}).read(n)
	switch {
	case err != nil:
		return err
	case len(j.Sources) == 0:
		return errors.New(`the job has no sources: list them by name under "sources:"`)
	}
	// Wherever it stands, datasets comes after the rules that sources have.
	j.Datasets = append(j.Datasets, datasets...)
	j.Gates = slices.Concat(ownGates, j.Gates, datasetGates)
	return checkResolution(j.Rules)
}

func (j *Job) readSource(name string, n *yaml.Node) error {
	if err := checkName(name); err != nil {
		return err
	}
	s := Source{Name: name}
	if n.Kind != yaml.MappingNode {
		err := s.fields()["location"](n)
		j.Sources = append(j.Sources, s)
		return err
	}
	var rules history.Rules
	others := s.fields().and(j.upstreamField(escapeGlob(name))).and(gateField(&j.Gates, escapeGlob(name)))
	if err := readRules(&rules, others, n); err != nil {
		return err
	}
	if s.Location == "" {
		return errors.New(`the source has no "location"`)
	}
	j.Sources = append(j.Sources, s)
	if !isZero(rules) {
		j.Datasets = append(j.Datasets, history.DatasetRules{Match: escapeGlob(name), Rules: rules})
	}
	return s.checkFit(n)
}

func (s *Source) fields() fields {
	all := fields{"location": scalar(func(location string) error {
		s.Location = location
		if err := checkReferences(location); err != nil || variablePattern.MatchString(location) {
			return err
		}
		_, err := locate(location, "")
		return err
	})}
	for _, opt := range s.Options.list() {
		var read reader
		switch field := opt.value.Addr().Interface().(type) {
		case *string:
			read = text(field)
		case *bool:
			read = boolean(field)
		case **int:
			read = integer(field)
		case *[]string:
			read = list(field, opt.name == "null")
		}
		all[opt.name] = func(n *yaml.Node) error {
			if err := read(n); err != nil {
				return err
			}
			for _, text := range s.expandable() {
				if err := checkReferences(*text); err != nil {
					return err
				}
			}
			return s.Options.check()
		}
	}
	delete(all, snapshotOption)
	return all
}

// checkFit refuses an option that s cannot use, if that shows without its variables.
func (s *Source) checkFit(n *yaml.Node) error {
	p, err := locate(s.Location, s.Options.Format)
	if err != nil || p.kind == kindLocal && strings.HasPrefix(s.Location, "${") || p.isFiles() && strings.HasSuffix(s.Location, "}") {
		return nil //nolint:nilerr // The location's variables may mend it, and Request will see.
	}
	t := &target{Source: *s, place: p}
	given := s.Options.given()
	return each(func(name string, _ *yaml.Node) error {
		i := slices.IndexFunc(given, func(opt option) bool { return opt.name == name })
		if i >= 0 && !given[i].use.fits(t) {
			return fmt.Errorf("%s is only for %s", name, given[i].use.what)
		}
		return nil
	})(n)
}
