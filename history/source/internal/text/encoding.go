package text

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/pipewhy/pwhist/history/source"
)

// invalid stands for what could not be decoded. It is not UTF-8, so its row fails.
const invalid = 0xff

// A form is an encoding of all Unicode. UTF-8 needs no decoding, and has no Encoding.
type form struct {
	encoding.Encoding
	name, mark string
}

// forms has UTF-32LE before UTF-16LE, whose mark is the start of its own.
func forms() []form {
	return []form{
		{nil, "UTF-8", "\xef\xbb\xbf"},
		{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "UTF-32LE", "\xff\xfe\x00\x00"},
		{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "UTF-32BE", "\x00\x00\xfe\xff"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16LE", "\xff\xfe"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16BE", "\xfe\xff"},
	}
}

func (f form) decoder() transform.Transformer {
	if f.Encoding == nil {
		return nil
	}
	genuine, _ := f.NewEncoder().Bytes([]byte(replacement)) // every form can spell it
	return unmended{f.NewDecoder(), genuine}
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
			in.offset = int64(len(f.mark))
			return in.through(r, f.decoder()), err
		}
	}
	if name != declared {
		in.Notes = append(in.Notes, "detected the encoding "+name)
	}
	return in.through(r, t), nil
}

func (in *Input) through(r io.Reader, t transform.Transformer) io.Reader {
	if t == nil {
		return r
	}
	in.file = nil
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

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

func squash(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }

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
				return unmended{Transformer: enc.NewDecoder()}, nil
			}
		}
	}
	return nil, source.Refuse("--encoding %q is unknown: try utf-8, utf-16, windows-1252, latin1, shift_jis or gb18030", name)
}

const replacement = "\ufffd"

// unmended undoes a decoder's habit of writing U+FFFD for what it cannot read,
// which would make different bytes look the same.
type unmended struct {
	transform.Transformer
	// genuine is how a form spells a real U+FFFD, which is kept. It is one unit long.
	genuine []byte
}

func (u unmended) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if atEOF && u.genuine != nil && len(src)%len(u.genuine) != 0 {
		return 0, 0, errors.New("the text is cut short in the middle of a character")
	}
	nDst, nSrc, err = u.Transformer.Transform(dst, src, atEOF)
	for out := dst[:nDst]; ; {
		i := bytes.Index(out, []byte(replacement))
		if i < 0 {
			return nDst, nSrc, err
		}
		end, read := i+len(replacement), 0
		if u.genuine != nil {
			// A form has no state, so decoding again up to here shows which bytes these were.
			_, read, _ = u.Transformer.Transform(out[:end], src, atEOF)
		}
		if read == 0 || !bytes.HasSuffix(src[:read], u.genuine) {
			out[i] = invalid
		}
		out, src = out[end:], src[read:]
	}
}
