package record

import (
	"bytes"
	"slices"
)

// A Guesser proposes a column's type from its values. It is for writing a
// configuration that a person will read: a capture never guesses. The zero
// value is ready to use.
type Guesser struct {
	started    bool
	candidates []candidate // that every value so far fits
	buf        []byte
}

type candidate struct {
	Type
	// proven is true once a value was seen that is typical of the type.
	proven bool
}

func allCandidates() []candidate {
	names := []string{"bool", "number", "number:comma", "number:1,234.5", "number:1.234,5", "number:1 234,5", "number:£1,234.5", "number:€1,234.5",
		"uuid", "json", "date", "time", "timestamp", "instant", "date:DD-MMM-YYYY"}
	for _, mark := range []string{"/", ".", "-"} {
		for _, date := range []string{"DD" + mark + "MM" + mark + "YYYY", "MM" + mark + "DD" + mark + "YYYY"} {
			names = append(names, "date:"+date)
			for _, clock := range []string{" HH:mm", " HH:mm:ss", " hh:mm AM", " hh:mm:ss AM"} {
				names = append(names, "timestamp:"+date+clock)
			}
		}
	}
	var all []candidate
	for _, name := range names {
		if t, err := ParseType(name); err == nil {
			all = append(all, candidate{Type: t})
		}
	}
	return all
}

// Observe takes one more value into account.
func (g *Guesser) Observe(v Value) {
	v.Data = bytes.TrimSpace(v.Data)
	if len(v.Data) == 0 {
		return
	}
	if !g.started {
		g.started, g.candidates = true, allCandidates()
	}
	kept := g.candidates[:0]
	for _, c := range g.candidates {
		if _, err := c.convert(&g.buf, v); err != nil {
			continue
		}
		if possible, typical := c.judge(v); possible {
			kept = append(kept, candidate{c.Type, c.proven || typical})
		}
	}
	g.candidates = kept
}

// judge says whether v, which converts to t, is likely to mean such a value, and
// whether it is evidence of that.
func (t Type) judge(v Value) (possible, typical bool) {
	text := v.Data
	switch {
	case v.Tag != Text:
		same := v.Tag == t.tag || v.Tag.isNumeric() && t.tag == Number
		return same && t.option == "", true
	case t.grouping.mark != 0:
		return t.grouping.judge(text)
	case t.tag == Number:
		return judgeNumber(text, t.option == optionComma)
	case t.tag == Bool:
		possible = isWord(text, "true") || isWord(text, "false") || string(text) == "t" || string(text) == "f"
		return possible, string(text) != "f"
	case t.tag == UUID:
		return len(text) == 36, true
	case t.tag == Nested:
		return text[0] == '{' || text[0] == '[', true
	}
	// A column of midnights is still one of timestamps.
	clockless := bytes.IndexByte(text, ':') < 0
	return skipDigits(text, 0) < len(text) && (t.tag != Date || clockless), t.special(text) == ""
}

// judgeNumber turns down codes that only look like numbers: 007, +4930123, 12E3.
func judgeNumber(text []byte, comma bool) (possible, typical bool) {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if _, ok := nonFinite(text); ok {
		return true, false
	}
	whole := skipDigits(digits, 0)
	if digits[0] == '+' || digits[0] == '0' && whole > 1 {
		return false, false
	}
	if whole+1 < len(digits) && lowerASCII(digits[whole]) == 'e' && isDigit(digits[whole+1]) {
		return false, false
	}
	if !comma {
		return true, true
	}
	// 1,234 may have a thousands separator.
	return true, whole < len(digits) && digits[whole] == ',' && (len(digits)-whole != 4 || digits[0] == '0')
}

// judge takes a number as evidence if no other grouping would read it another way.
func (g grouping) judge(text []byte) (possible, typical bool) {
	digits, _ := g.cutAffixes(text)
	if len(digits) == 0 || text[0] == '+' || digits[0] == '0' && skipDigits(digits, 0) > 1 || bytes.ContainsAny(digits, "eE") {
		return false, false
	}
	whole, fraction, marked := bytes.Cut(digits, []byte{g.mark})
	if marked {
		return true, skipDigits(whole, 0) < len(whole) || len(fraction) != 3
	}
	return true, bytes.Contains(text, []byte(g.currency))
}

// Type returns the type that every observed value fits. It returns false if the
// column is best left as it is: it is empty or plain text, or has dates that can
// be read both day first and month first.
func (g *Guesser) Type() (Type, bool) {
	i := slices.IndexFunc(g.candidates, func(c candidate) bool { return c.proven })
	if i < 0 {
		return Type{}, false
	}
	if best := g.candidates[i].Type; best.tag == Number || !best.hasLayout() || len(g.candidates) == 1 {
		return best, true
	}
	return Type{}, false
}
