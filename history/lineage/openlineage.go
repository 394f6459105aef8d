package lineage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/history/internal/jsonfile"
)

type event struct {
	Time string `json:"eventTime"`
	Type string `json:"eventType"`
	Run  struct {
		ID string `json:"runId"`
	} `json:"run"`
	Job     named    `json:"job"`
	Dataset named    `json:"dataset"`
	Inputs  []named  `json:"inputs"`
	Outputs []output `json:"outputs"`
}

type named struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// credentials finds the parts of a URL that may hold a secret.
var credentials = regexp.MustCompile(`(://)[^/]*@|[?;].*`)

func (n named) relation() Relation {
	return Relation{Name: n.Name, Place: credentials.ReplaceAllString(n.Namespace, "$1")}
}

type output struct {
	named
	Facets struct {
		Columns struct {
			Fields map[string]struct {
				Inputs []named `json:"inputFields"`
			} `json:"fields"`
			Dataset []named `json:"dataset"`
		} `json:"columnLineage"`
	} `json:"facets"`
}

// A jobRun is what the events of one run say together.
type jobRun struct {
	job    named
	inputs map[named]bool
	// outputs has, for each, the inputs that its column lineage names.
	outputs map[named][]named

	complete bool
	// time and order are those of its last event.
	time  time.Time
	order int
}

// ReadOpenLineage reads events, one after the other or in a JSON array. The events
// of a run add up. Each output gets the inputs of its job's last complete run, or
// of the last run if none is complete.
func ReadOpenLineage(r io.Reader) ([]Relation, error) {
	log := &eventLog{runs: map[runID]*jobRun{}}
	d := jsonfile.NewDecoder(r)
	for {
		value, err := jsonfile.Next[json.RawMessage](d)
		if errors.Is(err, io.EOF) {
			return log.relations(), nil
		}
		if err == nil {
			err = log.addValue(value)
		}
		if err != nil {
			return nil, fmt.Errorf("event %d: %w", log.events+1, err)
		}
	}
}

type runID struct {
	job named
	id  string
}

type eventLog struct {
	runs   map[runID]*jobRun
	events int
}

func (l *eventLog) addValue(value json.RawMessage) error {
	values := []json.RawMessage{value}
	if value[0] == '[' {
		values = nil
		if err := json.Unmarshal(value, &values); err != nil {
			return err
		}
	}
	for _, text := range values {
		var e event
		if err := json.Unmarshal(text, &e); err != nil {
			return jsonfile.Plainly(err)
		}
		if err := l.add(&e); err != nil {
			return err
		}
		l.events++
	}
	return nil
}

func (l *eventLog) add(e *event) error {
	if e.Job.Name == "" && e.Dataset.Name == "" {
		return errors.New("it has neither a job nor a dataset, so it is no OpenLineage event")
	}
	at, err := eventTime(e.Time)
	if err != nil {
		return err
	}
	// An event without a run describes the job as a whole, and stands alone.
	id := runID{e.Job, cmp.Or(e.Run.ID, fmt.Sprint(l.events))}
	run := l.runs[id]
	if run == nil {
		run = &jobRun{job: e.Job, inputs: map[named]bool{}, outputs: map[named][]named{}}
		l.runs[id] = run
	}
	run.complete = run.complete || e.Type == "COMPLETE" || e.Run.ID == ""
	run.order = l.events
	if at.After(run.time) {
		run.time = at
	}
	for _, input := range e.Inputs {
		run.inputs[input] = true
	}
	for _, out := range e.Outputs {
		inputs := append(run.outputs[out.named], out.Facets.Columns.Dataset...)
		for _, field := range out.Facets.Columns.Fields {
			inputs = append(inputs, field.Inputs...)
		}
		run.outputs[out.named] = inputs
	}
	return nil
}

// eventTime also takes a time without a zone, as some producers write it, for UTC.
func eventTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("its eventTime, %q, is not a time", text)
}

func (r *jobRun) supersedes(other *jobRun) bool {
	if r.complete != other.complete {
		return r.complete
	}
	return cmp.Or(r.time.Compare(other.time), cmp.Compare(r.order, other.order)) > 0
}

// inputsOf gives each output all the inputs, unless there are several outputs and
// column lineage says which is made of which.
func (r *jobRun) inputsOf(out named) []named {
	if len(r.outputs) > 1 && len(r.outputs[out]) > 0 {
		return r.outputs[out]
	}
	return slices.AppendSeq(slices.Clone(r.outputs[out]), maps.Keys(r.inputs))
}

func (l *eventLog) relations() []Relation {
	type product struct{ job, output named }
	last := map[product]*jobRun{}
	for _, run := range l.runs {
		for out := range run.outputs {
			p := product{run.job, out}
			if last[p] == nil || run.supersedes(last[p]) {
				last[p] = run
			}
		}
	}
	var relations []Relation
	for p, run := range last {
		built := p.output.relation()
		for _, input := range run.inputsOf(p.output) {
			read := input.relation()
			built.Inputs = append(built.Inputs, read.ID())
			relations = append(relations, read)
		}
		relations = append(relations, built)
	}
	return merge(relations)
}
