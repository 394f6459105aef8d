package render

import (
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/advice"
)

// labelledLines is Lines with the dataset's name before each.
func labelledLines(causes []advice.Cause) []string {
	var lines []string
	for _, c := range causes {
		for _, line := range advice.Lines([]advice.Cause{c}) {
			lines = append(lines, advice.Cause{Dataset: c.Dataset, Text: line}.String())
		}
	}
	return lines
}

// advise writes causes among the results, and keeps the hints for after them.
// Those that only lead further are left to the caller.
func (p *Printer) advise(indent int, given advice.Advice) {
	for _, c := range given.Causes {
		p.prose(indent, c.Text)
		for _, detail := range c.Details {
			p.prose(indent, "- "+detail)
		}
	}
	p.Hints(slices.DeleteFunc(slices.Clone(given.Hints), isFurther))
}

func isFurther(h advice.Hint) bool { return h.Further }

// Aside writes advice beside the results: notes, then causes as failures, then hints.
func (p *Printer) Aside(given advice.Advice) {
	// A new scope is told last, where no long list can crowd it out.
	var notes, last []advice.Cause
	for _, note := range given.Notes {
		if note.Kind == advice.CauseNewScope {
			last = append(last, note)
		} else {
			notes = append(notes, note)
		}
	}
	p.remarks("note: ", labelledLines(notes))
	p.remarks("failure: ", labelledLines(given.Causes))
	p.remarks("note: ", labelledLines(last))
	p.Hints(given.Hints)
}

func (p *Printer) remarks(prefix string, lines []string) {
	const most = 30
	for _, line := range lines[:min(len(lines), most)] {
		p.say(prefix, strings.ReplaceAll(line, "\n", " "))
	}
	if len(lines) > most {
		p.say(prefix, "and "+Number(len(lines)-most)+" more, which --format json lists")
	}
}

type adviceJSON struct {
	Causes []causeJSON `json:"causes"`
	Notes  []causeJSON `json:"notes"`
	Hints  []hintJSON  `json:"hints"`
}

type causeJSON struct {
	Kind    advice.CauseKind `json:"kind"`
	Dataset *string          `json:"dataset"`
	Text    string           `json:"text"`
	Details []string         `json:"details"`
}

type hintJSON struct {
	Kind    advice.HintKind `json:"kind"`
	Dataset *string         `json:"dataset"`
	Text    string          `json:"text"`
	Step    advice.Step     `json:"step"`
	Flags   []flagJSON      `json:"flags"`
	Command []string        `json:"command"`
}

type flagJSON struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
}

func adviceOf(a advice.Advice) *adviceJSON {
	return &adviceJSON{each(a.Causes, causeOf), each(a.Notes, causeOf), each(a.Hints, hintOf)}
}

func causeOf(c advice.Cause) causeJSON {
	return causeJSON{c.Kind, optional(c.Dataset), c.Text, orEmpty(c.Details)}
}

func hintOf(h advice.Hint) hintJSON {
	return hintJSON{h.Kind, optional(h.Dataset), h.Text, h.Step, each(h.Flags, flagOf), orEmpty(h.Command)}
}

func flagOf(f advice.Flag) flagJSON {
	if f.Empty {
		return flagJSON{f.Name, new("")}
	}
	return flagJSON{f.Name, optional(f.Value)}
}
