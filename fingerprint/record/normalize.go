package record

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A BadRow is a row with a cell that does not fit its column's type.
type BadRow struct {
	Row int
	// Err names the column and the cause. It quotes no value if any column is masked.
	Err error
}

// A step is the work that one column's cells need.
type step struct {
	Rule
	source int
	label  string
	// keepsASCII is true if ASCII text needs no work.
	keepsASCII bool
	nulls      []string // of AsNull
	// dropsNulls leaves out the null members of nested values.
	dropsNulls bool
	// discreet keeps values out of errors: in a broken row, a masked value may lie in any column.
	discreet bool
}

func (s *Schema) newStep(source int, c Column, rule Rule) (st step, needed bool) {
	st = step{Rule: rule, source: source, label: c.Name, nulls: rule.AsNull.All(), discreet: len(s.masks) > 0}
	st.keepsASCII = (rule.Type.IsZero() || rule.Type.tag == Text) && !rule.Trim && !rule.Fold && !rule.Mask && st.nulls == nil
	nests := c.Tag == Nested || c.Tag == Dynamic
	st.dropsNulls = s.missingAsNull && (nests || rule.Type.tag == Nested)
	byMeaning := c.Tag == Text || nests || c.Tag.isNumeric()
	return st, rule != Rule{} || s.profile == Logical && byMeaning || st.dropsNulls
}

// Normalize applies the profile and the rules to the selected cells of rows,
// which has the source's columns. It appends new payloads to rows.Data, and is
// called once for any rows.
//
// It returns, in ascending order, the rows that have a cell that does not fit.
// They stay in place, with their masked columns masked, and must not be hashed.
func (s *Schema) Normalize(rows *Rows) []BadRow {
	if s.missingAsNull {
		s.nullMissing(rows)
	}
	if len(s.steps) == 0 {
		return nil
	}
	var bad []BadRow
	n := normalizer{profile: s.profile, secret: s.secret}
	for row := range rows.Len() {
		cells := rows.Row(row)
		for i := range s.steps {
			st := &s.steps[i]
			c := &cells[st.source]
			if c.Tag == Null || c.Tag == Missing || c.Tag == Text && st.keepsASCII && isASCII(rows.Data[c.Start:c.End]) {
				continue
			}
			if err := n.cell(st, rows, c); err != nil && (len(bad) == 0 || bad[len(bad)-1].Row != row) {
				bad = append(bad, BadRow{Row: row, Err: err})
			}
		}
	}
	return bad
}

// A normalizer has a buffer for each stage that a value passes through.
type normalizer struct {
	profile Profile
	secret  []byte
	mac     hash.Hash

	converted, pruned, composed, folded, result, masked []byte
}

func (n *normalizer) cell(st *step, rows *Rows, c *Cell) error {
	original := rows.Value(*c)
	v, err := n.value(st, original)
	if err != nil {
		v, err = original, st.explain(original, err)
	}
	if st.Mask && v.Tag != Null {
		v = n.mask(v)
	}
	c.Tag = v.Tag
	if bytes.HasPrefix(original.Data, v.Data) {
		c.End = c.Start + uint32(len(v.Data))
	} else {
		c.Start = uint32(len(rows.Data))
		rows.Data = append(rows.Data, v.Data...)
		c.End = uint32(len(rows.Data))
	}
	return err
}

func (n *normalizer) value(st *step, v Value) (_ Value, err error) {
	if st.nulls != nil && st.spellsNull(v) {
		return Value{}, nil
	}
	if !st.Type.IsZero() {
		if v, err = st.Type.convert(&n.converted, v); err != nil {
			return v, err
		}
	}
	if st.dropsNulls && v.Tag == Nested {
		n.pruned = appendWithoutNulls(n.pruned[:0], v.Data)
		v.Data = n.pruned
	}
	switch {
	case v.Tag == Text:
		v.Data = n.text(st, v.Data)
	case v.Tag.isNumeric() && (n.profile == Logical || st.Round != nil):
		return n.number(v, st.Round)
	case v.Tag == Nested && n.profile == Logical:
		n.result, err = appendJSON(n.result[:0], v.Data, Logical)
		v.Data = n.result
	case v.Tag.hasClock() && st.Precision != 0:
		n.result = appendRounded(n.result[:0], v, st.Precision)
		v.Data = n.result
	}
	return v, err
}

func (n *normalizer) text(st *step, text []byte) []byte {
	if st.Trim {
		text = bytes.TrimSpace(text)
	}
	text = n.compose(&n.composed, text)
	if st.Fold {
		n.folded = appendFolded(n.folded[:0], text)
		text = n.compose(&n.result, n.folded) // folding does not preserve NFC
	}
	return text
}

func (n *normalizer) compose(buf *[]byte, text []byte) []byte {
	if n.profile != Logical || isNFC(text) {
		return text
	}
	*buf = norm.NFC.Append((*buf)[:0], text...)
	return *buf
}

func (n *normalizer) number(v Value, places *int) (Value, error) {
	if places != nil {
		var buf [48]byte
		if d, ok := parseDecimal(buf[:0], v.Data, '.'); ok {
			n.result = d.round(*places).appendTo(n.result[:0])
			return Value{Number, n.result}, nil
		}
	}
	if v.Tag == Number {
		return v, nil
	}
	var ok bool
	n.result, ok = AppendNumber(n.result[:0], v.Data)
	if !ok {
		return v, errNumber
	}
	return Value{Number, n.result}, nil
}

func (n *normalizer) mask(v Value) Value {
	if n.mac == nil {
		n.mac = hmac.New(sha256.New, n.secret)
	}
	n.mac.Reset()
	n.masked = append(n.masked[:0], byte(v.Tag))
	n.mac.Write(n.masked)
	n.mac.Write(v.Data)
	n.masked = n.mac.Sum(n.masked[:0])
	n.masked = hex.AppendEncode(n.masked, n.masked[:maskBytes])
	return Value{Masked, n.masked[sha256.Size:]}
}

// explain returns the error for a value that does not fit.
func (st *step) explain(v Value, cause error) error {
	what := excerpt(v)
	if st.Mask {
		what = "a masked value"
	} else if st.discreet {
		what = "a value"
	}
	m := misfit{problem: "cannot be read: " + cause.Error(), instead: "text"}
	if number, ok := errors.AsType[numberMisfit](cause); ok {
		m = number.misfit()
	} else {
		errors.As(cause, &m)
	}
	advice := typeFlag(st.label, m.instead)
	if m.other != "" {
		advice += " or " + typeFlag(st.label, m.other)
	}
	return fmt.Errorf("column %q: %s %s; correct the data, or declare %s", st.label, what, m.problem, advice)
}

// excerpt quotes the start of a value.
func excerpt(v Value) string {
	const most = 40
	if len(v.Data) <= most {
		return strconv.Quote(v.String())
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(v.Data[end]) {
		end--
	}
	return strconv.Quote(Value{v.Tag, v.Data[:end]}.String()) + "..."
}
