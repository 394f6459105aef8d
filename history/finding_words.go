package history

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// String returns the finding in one line, such as "amount x 100 in 1,688 of 1,688
// rows where country = SE". It quotes names from the data: see output.Safe.
func (f Finding) String() string {
	if f.Column == "" && f.Kind != RowsChanged {
		return f.What() + ": " + f.which()
	}
	return f.What() + " in " + f.which()
}

// What says what happened, such as "amount x 100" or "removed".
func (f *Finding) What() string {
	columns := words.List(append([]string{f.Column}, f.Also...))
	switch {
	case f.Column == "":
		return string(f.Kind)
	case f.Novelty != nil:
		return columns + " " + f.noveltyWords()
	case f.Transform == nil:
		return columns + " changed"
	case f.Transform.Op == OpSwap:
		columns = f.Column
	}
	return columns + " " + f.Transform.String()
}

// which says to which rows, such as "1,688 of 1,688 rows where country = SE".
func (f *Finding) which() string {
	rows := words.Number(f.Rows) + " of " + words.Count(f.SegmentRows, "row")
	segment := f.Segment()
	if f.Novelty != nil {
		rows = words.Count(f.Rows, "added row")
		if f.Rows != f.SegmentRows && segment != "" {
			rows += ", of " + words.Number(f.SegmentRows)
		}
	}
	if segment == "" {
		return rows
	}
	return rows + " " + segment
}

// Segment returns the end of [Finding.String], such as "where country = SE", or
// nothing. It leaves out a condition that only repeats what sets added rows apart.
func (f *Finding) Segment() string {
	var conditions []string
	for _, c := range f.Where {
		repeats := f.Novelty != nil && c.Column == f.Column && c.In != nil && (f.Transform == nil || f.Transform.Op == OpSet)
		if !repeats {
			conditions = append(conditions, c.String())
		}
	}
	if conditions == nil {
		return ""
	}
	return "where " + strings.Join(conditions, " and ")
}

// Notes says in a line or two how the finding compares with the dataset's past.
func (f *Finding) Notes() (lines []string) {
	if n := f.Novelty; n != nil {
		such := "were like that"
		if n.Values != nil && f.Transform != nil {
			such = "had " + n.Values.String()
		}
		lines = append(lines, fmt.Sprintf("before, %s of %s %s", words.Number(n.Precedents), words.Count(n.Earlier, "row"), such))
	}
	if f.Usually != "" {
		lines = append(lines, f.Usually)
	}
	return lines
}

// noveltyWords says what the values are, since they were never anything else.
func (f *Finding) noveltyWords() string {
	t := f.Transform
	switch {
	case t == nil && f.Novelty.Values != nil:
		return f.Novelty.Values.test()
	case t == nil:
		return "has a new form"
	case t.Op == OpSet:
		return "is " + valueWords(t.Value)
	case t.Op == OpScale && t.Amount < 0:
		return "is negative"
	}
	return t.String()
}

// String returns the condition as in "country = SE" or "day >= 2026-02-20".
func (c Condition) String() string { return c.Column + " " + c.test() }

func (c *Condition) test() string {
	switch {
	case len(c.In) == 1 && len(c.In[0].Data) == 0:
		return "is " + valueWords(c.In[0])
	case len(c.In) == 1:
		return "= " + valueWords(c.In[0])
	case len(c.In) > 1:
		values := make([]string, len(c.In))
		for i, v := range c.In {
			values[i] = valueWords(v)
		}
		return "in (" + words.List(values) + ")"
	case c.Min != nil && c.Max != nil:
		return "is " + valueWords(*c.Min) + " to " + valueWords(*c.Max)
	case c.Min != nil:
		return ">= " + valueWords(*c.Min)
	case c.Max != nil:
		return "<= " + valueWords(*c.Max)
	}
	return "is anything"
}

