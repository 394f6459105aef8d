package text

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/pipewhy/pwhist/history/source"
)

// invalid stands for what could not be decoded. It is not UTF-8, so its row fails.
const invalid = 0xff

// A form is a Unicode encoding with units of the given size.
type form struct {
	transform.NopResetter
	name, mark string
	size       int
	big        bool
}

// forms has UTF-32LE before UTF-16LE, whose mark is the start of its own.
func forms() []form {
	return []form{
		{name: "UTF-8", mark: "\xef\xbb\xbf", size: 1},
		{name: "UTF-32LE", mark: "\xff\xfe\x00\x00", size: 4},
		{name: "UTF-32BE", mark: "\x00\x00\xfe\xff", size: 4, big: true},
		{name: "UTF-16LE", mark: "\xff\xfe", size: 2},
		{name: "UTF-16BE", mark: "\xfe\xff", size: 2, big: true},
	}
}

// decode returns r as UTF-8. A byte-order mark outranks the declared encoding.
func (in *Input) decode(r io.Reader, declared string) (io.Reader, error) {
	head, r, err := sniff(r)
	if err != nil {
		return nil, err
	}
	name := declared
	if guess := guessUTF16(head); guess != "" && (declared == "" || squash(declared) == "utf16") {
		name = guess
	}
	t, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	for _, f := range forms() {
		if strings.HasPrefix(head, f.mark) {
			in.Notes = append(in.Notes, "found a "+f.name+" byte-order mark")
			_, err := io.CopyN(io.Discard, r, int64(len(f.mark)))
			return through(r, f.decoder()), err
		}
	}
	if name != declared {
		in.Notes = append(in.Notes, "detected the encoding "+name)
	}
	return through(r, t), nil
}

func through(r io.Reader, t transform.Transformer) io.Reader {
	if t == nil {
		return r
	}
	return transform.NewReader(r, t)
}

// guessUTF16 looks for the zero bytes that ASCII leaves on one side of each pair.
func guessUTF16(head string) string {
	if first, _, _ := strings.Cut(strings.TrimLeft(head, "\r\n"), "\n"); !strings.Contains(first, "\x00") {
		return ""
	}
	var zeros [2]int
	for i := range len(head) {
		if head[i] == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[1] > 1+2*zeros[0]:
		return "UTF-16LE"
	case zeros[0] > 1+2*zeros[1]:
		return "UTF-16BE"
	}
	return ""
}

func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
}

// lookUp returns the decoder for an encoding, and nil for UTF-8.
func lookUp(name string) (transform.Transformer, error) {
	short := squash(name)
	switch short {
	case "", "utf8sig":
		short = "utf8"
	case "utf16", "utf32":
		short += "le"
	case "cp932":
		short = "sjis"
	case "cp936":
		short = "gbk"
	case "cp949":
		short = "korean"
	case "macroman":
		short = "macintosh"
	}
	for _, f := range forms() {
		if short == squash(f.name) {
			return f.decoder(), nil
		}
	}
	// IANA comes first because the web's table reads latin1 as windows-1252.
	for _, find := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		for _, n := range []string{name, short} {
			if enc, err := find(n); err == nil && enc != nil && enc != encoding.Replacement {
				return unmended{enc.NewDecoder()}, nil
			}
		}
	}
	return nil, source.Refuse("--encoding %q is unknown: try utf-8, utf-16, windows-1252, latin1, shift_jis or gb18030", name)
}

// unmended undoes a decoder's habit of writing U+FFFD for what it cannot read,
// which would make different bytes look the same.
type unmended struct{ transform.Transformer }

func (u unmended) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = u.Transformer.Transform(dst, src, atEOF)
	for out := dst[:nDst]; ; {
		i := bytes.Index(out, []byte("\ufffd"))
		if i < 0 {
			return nDst, nSrc, err
		}
		out[i], out = invalid, out[i+1:]
	}
}

func (f form) decoder() transform.Transformer {
	if f.size == 1 {
		return nil
	}
	return f
}

// Transform differs from the decoders of x/text in telling a real U+FFFD from damage.
func (f form) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for len(src)-nSrc >= f.size {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		r, size := f.unit(src[nSrc:]), f.size
		if size == 2 && utf16.IsSurrogate(r) {
			if len(src)-nSrc >= 4 {
				if pair := utf16.DecodeRune(r, f.unit(src[nSrc+2:])); pair != utf8.RuneError {
					r, size = pair, 4
				}
			} else if !atEOF {
				break
			}
		}
		if utf8.ValidRune(r) {
			nDst += utf8.EncodeRune(dst[nDst:], r)
		} else {
			dst[nDst] = invalid
			nDst++
		}
		nSrc += size
	}
	switch {
	case nSrc == len(src):
		return nDst, nSrc, nil
	case atEOF:
		return nDst, nSrc, errors.New("the " + f.name + " text is cut short in the middle of a character")
	}
	return nDst, nSrc, transform.ErrShortSrc
}

func (f form) unit(src []byte) (r rune) {
	for i, b := range src[:f.size] {
		if f.big {
			r = r<<8 | rune(b)
		} else {
			r |= rune(b) << (8 * i)
		}
	}
	return r
}
