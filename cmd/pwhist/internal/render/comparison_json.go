package render

import (
	"strconv"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

type diffJSON struct {
	versioned
	verdictJSON
	Resolution compare.Level       `json:"resolution"`
	Before     *compare.Context    `json:"before"`
	After      compare.Context     `json:"after"`
	Counts     countsJSON          `json:"counts"`
	Outcome    history.Outcome     `json:"outcome"`
	Findings   []string            `json:"findings"`
	Gate       *judgementJSON      `json:"gate,omitempty"`
	Datasets   []datasetChangeJSON `json:"datasets"`
	Snapshot   *showJSON           `json:"snapshot,omitempty"`
	Advice     *adviceJSON         `json:"advice,omitempty"`
}

type drillJSON struct {
	versioned
	Availability compare.Availability `json:"availability"`
	Reason       compare.Reason       `json:"reason"`
	ReasonCode   uint8                `json:"reason_code"`
	ArtifactID   decimal              `json:"artifact_id"`
	Resolution   compare.Level        `json:"resolution"`
	Before       compare.Context      `json:"before"`
	After        compare.Context      `json:"after"`
	Advice       *adviceJSON          `json:"advice"`
}

type datasetChangeJSON struct {
	ArtifactID decimal `json:"artifact_id"`
	Label      string  `json:"label"`
	verdictJSON
	BeforeRows   *decimal          `json:"before_row_count"`
	AfterRows    *decimal          `json:"after_row_count"`
	Records      *countsJSON       `json:"records"`
	Columns      []columnCountJSON `json:"changed_columns"`
	SchemaChange *schemaChangeJSON `json:"schema_change"`
	Projection   *projectionJSON   `json:"projection"`
	Causes       []string          `json:"causes"`
	Outcome      *history.Outcome  `json:"outcome,omitempty"`
}

type columnCountJSON struct {
	Column  string `json:"column"`
	Changed uint64 `json:"count"`
}

type projectionJSON struct {
	Possible bool            `json:"possible"`
	SchemaID *fingerprint.ID `json:"schema_id"`
	Columns  []string        `json:"columns"`
	LeftOut  []string        `json:"left_out"`
}

func (v View) datasetChangeOf(d history.DatasetChange) datasetChangeJSON {
	rows := func(side *history.Dataset) *decimal {
		if side == nil || side.State == nil {
			return nil
		}
		return new(decimal(side.Rows))
	}
	out := datasetChangeJSON{
		ArtifactID: decimal(d.ArtifactID), Label: d.Label, verdictJSON: verdictOf(d.Status, d.Reason),
		BeforeRows: rows(d.Before), AfterRows: rows(d.After), Records: (*countsJSON)(d.Records),
		Columns: each(d.Columns, func(c history.ColumnCount) columnCountJSON { return columnCountJSON(c) }),
		Outcome: outcomeOf(v.Judgement, d.Label), SchemaChange: schemaChangeOf(d.Schema), Causes: advice.Lines(v.aboutDataset(&d).Causes),
	}
	if p := d.Projected; p != nil {
		out.Projection = &projectionJSON{p.Possible, optional(p.SchemaID), orEmpty(p.Columns), orEmpty(p.LeftOut)}
	}
	return out
}

func (p *Printer) comparisonJSON(v View) {
	given := adviceOf(v.advice)
	if v.Drilled != nil {
		reason := compare.ReasonNone
		if v.Availability == compare.Unavailable {
			reason = v.Reason
		}
		unclosed(p, drillJSON{
			version(), v.Availability, reason, uint8(reason), decimal(v.ArtifactID), v.Resolution, v.Before.Context, v.After.Context, given,
		})
		given = nil // a document has it once
		p.write([]byte(`,"comparison":`))
	}
	if v.Availability == compare.Unavailable {
		p.write([]byte("null"))
	} else {
		unclosed(p, diffJSON{
			version(), verdictOf(v.Status, v.Reason), v.Resolution, &v.Before.Context, v.After.Context, countsJSON(v.Counts),
			v.Outcome, orEmpty(v.Findings), judgementOf(v.Judgement), each(v.Datasets, v.datasetChangeOf), capturedOf(v.Captured), given,
		})
		p.write(append([]byte(`,"explanations":`), marshal(p, explanationsOf(v.Explanations))...))
		if len(v.Pairs) > 0 {
			p.write(append([]byte(`,"pairs":`), marshal(p, v.Pairs)...))
		}
		p.write([]byte(`,"rows":[`))
		trimmed := p.rowsJSON(v.Comparison, "\n", "")
		p.write([]byte(`],"trimmed":` + strconv.FormatBool(trimmed) + "}"))
	}
	if v.Drilled != nil {
		p.write([]byte("}"))
	}
	p.write([]byte("\n"))
}

// rowsJSON writes rows between lead and trail, and with commas if there is no trail.
func (p *Printer) rowsJSON(c *history.Comparison, lead, trail string) (trimmed bool) {
	var (
		b    []byte
		last lastDecimals
	)
	first := true
	for row := range p.limited(c, &trimmed) {
		b = b[:0]
		if !first && trail == "" {
			b = append(b, ',')
		}
		b, first = append(appendRow(append(b, lead...), row, c, &last), trail...), false
		p.write(harden(b))
	}
	return trimmed
}

// appendRow is written by hand because reflection took most of a drill's time.
func appendRow(b []byte, r *history.Row, c *history.Comparison, last *lastDecimals) []byte {
	b = appendDecimal(append(b, '{'), `"artifact_id":"`, r.ArtifactID)
	b = appendText(append(b, `"label":`...), r.Label)
	b = append(append(append(b, `,"status":"`...), r.Status.String()...), `","status_code":`...)
	b = append(append(strconv.AppendUint(b, uint64(r.Status), 10), `,"reason":"`...), r.Reason.String()...)
	b = strconv.AppendUint(append(b, `","reason_code":`...), uint64(r.Reason), 10)
	b = append(strconv.AppendUint(append(b, `,"level":`...), uint64(r.Level), 10), ',')
	b = last[0].append(b, `"flags":"`, uint64(r.Flags))
	b = last[1].append(b, `"parent_id":"`, r.ParentID)
	b = last[2].append(b, `"before_parent_id":"`, r.BeforeParentID)
	b = last[3].append(b, `"after_parent_id":"`, r.AfterParentID)
	b = appendDecimal(b, `"before_index":"`, r.BeforeIndex)
	b = appendDecimal(b, `"after_index":"`, r.AfterIndex)
	b = appendDecimal(b, `"before_observation_id":"`, r.BeforeObservationID)
	b = appendDecimal(b, `"after_observation_id":"`, r.AfterObservationID)
	b = last[4].append(b, `"before_observed_at_ns":"`, r.BeforeObservedAtNS)
	b = last[5].append(b, `"after_observed_at_ns":"`, r.AfterObservedAtNS)
	if r.Level >= compare.Record {
		b = append(appendText(append(b, `"dataset":`...), r.Dataset), `,"key":`...)
		b = append(appendValues(b, r.Key, appendValue), ',')
		b = appendSide(b, "before", &r.Before, c.Before.Context.Mode)
		b = appendSide(b, "after", &r.After, c.After.Context.Mode)
	}
	b[len(b)-1] = '}'
	return b
}

// lastDecimals has the members that most rows share with the row before.
type lastDecimals [6]lastDecimal

type lastDecimal struct {
	n    uint64
	text []byte
}

func (d *lastDecimal) append(b []byte, name string, n uint64) []byte {
	if d.text == nil || d.n != n {
		d.n, d.text = n, appendDecimal(d.text[:0], name, n)
	}
	return append(b, d.text...)
}

func appendDecimal(b []byte, name string, n uint64) []byte {
	return append(strconv.AppendUint(append(b, name...), n, 10), '"', ',')
}

func appendText(b []byte, s string) []byte { return record.AppendJSONString(b, []byte(s)) }

// appendSide appends members that each end in a comma.
func appendSide(b []byte, name string, s *history.Side, mode fingerprint.Mode) []byte {
	member := func(suffix string) { b = append(append(append(b, '"'), name...), suffix...) }
	if s.Rows > 1 {
		member(`_row_count":`)
		b = appendDecimal(b, `"`, s.Rows)
	}
	if s.Rows > 0 && mode == fingerprint.Ordered {
		member(`_position":`)
		b = appendDecimal(b, `"`, s.Position)
	}
	if s.Values != nil {
		member(`_value":`)
		b = append(appendOneOrMany(b, s.Values, appendValue), ',')
		member(`_type":`)
		b = append(appendOneOrMany(b, s.Values, func(b []byte, v record.Value) []byte { return appendText(b, v.Tag.String()) }), ',')
	}
	return b
}

// appendValue writes every value as a string, so that no number loses a digit.
func appendValue(b []byte, v record.Value) []byte {
	switch v.Tag {
	case record.Null, record.Missing:
		return append(b, "null"...)
	case record.Bytes:
		return appendText(b, v.String())
	}
	return record.AppendJSONString(b, v.Data)
}

func appendValues(b []byte, values []record.Value, add func([]byte, record.Value) []byte) []byte {
	b = append(b, '[')
	for i, v := range values {
		if i > 0 {
			b = append(b, ',')
		}
		b = add(b, v)
	}
	return append(b, ']')
}

func appendOneOrMany(b []byte, values []record.Value, add func([]byte, record.Value) []byte) []byte {
	if len(values) == 1 {
		return add(b, values[0])
	}
	return appendValues(b, values, add)
}
