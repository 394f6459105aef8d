package explain

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

func times(factor float64, places int) func(string) string {
	return func(cell string) string { return strconv.FormatFloat(float(cell)*factor, 'f', places, 64) }
}

func moved(from, to string, move func(time.Time) time.Time) func(string) string {
	return func(cell string) string {
		t, _ := time.Parse(from, cell)
		return move(t).Format(to)
	}
}

func by(d time.Duration) func(time.Time) time.Time {
	return func(t time.Time) time.Time { return t.Add(d) }
}

func TestEachTransformIsNamedWithItsParameters(t *testing.T) {
	stamp := func(w *world) string {
		return time.Unix(1767225600+w.Int64N(1e7), 0).UTC().Format(time.RFC3339)
	}
	price := func(w *world) string { return money(1 + float64(w.IntN(90000))/100) }
	count := func(w *world) string { return strconv.Itoa(1 + w.IntN(9)) }
	email := func(w *world) string { return fmt.Sprintf("user%d@example.com", w.IntN(100000)) }
	dayOf := func(w *world) string { return date(w.IntN(300)) }
	state := func(w *world) string { return []string{"new", "paid", "sent"}[w.IntN(3)] }
	for _, c := range []struct {
		want    string
		value   func(*world) string
		rewrite func(string) string
	}{
		{"scale 100", price, times(100, 0)},
		{"scale 0.01", price, times(0.01, 4)},
		{"scale 1.0873", price, times(1.0873, 2)},
		{"scale 0.33333333", price, times(1.0/3, 2)},
		{"scale 1.1", price, times(1.1, -1)},
		{"scale -1", price, times(-1, 2)},
		{"scale 12", count, times(12, 0)},
		{"shift 273.15", price, func(cell string) string { return fmt.Sprint(float(cell) + 273.15) }},
		{"shift -1", count, func(cell string) string { return fmt.Sprint(float(cell) - 1) }},
		{"shift -5 hour", stamp, moved(time.RFC3339, time.RFC3339, by(-5*time.Hour))},
		{"shift 330 minute", stamp, moved(time.RFC3339, time.RFC3339, by(330*time.Minute))},
		{"shift 1 day", dayOf, moved(time.DateOnly, time.DateOnly, by(24*time.Hour))},
		{"shift -100 year", dayOf, moved(time.DateOnly, time.DateOnly, func(t time.Time) time.Time { return t.AddDate(-100, 0, 0) })},
		{`set ""`, email, func(string) string { return "" }},
		{`set "0"`, price, func(string) string { return "0" }},
		{`set "sent"`, state, func(string) string { return "sent" }},
		{"map new>1 paid>2 sent>3", state, strings.NewReplacer("new", "1", "paid", "2", "sent", "3").Replace},
		{"map new>paid paid>sent sent>new", state, strings.NewReplacer("new", "paid", "paid", "sent", "sent", "new").Replace},
		{"round 0 decimal place", price, times(1, 0)},
		{"round 1 decimal place", price, times(1, 1)},
		{"round -1 decimal place", price, func(cell string) string { return money(math.Ceil(float(cell)/10-0.5) * 10) }},
		{"round 1 hour", stamp, moved(time.RFC3339, time.RFC3339, func(t time.Time) time.Time { return t.Round(time.Hour) })},
		{"truncate 0 decimal place", price, func(cell string) string { return fmt.Sprint(math.Floor(float(cell))) }},
		{"truncate 12 character", email, func(cell string) string { return cell[:12] }},
		{"truncate 1 day", stamp, func(cell string) string { return cell[:10] }},
		{"case upper", email, strings.ToUpper},
		{"trim", func(w *world) string { return strings.Repeat(" ", w.IntN(3)) + email(w) }, strings.TrimSpace},
		{"trim padded", email, func(cell string) string { return cell + " " }},
		{`affix {"" ""}>{"$" ""}`, price, func(cell string) string { return "$" + cell }},
		{`affix {"" ".com"}>{"" ""}`, email, func(cell string) string { return strings.TrimSuffix(cell, ".com") }},
		{`affix {"" "example.com"}>{"" "else.org"}`, email, strings.NewReplacer("example.com", "else.org").Replace},
		{"respell", price, strings.NewReplacer(".", ",").Replace},
		{"respell", count, func(cell string) string { return cell + ".0" }},
		{"respell", func(w *world) string { return fmt.Sprintf("%06d", w.IntN(90000)) }, times(1, 0)},
		{"respell", dayOf, moved(time.DateOnly, "02/01/2006", by(0))},
		{"respell", dayOf, moved(time.DateOnly, "Jan 2, 2006", by(0))},
		{"respell", stamp, moved(time.RFC3339, time.RFC3339, func(t time.Time) time.Time { return t.In(time.FixedZone("", 7200)) })},
		{"respell", stamp, func(cell string) string {
			at, _ := time.Parse(time.RFC3339, cell)
			return fmt.Sprint(at.UnixMilli())
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := newWorld(600)
			for i := range w.before {
				w.before[i][0][other] = c.value(w)
				w.after[i][0][other] = w.before[i][0][other]
			}
			w.edit(func(r row) bool { return !inSweden(r) && w.Float64() < 0.05 }, func(r *row) { r[other] = c.value(w) })
			rows := w.edit(inSweden, func(r *row) { r[other] = c.rewrite(r[other]) })
			wantFirst(t, w.explain(t, Options{}), fmt.Sprintf("changed other %s: %d of %d country=[SE]", c.want, rows, w.count(inSweden)))
		})
	}
}

