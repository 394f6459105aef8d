package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/lineage"
)

func TestWhyFindsTheFirstDivergence(t *testing.T) {
	p := newPlant(t)
	p.until(10)
	quiet := p.why("totals", now)
	wantEqual(t, fmt.Sprint(quiet.Answered, len(quiet.Origins), len(quiet.Usual)), "true 0 4")

	p.spoil(11, "visits")
	wantEqual(t, origins(p.why("totals", now)), "")
	p.spoil(12, "orders")
	p.until(14)
	traced := p.why("totals", now)
	const path = "orders@d12>staged@d12>totals@d12"
	wantEqual(t, origins(traced), path)
	o := traced.Origins[0]
	wantEqual(t, fmt.Sprintln(o.Previous.ID, o.Column, o.UsualInputs[0].Name, o.BlindSpots), "d11 amount rates []\n")
	wantEqual(t, strings.Split(o.Explanation.Findings[o.Telling[0]-1].String(), " and ")[0], "amount x 100 in 13 of 13 rows where country = SE")

	wantEqual(t, origins(p.why("", now)), path+", visits@d11")
	wantEqual(t, origins(p.why("d11", now)), "visits@d11")
	wantEqual(t, origins(p.why("totals", history.WhyOptions{At: "d11"})), "")
	wantEqual(t, origins(p.why("totals", history.WhyOptions{Since: marchAt(13)})), "")
	wantEqual(t, origins(p.why("totals", history.WhyOptions{SinceSnapshot: "d12"})), path)
	wantEqual(t, origins(p.why("totals", history.WhyOptions{Column: "AMOUNT"})), path)
	wantEqual(t, p.why("totals", history.WhyOptions{Column: "note"}).Incident, nil)

	// The mending is no new incident.
	p.spoiled = []string{"visits"}
	p.until(16)
	traced = p.why("totals", now)
	wantEqual(t, origins(traced), path)
	wantEqual(t, traced.Origins[0].Mended.ID, "d15")
}

func TestWhyOffersNoPatchForChangesThatAreGone(t *testing.T) {
	p := newPlant(t)
	p.spoil(12, "orders")
	p.until(13)
	onset := history.WhyOptions{At: "d12"}
	wantEqual(t, p.why("totals", onset).Origins[0].Undo.From, "d13")

	p.spoiled = nil
	p.until(14)
	traced := p.why("totals", onset)
	wantEqual(t, traced.Origins[0].Undo, nil)
	wantEqual(t, traced.Advice().Hints[0].Command.String(), "pwhist explain orders d11 d14")
}

func TestAGateThatGoesOnFailingBlamesNoOtherColumn(t *testing.T) {
	p := newPlant(t)
	p.check = &history.CheckOptions{Against: history.LastPassed, AllowFirst: true}
	p.check.Gate.Learn = true
	p.spoil(18, "orders")
	p.until(20)
	wantEqual(t, p.why("orders", history.WhyOptions{Column: "amount"}).Incident.Last.ID, "d20")
	wantEqual(t, p.why("orders", history.WhyOptions{Column: "note"}).Incident, nil)
}

func TestWhyStopsAtAStageWhoseInputsWereUsual(t *testing.T) {
	p := newPlant(t)
	p.spoil(12, "staged")
	wantEqual(t, origins(p.why("totals", now)), "staged@d12>totals@d12")
}

func TestWhySeesPastDatasetsThatLookUsual(t *testing.T) {
	p := newPlant(t)
	p.shielded = []string{"staged", "totals"}
	p.spoil(12, "orders")
	traced := p.why("totals", now)
	wantEqual(t, fmt.Sprint(origins(traced), " ", traced.Unnoticed), "orders@d12>staged>totals true")
}

func TestWhyRanksSeveralOrigins(t *testing.T) {
	p := newPlant(t)
	p.shielded = []string{"staged"}
	p.spoil(12, "orders")
	traced := p.why("totals", now)
	wantEqual(t, origins(traced), "orders@d12>staged>totals@d12, totals@d12")
	wantEqual(t, traced.Origins[0].Agrees, true)
}