// String returns what follows a column's name, such as "x 100" or "set to blank".
func (t Transform) String() string {
	if t.Rough {
		return "about " + Transform{Op: t.Op, Amount: t.Amount, Unit: t.Unit}.String()
	}
	switch t.Op {
	case OpScale:
		return t.scaleWords()
	case OpShift:
		sign := "+ "
		if t.Amount < 0 {
			sign = "- "
		}
		return sign + amountWords(math.Abs(t.Amount), t.Unit)
	case OpSet:
		return "set to " + valueWords(t.Value)
	case OpMap:
		return t.mapWords()
	case OpRound:
		return "rounded to " + t.stepWords()
	case OpTruncate:
		return "cut to " + t.stepWords()
	case OpCase:
		return "put in " + t.Letters + " case"
	case OpTrim:
		if t.Padded {
			return "padded with space"
		}
		return "trimmed"
	case OpAffix:
		return t.affixWords()
	case OpRespell:
		return "written another way"
	case OpSwap:
		return "swapped with " + t.With
	}
	return string(t.Op)
}

func (t *Transform) scaleWords() string {
	factor := amountWords(t.Amount, "")
	divisor := strconv.FormatFloat(1/t.Amount, 'g', 12, 64)
	if len(divisor) < len(factor) && (math.Abs(t.Amount) < 0.5 || len(divisor)+4 < len(factor)) {
		return "/ " + divisor
	}
	return "x " + factor
}

func (t *Transform) stepWords() string {
	switch {
	case t.Unit == "decimal place" && t.Amount == 0:
		return "whole numbers"
	case t.Unit == "decimal place" && t.Amount < 0:
		return "multiples of " + amountWords(math.Pow10(-int(t.Amount)), "")
	case t.Unit != "decimal place" && t.Unit != "character" && t.Amount == 1:
		return "the " + t.Unit
	}
	return amountWords(t.Amount, t.Unit)
}

func (t *Transform) mapWords() string {
	const most = 3
	var pairs []string
	for _, p := range t.Pairs[:min(len(t.Pairs), most)] {
		pairs = append(pairs, valueWords(p.Old)+" -> "+valueWords(p.New))
	}
	if len(t.Pairs) > most {
		return strings.Join(pairs, ", ") + " and " + words.Number(len(t.Pairs)-most) + " more"
	}
	return strings.Join(pairs, ", ")
}

func (t *Transform) affixWords() string {
	var parts []string
	describe := func(end, went, came string) {
		went = shortened(went)
		came = shortened(came)
		switch {
		case went != "" && came != "":
			parts = append(parts, fmt.Sprintf("has the %s %q for %q", end, came, went))
		case went != "":
			parts = append(parts, fmt.Sprintf("lost the %s %q", end, went))
		case came != "":
			parts = append(parts, fmt.Sprintf("gained the %s %q", end, came))
		}
	}
	describe("prefix", t.Went.Prefix, t.Came.Prefix)
	describe("suffix", t.Went.Suffix, t.Came.Suffix)
	return strings.Join(parts, " and ")
}

func amountWords(amount float64, unit string) string {
	text := strconv.FormatFloat(amount, 'f', -1, 64)
	switch {
	case unit == "":
		return text
	case amount == 1:
		return text + " " + unit
	}
	return text + " " + unit + "s"
}

func shortened(text string) string {
	const most = 40
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s...", most, text)
}

// valueWords quotes a value that could be taken for a word of the sentence, and shortens a long one.
func valueWords(v record.Value) string {
	text := v.String()
	switch {
	case v.Tag == record.Null:
		return "NULL"
	case v.Tag == record.Missing:
		return "MISSING"
	case text == "":
		return "blank"
	}
	text = shortened(text)
	unclear := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`,()"`, r) }
	padded := " " + text + " "
	if text == "NULL" || text == "MISSING" || text == "blank" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unclear) ||
		strings.Contains(padded, " and ") || strings.Contains(padded, " to ") || strings.Contains(padded, " -> ") {
		return strconv.Quote(text)
	}
	return text
}
