package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/source"
)

// sales is a table on one night. Each night a few scattered rows get another
// amount, and rows arrive at the end. A fault multiplies Sweden's later amounts by 100.
type sales struct {
	rows, night int
	fault       bool
	amountName  string
}

func (s sales) faulty(id int) bool { return id%7 == 3 && id/50%20 >= 12 && id < s.rows }

// edited returns the last night on which a row was edited, or zero.
func (s sales) edited(id int) int {
	for night := s.night; night > 0; night-- {
		if !s.faulty(id) && (uint64(id)*2654435761+uint64(night)*40503)>>7%97 == 0 {
			return night
		}
	}
	return 0
}

func (s sales) request(rules history.Rules) history.Request {
	countries := []string{"US", "DE", "JP", "SE", "NO", "BR", "IN"}
	stream := func(yield func([]any, error) bool) {
		for id := range s.rows + s.night*10 {
			cents := 500 + (id*7919+s.edited(id)*id*id)%20011
			if s.fault && s.faulty(id) {
				cents *= 100
			}
			day := fmt.Sprintf("2026-03-%02d", 1+id/50%20)
			country := countries[id%7]
			if id >= s.rows {
				country = countries[id%3]
				day = fmt.Sprintf("2026-04-%02d", 1+(id-s.rows)/10)
			}
			if !yield([]any{id, country, day, fmt.Sprintf("%d.%02d", cents/100, cents%100)}, nil) {
				return
			}
		}
	}
	table := source.Table{Columns: []string{"id", "country", "day", "amount" + s.amountName}, Key: []string{"id"}, Stream: stream}
	return history.Request{ID: fmt.Sprint("n", s.night), Sources: []history.Source{{Name: "sales", Source: table}}, Rules: rules}
}

func (s sales) faultyKeys() (keys []string) {
	for id := range s.rows {
		if s.faulty(id) {
			keys = append(keys, fmt.Sprint(id))
		}
	}
	slices.Sort(keys)
	return keys
}

var withValues = history.Rules{KeepValues: true}

func (r *rig) explain(opts history.ExplainOptions) *history.Explained {
	r.t.Helper()
	e, err := r.Explain(r.t.Context(), "sales", history.Between{}, opts)
	noError(r.t, err)
	return e
}

func wantTheFault(t *testing.T, found []history.Finding, s sales) {
	t.Helper()
	if len(found) == 0 {
		t.Fatal("there is no finding")
	}
	n := uint64(len(s.faultyKeys()))
	f := found[0]
	wantEqual(t, f.What()+" "+f.Segment(), "amount x 100 where country = SE and day >= 2026-03-13")
	wantEqual(t, [2]uint64{f.Rows, f.SegmentRows}, [2]uint64{n, n})
}

func TestExplainCountsATableThatItSamples(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	tonight := sales{rows: 70000, night: 2, fault: true}
	r.capture(sales{rows: 70000}.request(withValues), sales{rows: 70000, night: 1}.request(withValues), tonight.request(withValues))
	e := r.explain(history.ExplainOptions{})
	wantTheFault(t, e.Findings, tonight)
	var inFindings uint64
	for _, f := range e.Findings {
		inFindings += f.Rows
	}
	counts := r.diff(history.CompareOptions{}).Datasets[0].Records
	wantEqual(t, inFindings+e.Unexplained, counts.Changes())
	wantEqual(t, e.Records.Changes(), counts.Changes())

	c := r.keep(r.Drill(t.Context(), history.Artifact{Name: "sales"}, history.Between{}, history.CompareOptions{Finding: 1}))
	var keys []string
	for _, row := range listed(t, c) {
		keys = append(keys, row.Label)
	}
	slices.Sort(keys)
	wantEqual(t, strings.Join(keys, " "), strings.Join(tonight.faultyKeys(), " "))
}