func TestSwappedColumnsAreOneFinding(t *testing.T) {
	w := newWorld(300)
	rows := w.edit(inSweden, func(r *row) { r[kind], r[name] = r[name], r[kind] })
	result := w.explain(t, Options{})
	wantFirst(t, result, fmt.Sprintf("changed kind name swap name: %d of %d country=[SE]", rows, rows))
	if len(result.Findings) != 1 || result.Unexplained != 0 {
		t.Errorf("%d findings, %d unexplained", len(result.Findings), result.Unexplained)
	}
}

func TestARecodingNamesTheValuesThatItTouches(t *testing.T) {
	w := newWorld(500)
	rows := w.edit(everywhere, func(r *row) { r[country] = strings.NewReplacer("US", "USA", "DE", "Germany").Replace(r[country]) })
	wantFirst(t, w.explain(t, Options{}), fmt.Sprintf("changed country map DE>Germany US>USA: %d of %d country=[DE US]", rows, rows))

	w = newWorld(500)
	rows = w.edit(everywhere, func(r *row) { r[country] = strings.Replace(r[country], "US", "USA", 1) })
	wantFirst(t, w.explain(t, Options{}), fmt.Sprintf("changed country map US>USA: %d of %d country=[US]", rows, rows))
}

func TestAFactorOnTopOfEveryRowsOwnMoveIsRough(t *testing.T) {
	w := newWorld(400)
	w.edit(everywhere, func(r *row) { r[total] = money(float(r[total]) * (0.9 + 0.2*w.Float64())) })
	rows := w.edit(inSweden, func(r *row) { r[total] = money(float(r[total]) * 100) })
	wantFirst(t, w.explain(t, Options{}), fmt.Sprintf("changed total scale about 100: %d of %d country=[SE]", rows, rows))
}

func TestAFactorThatAllButEqualsAPowerOfTenIsAboutThat(t *testing.T) {
	w := newWorld(400)
	rows := w.edit(inSweden, func(r *row) { r[total] = money(float(r[total]) * 100.04) })
	wantFirst(t, w.explain(t, Options{}), fmt.Sprintf("changed total scale about 100: %d of %d country=[SE]", rows, rows))
}

func text(s string) record.Value { return record.Value{Tag: record.Text, Data: []byte(s)} }

func TestNumbersAreReadAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		text  string
		comma bool
		want  number
	}{
		{"-12.50", false, number{-12.5, 2}}, {"+7", false, number{7, 0}}, {"1,234.5", false, number{1234.5, 1}},
		{"1.234,5", true, number{1234.5, 1}}, {"1\u00a0234,5", true, number{1234.5, 1}}, {"1.5e3", false, number{1500, -2}},
		{"0.30000000000000004", false, number{0.30000000000000004, 17}},
	} {
		if got, ok := readNumber(text(c.text), c.comma); !ok || got != c.want {
			t.Errorf("%q is %v, %t; want %v", c.text, got, ok, c.want)
		}
	}
	for _, bad := range []string{"", "-", ".", "1,23", "1.2.3", "e5", "1e", "NaN", "Inf", "0x10", "1_000", "1e999", "12 kg"} {
		if got, ok := readNumber(text(bad), false); ok {
			t.Errorf("%q is read as %v", bad, got)
		}
	}
	if sameNumber(text("12345678901234567890"), text("12345678901234567891"), false) {
		t.Error("two long IDs are taken for one number")
	}
}

func TestMomentsAreReadAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2026, 3, 4, 15, 6, 0, 0, time.UTC)
	for _, spelled := range []string{
		"2026-03-04T15:06:00Z", "2026-03-04 15:06", "2026/03/04 15:06:00.000", "2026-03-04T16:06:00+01:00", "04.03.2026 15:06",
		"4 Mar 2026 3:06 PM", "March 4, 2026, 15:06 UTC", "04-MAR-26 15:06:00", "20260304T10:06-0500",
	} {
		if got, ok := readMoment(text(spelled), true); !ok || got.unix != want.Unix() {
			t.Errorf("%q is %v, %t", spelled, got, ok)
		}
	}
	for _, bad := range []string{"2026-02-30", "2026-13-01", "1.2.3", "12345678", "2026", "10:61", "May", "2026-03-04x", "12.50"} {
		if got, ok := readMoment(text(bad), true); ok {
			t.Errorf("%q is read as %v", bad, got)
		}
	}
}

// FuzzEdits checks that no pair of values upsets a search or its counts.
func FuzzEdits(f *testing.F) {
	for _, seed := range [][2]string{
		{"1e308", "-1e308"}, {"5e-324", "1e300"}, {"0", "-0"}, {"0001-01-01", "9999-12-31T24:00"}, {"\xff", "\xff\xfe"},
		{"1e-400", "1"}, {"7e-324", "1"}, {" ", "  "}, {"0.0000000000000000000001", "1"}, {"12:00", "1970-01-01"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, old, next string) {
		w := newWorld(40)
		for i := range w.before {
			w.before[i][0][other] = old + strings.Repeat("0", i%3)
			w.after[i][0][other] = w.before[i][0][other]
		}
		w.edit(w.atRandom(0.5), func(r *row) { r[other] = next + r[other][len(old):] })
		w.add(10, func(r *row) { r[other] = next })
		w.explain(t, Options{})
	})
}
