package csv

import (
	"bytes"
	"errors"

	"golang.org/x/text/transform"
)

var errUnclosed = errors.New("a quote is never closed: the file is cut short, or its quotes are ordinary text and need --no-quotes")

// A syntax says where cells start and end. A cell is quoted if it starts with
// a quote and its next undoubled quote ends it. All other quotes are text.
type syntax struct {
	delimiter byte
	quotes    bool
	// spaced makes one space after a delimiter part of the delimiter.
	spaced bool
	// custom, if it is set, is read in place of delimiter and quotes.
	custom *custom
}

// separator returns what stands between two cells.
func (d syntax) separator() string {
	if d.custom != nil {
		return string(d.custom.separator)
	}
	return string(d.delimiter)
}

// opens reports whether data[i], which is outside quotes, starts a cell.
func (d syntax) opens(data []byte, i int) bool {
	return i == 0 || data[i-1] == d.delimiter || data[i-1] == '\n' ||
		d.spaced && i > 1 && data[i-1] == ' ' && data[i-2] == d.delimiter
}

// ends reports whether a cell can end just before data[i].
func (d syntax) ends(data []byte, i int) bool {
	return i == len(data) || data[i] == d.delimiter || data[i] == '\n' ||
		data[i] == '\r' && (i+1 == len(data) || data[i+1] == '\n')
}

// closing returns the first undoubled quote after data[open], or -1.
func closing(data []byte, open int) int {
	for i := open + 1; ; i += 2 {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return -1
		}
		i += n
		if i+1 == len(data) || data[i+1] != '"' {
			return i
		}
	}
}

// cut is a [text.Cut]. It hops from quote to quote and leaves the cells alone.
func (d syntax) cut(data []byte, final bool) (int, error) {
	if d.custom != nil {
		return d.custom.cut(data, final, d.spaced)
	}
	if !final {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if !d.quotes || d.whole(data) {
		return len(data), nil
	}
	n := 0
	for i := 0; ; {
		open := i + bytes.IndexByte(data[i:], '"')
		if end := bytes.LastIndexByte(data[i:open], '\n'); end >= 0 {
			n = i + end + 1
		}
		i = d.pass(data, open)
		if i < 0 {
			break
		}
	}
	if final && n == 0 {
		return 0, errUnclosed
	}
	return n, nil
}

// whole reports whether data ends outside quotes.
func (d syntax) whole(data []byte) bool {
	for i := d.foothold(data); i >= 0; {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return true
		}
		i = d.pass(data, i+n)
	}
	return false
}

// pass returns where to go on after the quote at data[i], which is met outside
// quotes, or -1 if it opens a cell that data does not close.
func (d syntax) pass(data []byte, i int) int {
	if !d.opens(data, i) {
		return i + 1
	}
	switch end := closing(data, i); {
	case end < 0:
		return -1
	case d.ends(data, end+1):
		return end + 1
	}
	return i + 1
}

// foothold returns a position outside quotes, near the end if it can. A lone
// quote that ends a cell and cannot start one is either text or a closing quote,
// so what follows it is outside quotes whatever came before.
func (d syntax) foothold(data []byte) int {
	const reach = 2048
	for i := max(len(data)-reach, 1); i < len(data); i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			break
		}
		i += n
		if data[i-1] != '"' && !d.opens(data, i) && d.ends(data, i+1) {
			return i + 1
		}
	}
	return 0
}

// endsInCR reports whether the first line ends in a CR that no LF follows.
func endsInCR(data []byte, final bool) bool {
	quoted := false
	for i, b := range data {
		switch {
		case b == '"':
			quoted = !quoted
		case b == '\n' && !quoted:
			return false
		case b == '\r' && !quoted:
			return i+1 < len(data) && data[i+1] != '\n' || i+1 == len(data) && final
		}
	}
	return bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') >= 0
}

// toLF rewrites CR LF as LF.
type toLF struct {
	transform.NopResetter
	// loneCR also rewrites CR, and the CR CR LF of text converted twice.
	loneCR bool
}

func (t toLF) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for ; nSrc < len(src); nSrc++ {
		if nDst == len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		b := src[nSrc]
		if b == '\r' {
			rest := src[nSrc+1:]
			if len(rest) < 2 && !atEOF {
				return nDst, nSrc, transform.ErrShortSrc
			}
			if bytes.HasPrefix(rest, []byte("\n")) || t.loneCR && bytes.HasPrefix(rest, []byte("\r\n")) {
				continue
			}
			if t.loneCR {
				b = '\n'
			}
		}
		dst[nDst] = b
		nDst++
	}
	return nDst, nSrc, nil
}
