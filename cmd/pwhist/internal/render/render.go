// Package render writes the results of package history for people and for
// programs. Whatever the format, the text of a cell, a name or a key stays text.
package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
)

// A Format is a form of output.
type Format string

// Text and JSON suit every command, and the others those that list rows.
const (
	Text     Format = "text"
	JSON     Format = "json"
	JSONL    Format = "jsonl"
	CSV      Format = "csv"
	Markdown Format = "markdown"
)

// A Printer writes results to one stream, and warnings and hints to another. It
// keeps the first error in writing results, which Flush returns.
type Printer struct {
	Format Format
	Colour bool
	// FoldAsides wraps notes, failures, errors and hints, for a person to read.
	FoldAsides bool
	// Limit, unless it is zero, is the most rows to list.
	Limit int

	out   *bufio.Writer
	aside io.Writer
	hints []advice.Hint
	err   error
}

// NewPrinter returns a printer of text without colour.
func NewPrinter(out, aside io.Writer) *Printer {
	return &Printer{Format: Text, out: bufio.NewWriterSize(out, 64<<10), aside: aside}
}

// Flush writes what is buffered, and then the hints.
func (p *Printer) Flush() error {
	p.fail(p.out.Flush())
	for _, hint := range p.hints {
		// Flags or a command to be copied stay on one line.
		copied := hint.Step == advice.AddFlags || hint.Step == advice.RunCommand
		p.sayFolded("hint: ", hint.Text, p.FoldAsides && !copied)
	}
	p.hints = nil
	return p.err
}

func (p *Printer) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *Printer) write(b []byte) {
	if p.err == nil {
		_, p.err = p.out.Write(b)
	}
}

// line writes a line whose parts are safe already.
func (p *Printer) line(format string, args ...any) {
	p.write(append([]byte(strings.TrimRight(fmt.Sprintf(format, args...), " ")), '\n'))
}

// prose writes text of any origin, wrapped and indented.
func (p *Printer) prose(indent int, text string) {
	margin := strings.Repeat(" ", indent)
	p.line("%s", wrap(margin, margin+"  ", Safe(text)))
}

// Hints suggests what to do next, after the results.
func (p *Printer) Hints(hints []advice.Hint) {
	const most = 4
	for _, hint := range hints {
		given := slices.ContainsFunc(p.hints, func(h advice.Hint) bool { return h.Text == hint.Text })
		if !given && len(p.hints) < most {
			p.hints = append(p.hints, hint)
		}
	}
}

// Hint is for a hint about the command line itself. One about the data comes from package history.
func (p *Printer) Hint(format string, args ...any) {
	p.Hints([]advice.Hint{{Text: fmt.Sprintf(format, args...)}})
}

// Note tells of something that was detected, skipped or waited for.
func (p *Printer) Note(text string) { p.say("note: ", text) }

// Error tells why a command gave no answer.
// Its later lines are indented, so that no name in it can pose as a message.
func (p *Printer) Error(text string) {
	prefix := "pwhist: "
	for line := range strings.SplitSeq(text, "\n") {
		p.say(prefix, strings.TrimPrefix(line, "  "))
		prefix = "  "
	}
}

// say keeps text on one line in a log, so that it can be searched.
func (p *Printer) say(prefix, text string) { p.sayFolded(prefix, text, p.FoldAsides) }

func (p *Printer) sayFolded(prefix, text string, fold bool) {
	p.fail(p.out.Flush())
	line := prefix + Safe(text)
	if fold {
		line = wrap(prefix, "    ", Safe(text))
	}
	_, _ = fmt.Fprintln(p.aside, line) // there is nowhere left to report it
}

const lineWidth = 80

func wrap(first, rest, text string) string {
	var b strings.Builder
	b.WriteString(first)
	used, fresh := width(first), true
	for word := range strings.SplitSeq(text, " ") {
		if !fresh && used+1+width(word) > lineWidth {
			b.WriteString("\n" + rest)
			used = width(rest)
		} else if !fresh {
			b.WriteByte(' ')
			used++
		}
		b.WriteString(word)
		used, fresh = used+width(word), false
	}
	return b.String()
}

func width(s string) int { return uniseg.StringWidth(s) }

func pad(s string, to int) string { return s + strings.Repeat(" ", max(to-width(s), 0)) }

var colours = map[compare.Status]string{
	compare.Same: "32", compare.Changed: "33", compare.Added: "36", compare.Removed: "31",
	compare.Unknown: "35", compare.Incomparable: "35",
}

// paint colours a word as a status, and pads it.
func (p *Printer) paint(s compare.Status, word string, to int) string {
	if !p.Colour {
		return pad(word, to)
	}
	return "\x1b[1;" + colours[s] + "m" + word + "\x1b[0m" + pad("", to-width(word))
}

func (p *Printer) status(s compare.Status, to int) string { return p.paint(s, s.String(), to) }

// table writes safe cells in aligned columns. Those listed in right hold numbers.
func (p *Printer) table(indent int, rows [][]string, right ...int) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = pad(cell, widths[i])
			if slices.Contains(right, i) {
				cells[i] = pad("", widths[i]-width(cell)) + cell
			}
		}
		p.line("%s%s", pad("", indent), strings.Join(cells, "  "))
	}
}
