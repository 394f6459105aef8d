package report

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/output"
)

// The most characters that are shown of a name, a sentence, a value or the part of
// it that differs, and what lies on either side of that part.
const longestName, longestLine, longestValue, longestContext = 100, 400, 200, 60

// mostValues are shown of the rows that share a key.
const mostValues = 3

// A piece is a stretch of a value, or a note that stands for one.
type piece struct {
	Text         string
	Marked, Note bool
}

// head returns the first n characters of s.
func head(s string, n int) string {
	for at := range s {
		n--
		if n < 0 {
			return s[:at]
		}
	}
	return s
}

// tail returns the last n characters of s.
func tail(s string, n int) string {
	at := len(s)
	for ; n > 0 && at > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:at])
		at -= size
	}
	return s[at:]
}

// clip makes text safe and at most n characters long. Names tend to differ at
// their ends, so it is the middle that goes.
func clip(s string, n int) string {
	if head(s, n) != s {
		s = head(s, n*2/3) + "…" + tail(s, n-n*2/3-1)
	}
	return output.Safe(s)
}

func name(s string) string { return clip(s, longestName) }

// A typesetter turns the values of a row into pieces, and measures them.
type typesetter struct {
	bytes     int
	shortened bool
}

// markupBytes is about what the tags around a piece take.
const markupBytes = 24

func (t *typesetter) piece(p piece) piece {
	t.bytes += len(html.EscapeString(p.Text)) + markupBytes
	p.Text = strings.Clone(p.Text) // or it would keep the whole of a long value alive
	return p
}

func (t *typesetter) name(s string) string { return t.piece(piece{Text: name(s)}).Text }

func (t *typesetter) note(text string) piece { return t.piece(piece{Text: text, Note: true}) }

func (t *typesetter) cut(text string) piece {
	t.shortened = true
	return t.note("… " + words.Count(utf8.RuneCountInString(text), "character") + " …")
}

// quoting returns how to quote texts that would otherwise mislead, or nil.
func quoting(texts ...string) func(string) string {
	for _, s := range texts {
		if s != strings.TrimSpace(s) || output.Safe(s) != s || strings.HasPrefix(s, `"`) {
			return strconv.Quote
		}
	}
	return nil
}

// text sets a value of which the bytes between from and to are marked, if mark is set.
func (t *typesetter) text(v record.Value, from, to int, mark bool, quote func(string) string) (pieces []piece) {
	s := v.String()
	switch {
	case v.Tag == record.Null:
		return []piece{t.note("null")}
	case v.Tag == record.Missing:
		return []piece{t.note("missing")}
	case s == "":
		return []piece{t.note("empty")}
	}
	add := func(part string, marked bool) {
		if quote != nil {
			part = quote(part)
			part = part[1 : len(part)-1]
		}
		if part != "" {
			pieces = append(pieces, t.piece(piece{Text: part, Marked: marked}))
		}
	}
	addHead := func(part string, n int, marked bool) {
		shown := head(part, n)
		add(shown, marked)
		if shown != part {
			pieces = append(pieces, t.cut(part[len(shown):]))
		}
	}
	context := longestContext
	if head(s, longestValue) == s {
		context = longestValue
	}
	lead := tail(s[:from], context)
	if len(lead) < from {
		pieces = append(pieces, t.cut(s[:from-len(lead)]))
	}
	add(lead, false)
	addHead(s[from:to], longestValue, mark)
	addHead(s[to:], context, false)
	if quote != nil {
		pieces = append(append([]piece{{Text: `"`}}, pieces...), piece{Text: `"`})
	}
	return pieces
}

// values sets the values that the rows with one key have in a column.
func (t *typesetter) values(values []record.Value) (pieces []piece) {
	if values == nil {
		return []piece{t.note("not kept")}
	}
	for i, v := range values {
		if i == mostValues {
			t.shortened = true
			return append(pieces, t.note("and "+words.Number(len(values)-i)+" more"))
		} else if i > 0 {
			pieces = append(pieces, t.note("and"))
		}
		s := v.String()
		pieces = append(pieces, t.text(v, 0, len(s), false, quoting(s))...)
	}
	return pieces
}

// change sets an old and a new value so that the difference can be seen.
func (t *typesetter) change(before, after []record.Value) (was, is []piece) {
	if len(before) != 1 || len(after) != 1 {
		return t.values(before), t.values(after)
	}
	a, b := before[0].String(), after[0].String()
	quote := quoting(a, b)
	if a != b && norm.NFC.String(a) == norm.NFC.String(b) {
		quote = strconv.QuoteToASCII // they would look alike
	}
	prefix, suffix := shared(a, b)
	was, is = t.text(before[0], prefix, len(a)-suffix, true, quote), t.text(after[0], prefix, len(b)-suffix, true, quote)
	if a == b && (a != "" || was[0] == is[0]) {
		was, is = append(was, t.note(before[0].Tag.String())), append(is, t.note(after[0].Tag.String()))
	}
	return was, is
}

// shared returns the bytes that two texts start and end with alike. A short word
// or number counts as a whole, since a chance match inside one only distracts.
func shared(a, b string) (prefix, suffix int) {
	for prefix < min(len(a), len(b)) && a[prefix] == b[prefix] {
		prefix++
	}
	within := func(s string, at int) bool { return at < len(s) && !utf8.RuneStart(s[at]) }
	for prefix > 0 && (within(a, prefix) || within(b, prefix)) {
		prefix--
	}
	for suffix < min(len(a), len(b))-prefix && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	for suffix > 0 && within(a, len(a)-suffix) {
		suffix--
	}
	const shortWord = 12
	inWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }
	restA, restB := a[prefix:len(a)-suffix], b[prefix:len(b)-suffix]
	touches := func(end func(string, int) string) bool {
		return strings.ContainsFunc(end(restA, 1)+end(restB, 1), inWord)
	}
	if n := prefix - len(strings.TrimRightFunc(a[:prefix], inWord)); n <= shortWord && touches(head) {
		prefix -= n
	}
	if n := suffix - len(strings.TrimLeftFunc(a[len(a)-suffix:], inWord)); n <= shortWord && touches(tail) {
		suffix -= n
	}
	return prefix, suffix
}

// example returns a line with the first of a finding's records, if it has any.
func example(e *history.Explanation, f *history.Finding) []string {
	if len(f.Examples) == 0 {
		return nil
	}
	x := f.Examples[0]
	names, key := e.Key, []record.Value(x.Key)
	if x.Row != nil {
		names, key = e.Columns, x.Row[:min(len(x.Row), mostValues)]
	}
	var t typesetter
	var cells []string
	for i := range min(len(key), len(names)) {
		cells = append(cells, names[i]+"="+plain(t.values(key[i:i+1])))
	}
	line := "e.g. " + strings.Join(cells, ", ")
	switch {
	case x.Before != nil && x.After != nil:
		was, is := t.change([]record.Value{*x.Before}, []record.Value{*x.After})
		line += ": " + plain(was) + " -> " + plain(is)
	case x.After != nil && !slices.Contains(e.Key, f.Column):
		line += ": " + plain(t.values([]record.Value{*x.After}))
	case f.Kind == history.RowsRepeated:
		line += ": " + words.Count(x.AfterRows, "row")
	}
	return []string{line}
}

func plain(pieces []piece) (text string) {
	for _, p := range pieces {
		if p.Note {
			p.Text = "(" + p.Text + ")"
		}
		text += p.Text
	}
	return text
}
