package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/output"
)

// Safe is [output.Safe].
func Safe(s string) string { return output.Safe(s) }

// Number writes n with separators.
func Number[N ~int | ~int64 | ~uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes a number of things.
func Count[N ~int | ~uint64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Number(n) + " " + thing
}

func byteSize(n int64) string {
	size, unit := float64(n)/1024, "KiB"
	for _, larger := range []string{"MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// longestValue is how many characters of a value text output shows.
const longestValue = 60

// valueText shows a value from about its nth byte. Text is quoted where it could
// be taken for something else.
func valueText(v record.Value, from int, quote func(string) string) string {
	switch v.Tag {
	case record.Null:
		return "NULL"
	case record.Missing:
		return "MISSING"
	}
	text, lead, tail := v.String(), "", ""
	if from > longestValue/2 && utf8.RuneCountInString(text) > longestValue {
		for from -= longestValue / 4; from > 0 && !utf8.RuneStart(text[from]); from-- {
		}
		text, lead = text[from:], "..."
	}
	shown := 0
	for at := range text {
		shown++
		if shown > longestValue {
			text, tail = text[:at], "..."
			break
		}
	}
	if quote == nil && (text == "" || text == "NULL" || text == "MISSING" || text != strings.TrimSpace(text) || Safe(text) != text ||
		text[0] == '"' || strings.Contains(text, " -> ") || v.Tag == record.Text && strings.Contains(text, ", ")) {
		quote = strconv.Quote
	}
	if quote != nil {
		text = quote(text)
	}
	return lead + text + tail
}

// valuesText shows the values that the rows with one key have in a column.
func valuesText(values []record.Value) string {
	if len(values) == 1 {
		return valueText(values[0], 0, nil)
	}
	const most = 5
	var parts []string
	for _, v := range values[:min(len(values), most)] {
		parts = append(parts, valueText(v, 0, nil))
	}
	if len(values) > most {
		parts = append(parts, "and "+Number(len(values)-most)+" more")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// changeText writes "old -> new" so that the difference can be seen.
func changeText(before, after []record.Value) string {
	if len(before) != 1 || len(after) != 1 {
		return valuesText(before) + " -> " + valuesText(after)
	}
	a, b := before[0].String(), after[0].String()
	var quote func(string) string
	if a != b && norm.NFC.String(a) == norm.NFC.String(b) {
		quote = strconv.QuoteToASCII // they would look alike
	}
	from := 0
	for from < min(len(a), len(b)) && a[from] == b[from] {
		from++
	}
	a, b = valueText(before[0], from, quote), valueText(after[0], from, quote)
	if a == b {
		return fmt.Sprintf("%s (%s) -> %s (%s)", a, before[0].Tag, b, after[0].Tag)
	}
	return a + " -> " + b
}

// cellText describes one value of a comparison.
func cellText(c history.Cell) string {
	name := Safe(c.Column)
	switch {
	case c.Before == nil && c.After == nil:
		return name
	case c.Before != nil && c.After != nil && c.Status != compare.Same:
		return name + ": " + changeText(c.Before, c.After)
	case c.After != nil && c.Status == compare.Changed:
		return name + ": (not kept) -> " + valuesText(c.After)
	case c.After != nil:
		return name + ": " + valuesText(c.After)
	case c.Status == compare.Changed:
		return name + ": " + valuesText(c.Before) + " -> (not kept)"
	}
	return name + ": " + valuesText(c.Before)
}

// keyText writes a key with its columns' names, if they are known.
func keyText(names []string, key history.Key) string {
	parts := make([]string, len(key))
	for i, v := range key {
		parts[i] = valueText(v, 0, nil)
		if len(names) == len(key) && names[i] != "*" {
			parts[i] = Safe(names[i]) + "=" + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

// Shell quotes a word for a command that is suggested.
func Shell(word string) string { return advice.Command{word}.String() }

func list(names []string) string {
	const most = 12
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + Number(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