func TestExplainSaysWhatIsUsualFromEarlierNightsOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	for night := range 12 {
		r.capture(sales{rows: 2000, night: night}.request(withValues))
	}
	tonight := sales{rows: 2000, night: 12, fault: true}
	r.capture(tonight.request(withValues))
	first := r.explain(history.ExplainOptions{}).Findings
	wantTheFault(t, first, tonight)
	if !first[0].Unusual || !strings.HasSuffix(first[0].Usually, "rows change in this column") || first[1].Unusual {
		t.Errorf("got %+v", first[:2])
	}
	r.capture(sales{rows: 2000, night: 13}.request(withValues))
	later, err := r.Explain(t.Context(), "sales", history.Between{Before: "n11", After: "n12"}, history.ExplainOptions{})
	noError(t, err)
	wantEqual(t, later.Findings[0].Usually, first[0].Usually)
}

func TestExplainSaysWhatItCanOfWhatIsRetained(t *testing.T) {
	t.Parallel()
	for level, want := range map[compare.Level]string{compare.Dataset: "", compare.Record: "changed", compare.Value: "amount changed"} {
		r := newRig(t, history.Options{})
		rules := history.Rules{Resolution: level}
		r.capture(sales{rows: 1000}.request(rules), sales{rows: 1000, night: 1, fault: true}.request(rules))
		e := r.explain(history.ExplainOptions{})
		wantEqual(t, e.Answered, level > compare.Dataset)
		if e.Answered {
			wantEqual(t, e.Findings[0].What(), want)
			wantEqual(t, e.Findings[0].Where[0].Column, "id")
		}
		wantEqual(t, e.Advice().Hints[0].Kind, advice.HintKeepValues)
	}
}

func TestExplainAcrossAProjection(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	tonight := sales{rows: 1000, night: 1, fault: true, amountName: "_sek"}
	r.capture(sales{rows: 1000}.request(withValues), tonight.request(withValues))
	e := r.explain(history.ExplainOptions{})
	if e.Answered || e.Status != compare.Incomparable || len(e.Findings) > 0 {
		t.Errorf("across a change of schema: %+v", e)
	}
	e = r.explain(history.ExplainOptions{Projection: history.Projection{Rename: map[string]string{"amount_sek": "amount"}}})
	wantTheFault(t, e.Findings, tonight)
	wantEqual(t, e.Answered, true)
}

func TestCompareExplainsAsAStoreDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	tonight := sales{rows: 1000, night: 1, fault: true}
	opts := history.CompareOptions{Explain: true}
	c := r.keep(history.Compare(t.Context(), sales{rows: 1000}.request(history.Rules{}), tonight.request(history.Rules{}), opts, history.Options{}))
	wantTheFault(t, c.Explanations[0].Findings, tonight)
	wantEqual(t, c.Explanations[0].Records.Changes(), c.Datasets[0].Records.Changes())
}

func TestOnlyAFailedGateIsExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	r.capture(sales{rows: 1000}.request(withValues))
	opts := history.CheckOptions{CompareOptions: history.CompareOptions{Gate: history.Gate{Budget: &history.Budget{Total: "4%"}}}}
	for night, fault := range []bool{false, true} {
		tonight := sales{rows: 1000, night: night + 1, fault: fault}
		for _, opts.DryRun = range []bool{true, false} {
			checked, err := r.Check(t.Context(), tonight.request(withValues), opts)
			noError(t, err)
			wantEqual(t, checked.Outcome == history.Fail, fault)
			wantEqual(t, len(checked.Comparison.Explanations) == 1, fault)
			if fault {
				wantTheFault(t, checked.Comparison.Explanations[0].Findings, tonight)
			}
			noError(t, checked.Close())
		}
	}
}

func TestAPartialReadIsNotAnswered(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	for _, text := range []string{"id,v 1,a 2,b 3,c", "id,v 1,A 2,B !"} {
		r.capture(history.Request{Sources: []history.Source{{Name: "sales", Source: grid(text)}}, Rules: history.Rules{Key: []string{"id"}, KeepValues: true}})
	}
	e := r.explain(history.ExplainOptions{})
	if e.Answered || slices.ContainsFunc(e.Findings, func(f history.Finding) bool { return f.Kind == history.RowsRemoved }) {
		t.Errorf("got %+v", e)
	}
}
