package json

import (
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A pattern is a sound row without its values. Most files write every row alike, so
// the rows that follow need only be held against it:
//
//	⏎{"id": ▢, "name": ▢}
//
// It takes only rows that are sound. Any other is left, untouched, to the parser.
type pattern struct {
	steps []step
	// end is the text after the last value.
	end literal
	// breaks counts the line feeds in the row itself, and lead those before it.
	breaks, lead int64
	// gaps has the columns that the row lacks.
	gaps    []int
	leftOut bool
	// Where rows differ, a new pattern is made only after pause more of them.
	pause, nextPause int
}

// A step is one value, and the text that leads up to it.
type step struct {
	literal
	// column is -1 for a key that is ignored.
	column int
}

// A literal is some text, with its first bytes as words to compare at once.
type literal struct {
	text        []byte
	words, mask [2]uint64
}

const literalBytes = 16

func newLiteral(text []byte) literal {
	var start, mask [literalBytes]byte
	for i := range copy(start[:], text) {
		mask[i] = 0xff
	}
	l := literal{text: text}
	for i := range l.words {
		l.words[i] = binary.LittleEndian.Uint64(start[8*i:])
		l.mask[i] = binary.LittleEndian.Uint64(mask[8*i:])
	}
	return l
}

// starts reports whether the literal's first bytes are those of window.
func (l *literal) starts(window *[literalBytes]byte) bool {
	low := (binary.LittleEndian.Uint64(window[:]) ^ l.words[0]) & l.mask[0]
	high := (binary.LittleEndian.Uint64(window[8:]) ^ l.words[1]) & l.mask[1]
	return low|high == 0
}

// maxPause bounds the rows between two tries at a pattern.
const maxPause = 63

// learn makes a pattern of the row that was just decoded. The one before ended at from.
func (d *decoder) learn(from int) {
	p := &d.pattern
	if p.pause > 0 {
		p.pause--
		return
	}
	p.pause = p.nextPause
	p.nextPause = min(2*p.nextPause+1, maxPause)
	p.steps = p.steps[:0]
	followsPath := func(m member) bool { return m.node != nil && m.node.keys != nil }
	if d.format.Rest != "" || len(d.data) > record.MaxCellBytes/2 || slices.ContainsFunc(d.members, followsPath) {
		return
	}
	p.lead = lines(d.data[from:d.start])
	p.breaks = -p.lead
	for i := range d.members {
		m := &d.members[i]
		s := step{literal: newLiteral(d.data[from:m.value.start]), column: -1}
		if m.taken {
			s.column = m.node.column
		}
		p.steps = append(p.steps, s)
		p.breaks += lines(s.text)
		from = m.value.end
	}
	p.end = newLiteral(d.data[from:d.pos])
	p.breaks += lines(p.end.text)
	p.leftOut = d.leftOut
	p.gaps = p.gaps[:0]
	for column, cell := range d.row {
		if cell.Tag == record.Missing {
			p.gaps = append(p.gaps, column)
		}
	}
}