func TestWhyAllowsForAStageThatRunsLater(t *testing.T) {
	p := newPlant(t)
	p.shielded = []string{"staged", "totals"}
	p.spoil(12, "orders")
	p.shielded = []string{"totals"}
	p.until(13)
	p.shielded = nil
	p.until(15)
	wantEqual(t, origins(p.why("totals", now)), "orders@d12>staged@d13>totals@d14")
}

func TestWhyCrossesScopesInEitherOrder(t *testing.T) {
	t.Parallel()
	for _, split := range []time.Duration{3 * time.Hour, -time.Hour} {
		t.Run(split.String(), func(t *testing.T) {
			p := newPlant(t)
			p.split = split
			p.spoil(12, "orders")
			p.until(13)
			const path = "orders@raw12>staged@d12>totals@d12"
			wantEqual(t, origins(p.why("totals", now)), path)
			wantEqual(t, origins(p.why("", now)), path)
			wantEqual(t, origins(p.why("totals", history.WhyOptions{At: "raw12"})), path)
			wantEqual(t, origins(p.why("totals", history.WhyOptions{At: "d11"})), "")
		})
	}
}

func TestWhyCrossesAChangeOfSchema(t *testing.T) {
	p := newPlant(t)
	p.until(11)
	p.widened = "orders"
	p.spoil(12, "orders")
	traced := p.why("totals", now)
	wantEqual(t, origins(traced), "orders@d12>staged@d12>totals@d12")
	o := traced.Origins[0]
	wantEqual(t, fmt.Sprint(o.SchemaChange.Added, o.Column, " ", o.Explanation.Findings[0].Transform), "[extra]amount x 100")
}

func TestANewColumnHidesNoFault(t *testing.T) {
	p := newPlant(t)
	p.until(11)
	p.widened = "orders"
	p.spoil(12, "staged")
	traced := p.why("totals", now)
	wantEqual(t, origins(traced), "staged@d12>totals@d12, orders@d12>staged@d12>totals@d12")
	wantEqual(t, len(traced.Origins[0].BlindSpots), 0)

	p.until(13)
	p.widened = "totals"
	p.until(16)
	wantEqual(t, p.why("totals", now).Origins[0].Name, "staged")
	wantEqual(t, p.why("", now).Origins[0].Name, "staged")
}

func TestWhyNamesWhatItCannotSee(t *testing.T) {
	p := newPlant(t)
	p.until(2)
	young := p.why("totals", now)
	wantEqual(t, fmt.Sprint(young.Answered, " ", young.BlindSpots[0]), "false totals has too little history in d2")

	p.until(10)
	p.unreadable = "rates"
	p.until(11)
	unread := p.why("totals", now)
	wantEqual(t, fmt.Sprint(unread.Answered, unread.BlindSpots), "false [rates could not be read in d11]")

	p.unreadable = "orders"
	p.spoil(12, "orders")
	traced := p.why("totals", now)
	wantEqual(t, fmt.Sprint(origins(traced), traced.Origins[0].BlindSpots), "staged@d12>totals@d12[orders could not be read in d12]")

	// Once it is read again, its step spans the night that was missed.
	p.unreadable = ""
	p.until(13)
	traced = p.why("totals", now)
	wantEqual(t, origins(traced)+" "+traced.Origins[0].Previous.ID, "orders@d13>staged@d12>totals@d12 d11")
}

func TestWhyWithoutLineageRanksByTime(t *testing.T) {
	p := newPlant(t)
	p.lineage = lineage.Config{}
	p.shielded = []string{"staged", "totals"}
	p.spoil(12, "orders")
	p.shielded = []string{"totals"}
	p.until(13)
	p.shielded = nil
	p.until(14)
	traced := p.why("totals", now)
	wantEqual(t, origins(traced), "orders@d12, staged@d13, totals@d14")
	wantEqual(t, origins(p.why("", now)), origins(traced))
	wantEqual(t, traced.Advice().Causes[0].Kind, advice.CauseNoLineage)
}

