package render

import (
	"strconv"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

type explainedJSON struct {
	versioned
	Dataset     string          `json:"dataset"`
	Before      compare.Context `json:"before"`
	After       compare.Context `json:"after"`
	Findings    []findingJSON   `json:"findings"`
	Unexplained decimal         `json:"unexplained"`
	Remainders  []findingJSON   `json:"remainders"`
	verdictJSON
	Answered bool        `json:"answered"`
	Advice   *adviceJSON `json:"advice"`
}

type findingJSON struct {
	// Dataset is set only in a document about several.
	Dataset     string              `json:"dataset,omitempty"`
	Kind        history.FindingKind `json:"kind"`
	Column      *string             `json:"column"`
	Also        []string            `json:"also"`
	Transform   *transformJSON      `json:"transform"`
	Where       []conditionJSON     `json:"where"`
	Rows        decimal             `json:"rows"`
	SegmentRows decimal             `json:"segment_rows"`
	Examples    []exampleJSON       `json:"examples"`
	Text        string              `json:"text"`
	Novelty     *noveltyJSON        `json:"novelty,omitempty"`
	Usually     string              `json:"usually,omitempty"`
	Unusual     bool                `json:"unusual,omitempty"`
}

// A cellJSON is a value as before_value spells it.
type cellJSON record.Value

func (c cellJSON) MarshalJSON() ([]byte, error) { return appendValue(nil, record.Value(c)), nil }

func cellOf(v record.Value) cellJSON { return cellJSON(v) }

type conditionJSON struct {
	Column string     `json:"column"`
	In     []cellJSON `json:"in,omitempty"`
	Min    *cellJSON  `json:"min,omitempty"`
	Max    *cellJSON  `json:"max,omitempty"`
}

type transformJSON struct {
	Op      history.Op   `json:"op"`
	Factor  string       `json:"factor,omitempty"`
	By      string       `json:"by,omitempty"`
	To      string       `json:"to,omitempty"`
	Unit    string       `json:"unit,omitempty"`
	Rough   bool         `json:"rough,omitempty"`
	Value   *cellJSON    `json:"value,omitempty"`
	Pairs   []pairJSON   `json:"pairs,omitempty"`
	Padded  bool         `json:"padded,omitempty"`
	Removed *affixesJSON `json:"removed,omitempty"`
	Added   *affixesJSON `json:"added,omitempty"`
	With    string       `json:"with,omitempty"`
}

type pairJSON struct {
	From cellJSON `json:"from"`
	To   cellJSON `json:"to"`
}

type affixesJSON struct {
	Prefix string `json:"prefix,omitempty"`
	Suffix string `json:"suffix,omitempty"`
}

type noveltyJSON struct {
	Values     *conditionJSON `json:"values"`
	Precedents decimal        `json:"precedents"`
	Earlier    decimal        `json:"earlier_rows"`
}

type exampleJSON struct {
	Key        []cellJSON `json:"key"`
	Before     *cellJSON  `json:"before_value,omitempty"`
	After      *cellJSON  `json:"after_value,omitempty"`
	BeforeRows decimal    `json:"before_row_count"`
	AfterRows  decimal    `json:"after_row_count"`
	Row        []cellJSON `json:"row,omitempty"`
}

func (p *Printer) explainedOf(e *history.Explained, given advice.Advice) explainedJSON {
	found := e.Findings
	if p.Limit > 0 {
		found = found[:min(len(found), p.Limit)]
	}
	return explainedJSON{
		versioned: version(), Dataset: e.Dataset, Before: e.Before.Context, After: e.After.Context,
		Findings: each(found, findingOf), Unexplained: decimal(e.Unexplained), Remainders: each(e.Remainders, findingOf),
		verdictJSON: verdictOf(e.Status, e.Reason), Answered: e.Answered, Advice: adviceOf(given),
	}
}

// explanationsOf lists the findings of several datasets, each with the name of its own.
func explanationsOf(explanations []history.Explanation) []findingJSON {
	all := []findingJSON{}
	for _, e := range explanations {
		for _, f := range each(e.Findings, findingOf) {
			f.Dataset = e.Dataset
			all = append(all, f)
		}
	}
	return all
}

func findingOf(f history.Finding) findingJSON {
	out := findingJSON{
		Kind: f.Kind, Column: optional(f.Column), Also: orEmpty(f.Also), Transform: transformOf(f.Transform),
		Where: each(f.Where, conditionOf), Rows: decimal(f.Rows), SegmentRows: decimal(f.SegmentRows),
		Examples: each(f.Examples, exampleOf), Text: f.String(), Usually: f.Usually, Unusual: f.Unusual,
	}
	if n := f.Novelty; n != nil {
		out.Novelty = &noveltyJSON{Precedents: decimal(n.Precedents), Earlier: decimal(n.Earlier)}
		if n.Values != nil {
			out.Novelty.Values = new(conditionOf(*n.Values))
		}
	}
	return out
}

func conditionOf(c history.Condition) conditionJSON {
	return conditionJSON{c.Column, each(c.In, cellOf), (*cellJSON)(c.Min), (*cellJSON)(c.Max)}
}

func exampleOf(e history.FindingExample) exampleJSON {
	return exampleJSON{
		Key: each(e.Key, cellOf), Before: (*cellJSON)(e.Before), After: (*cellJSON)(e.After),
		BeforeRows: decimal(e.BeforeRows), AfterRows: decimal(e.AfterRows), Row: each(e.Row, cellOf),
	}
}

func transformOf(t *history.Transform) *transformJSON {
	if t == nil {
		return nil
	}
	out := &transformJSON{
		Op: t.Op, Unit: t.Unit, Rough: t.Rough, To: t.Letters, Padded: t.Padded, With: t.With,
		Removed: optional(affixesJSON(t.Went)), Added: optional(affixesJSON(t.Came)),
	}
	amount := strconv.FormatFloat(t.Amount, 'f', -1, 64)
	switch t.Op {
	case history.OpScale:
		out.Factor = amount
	case history.OpShift:
		out.By = amount
	case history.OpRound, history.OpTruncate:
		out.To = amount
	case history.OpSet:
		out.Value = new(cellOf(t.Value))
	}
	for _, pair := range t.Pairs {
		out.Pairs = append(out.Pairs, pairJSON{cellOf(pair.Old), cellOf(pair.New)})
	}
	return out
}
