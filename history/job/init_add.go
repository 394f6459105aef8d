package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pipewhy/pwhist/history/internal/capture"
)

// AddSources reads the sources as [InitOptions.Init] does, and returns the
// configuration at path with them added to one of its jobs. Every line that the file
// has stays as it is. The job gains a scope and evolve if it lacks them, so that its
// history goes on.
func AddSources(ctx context.Context, path, jobName string, sources []Source, env Env) ([]byte, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	file, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	j, err := file.Job(jobName)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range j.Sources {
		names = append(names, s.Name)
	}
	for _, s := range sources {
		if slices.Contains(names, s.Name) {
			return nil, fmt.Errorf("job %s has a source %q already; give this one another name, as in NAME=SOURCE", j.Name, s.Name)
		}
	}
	p := newProposal(defaultLimits(env))
	// Another source's password must not be sent to this one.
	for _, reference := range variablePattern.FindAllString(string(data), -1) {
		p.variables[strings.Trim(reference, "${}")] = true
	}
	datasets, err := p.sources(ctx, &Job{Sources: sources, Dir: filepath.Dir(path)}, env)
	if err != nil {
		return nil, err
	}
	edited, err := insertInJob(string(data), j.Name, capture.DefaultScopeName(names), p.String(), string(datasets))
	if err == nil {
		_, err = Parse(path, []byte(edited))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot add to job %s: %w; pwhist init --output - prints the lines to add by hand", j.Name, err)
	}
	return []byte(edited), nil
}

// insertInJob adds the entries of a proposal to a job, and the settings that it lacks.
func insertInJob(text, jobName, scope, sources, datasets string) (string, error) {
	root, err := document([]byte(text))
	if err != nil {
		return "", err
	}
	jobs, _ := entryOf(root, "jobs")
	job, found := entryOf(jobs.value, jobName)
	listed, hasSources := entryOf(job.value, "sources")
	rules, hasRules := entryOf(job.value, "datasets")
	if !found || !hasSources || !isOwnBlock(job.value) || !isOwnBlock(listed.value) || hasRules && !isOwnBlock(rules.value) {
		return "", errors.New("it is written with braces or anchors")
	}
	settings := new(proposal)
	if !hasSetting(job.value, "scope") {
		settings.line(2, "scope: "+quote(scope))
	}
	if !hasSetting(job.value, "evolve") {
		settings.line(2, evolveLine)
	}
	e := newLineEditor(text)
	e.insert(job.key.Line, settings.String(), 2, indentWithin(job))
	e.insert(e.lastLineOf(listed), sources, 3, indentWithin(listed))
	switch {
	case hasRules:
		e.insert(e.lastLineOf(rules), datasets, 3, indentWithin(rules))
	case datasets != "":
		e.insert(e.lastLineOf(listed), "    datasets:\n"+datasets, 2, indentWithin(job))
	}
	return e.String(), nil
}

// entryOf finds a name that a mapping itself has. The mapping may be nil.
func entryOf(mapping *yaml.Node, name string) (pair, bool) {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return pair{mapping.Content[i], mapping.Content[i+1]}, true
		}
	}
	return pair{}, false
}

// hasSetting also counts what the job merges with <<.
func hasSetting(job *yaml.Node, name string) bool {
	all, _ := pairs(job, map[*yaml.Node]bool{}) // the job has been read
	return slices.ContainsFunc(all, func(p pair) bool { return p.key.Value == name })
}

// isOwnBlock reports whether lines can be added to a mapping, and change nothing else.
func isOwnBlock(n *yaml.Node) bool {
	return isEmpty(n) || n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && n.Anchor == ""
}

// indentWithin returns how many spaces stand before the entries of a block.
func indentWithin(block pair) int {
	if len(block.value.Content) == 0 {
		return block.key.Column + 1
	}
	return block.value.Content[0].Column - 1
}

// A lineEditor adds lines to a text. Lines keep their numbers, which count from 1.
type lineEditor struct {
	lines  []string
	ending string
	after  map[int]string
}

func newLineEditor(text string) *lineEditor {
	e := &lineEditor{ending: "\n", after: map[int]string{}}
	if strings.Contains(text, "\r\n") {
		e.ending = "\r\n"
	}
	if !strings.HasSuffix(text, "\n") {
		text += e.ending
	}
	e.lines = slices.Collect(strings.Lines(text))
	return e
}

// lastLineOf returns the last line that is indented under a block's name.
func (e *lineEditor) lastLineOf(block pair) int {
	last := block.key.Line
	for i := last; i < len(e.lines); i++ {
		content := strings.TrimLeft(e.lines[i], " ")
		switch indent := len(e.lines[i]) - len(content); {
		case strings.TrimSpace(content) == "":
		case indent >= block.key.Column:
			last = i + 1
		case !strings.HasPrefix(content, "#"):
			return last
		}
	}
	return last
}

// insert puts text, which a proposal wrote at a depth, after a line and at another indent.
func (e *lineEditor) insert(line int, text string, depth, indent int) {
	for added := range strings.Lines(text) {
		added = strings.TrimSuffix(added[2*depth:], "\n")
		e.after[line] += strings.Repeat(" ", indent) + added + e.ending
	}
}

func (e *lineEditor) String() string {
	var b strings.Builder
	for i, line := range e.lines {
		b.WriteString(line)
		b.WriteString(e.after[i+1])
	}
	return b.String()
}