func TestAJobThatStoppedIsNotUnusualForEver(t *testing.T) {
	p := newPlant(t)
	p.lineage = lineage.Config{}
	p.split = time.Hour
	p.spoil(12, "visits")
	for p.night < 22 {
		p.night++
		if p.night == 19 {
			p.spoiled = []string{"totals"}
		}
		p.job("d", p.split, p.lineage, "totals", "staged")
	}
	wantEqual(t, origins(p.why("totals", now)), "totals@d19")
}

func TestWhyTellsChangedSQLFromChangedInputs(t *testing.T) {
	p := newPlant(t)
	declare := func(checksum string) {
		p.lineage = lineage.Config{Relations: []lineage.Relation{
			{Name: "dw.orders"},
			{Name: "dw.view", Inputs: []string{"dw.orders"}, Code: map[string]string{"view": checksum}},
			{Name: "dw.staged", Inputs: []string{"dw.view"}, Code: map[string]string{"staged": "1"}},
			{Name: "dw.totals", Inputs: []string{"dw.staged"}, Code: map[string]string{"totals": "1"}},
		}}
	}
	declare("old")
	p.until(11)
	declare("new")
	p.spoil(12, "staged")
	o := p.why("totals", now).Origins[0]
	wantEqual(t, fmt.Sprintln(o.Name, o.ChangedSQL, o.BlindSpots), "staged [view] [dw.view is not captured]\n")
	wantEqual(t, fmt.Sprint(o.Path[1].Incident.SQLKnown, o.Path[1].Incident.ChangedSQL), "true []")
}

func TestWhyTakesAFailedGateAsEvidence(t *testing.T) {
	p := newPlant(t)
	p.check = &history.CheckOptions{Against: history.LastPassed, AllowFirst: true}
	p.check.Gate.Budget = &history.Budget{Added: "50%"}
	p.spoil(3, "orders")
	p.until(4)
	traced := p.why("totals", now)
	wantEqual(t, origins(traced)+" to "+traced.Incident.Last.ID, "orders@d3>staged@d3>totals@d3 to d4")
	wantEqual(t, len(traced.Origins[0].GateFindings), 1)
}

func TestWhyEndsInACycle(t *testing.T) {
	p := newPlant(t)
	p.lineage = lineage.Config{}
	for name, input := range map[string]string{"orders": "totals", "staged": "orders", "totals": "staged"} {
		p.lineage.Relations = append(p.lineage.Relations, lineage.Relation{Name: name, Inputs: []string{input}})
	}
	p.spoil(12, "orders")
	traced := p.why("totals", now)
	wantEqual(t, origins(traced), "totals@d12")
	wantEqual(t, fmt.Sprint(traced.Lineage.Problems), "[the lineage has a cycle: orders -> staged -> totals -> orders]")
}

func TestWhyRefusesWhatItDoesNotKnow(t *testing.T) {
	p := newPlant(t)
	p.split = time.Hour
	p.until(2)
	for _, c := range []struct {
		dataset string
		opts    history.WhyOptions
		kind    error
		words   string
	}{
		{"total", now, history.ErrNotFound, `dataset "total"`},
		{"total", history.WhyOptions{At: "d1"}, history.ErrNotFound, "there are staged, totals"},
		{"totals", history.WhyOptions{At: "d9"}, history.ErrNotFound, `no snapshot "d9"`},
		{"totals", history.WhyOptions{Column: "sum"}, history.ErrNotFound, "there are amount, country, id, note"},
		{"totals", history.WhyOptions{Since: marchAt(9)}, history.ErrInvalid, "nothing to look at"},
	} {
		_, err := p.Why(t.Context(), c.dataset, c.opts)
		wantError(t, err, c.kind, c.words)
	}
}
