package record

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"unicode/utf8"
)

// A misfit says why a value is not of its declared type, without quoting it, and
// which one or two types would take it.
type misfit struct{ problem, instead, other string }

func (m misfit) Error() string { return m.problem }

var (
	errNumber    = misfit{problem: "is not a number", instead: "text"}
	errInteger   = misfit{problem: "is not a whole number", instead: "number"}
	errBool      = misfit{problem: "is not true or false", instead: "text"}
	errUUID      = misfit{problem: "is not a UUID", instead: "text"}
	errUTF8      = misfit{problem: "is not UTF-8", instead: "bytes"}
	errHexPrefix = misfit{`does not start with \x or 0x`, "bytes:hex", "bytes:base64"}
	errHex       = misfit{"is not hexadecimal", "bytes:base64", "text"}
	errBase64    = misfit{"is not base64", "bytes:hex", "text"}
)

// convert returns v, which is not null or missing, as a value of type t. The
// result may be in *buf.
func (t Type) convert(buf *[]byte, v Value) (_ Value, err error) {
	switch {
	case t.tag == Number && t.option == optionFloat32:
		return convertFloat32(buf, v)
	case t.tag == Integer && t.option == optionBits && len(v.Data) > 0:
		*buf, err = convertBits((*buf)[:0], v)
		return Value{Integer, *buf}, err
	case t.tag == Bool && v.Tag == Bytes && len(v.Data) == 1 && v.Data[0] <= 1: // BIT(1)
		*buf = strconv.AppendBool((*buf)[:0], v.Data[0] == 1)
		return Value{Bool, *buf}, nil
	case v.Tag == t.tag:
		return v, nil
	case t.tag == Text && v.Tag == Bytes && !utf8.Valid(v.Data):
		return v, errUTF8
	case t.tag == Text:
		return Value{Text, v.Data}, nil
	case t.tag == UUID && v.Tag == Bytes && len(v.Data) == 16:
		*buf = AppendUUID((*buf)[:0], [16]byte(v.Data))
		return Value{UUID, *buf}, nil
	}
	v.Data = bytes.TrimSpace(v.Data)
	if len(v.Data) == 0 {
		return Value{}, nil
	}
	dst := (*buf)[:0]
	switch t.tag {
	case Number:
		if t.grouping.mark != 0 && !v.Tag.isNumeric() {
			dst, err = t.grouping.convert(dst, v.Data)
		} else {
			dst, err = convertNumber(dst, v.Data, t.option == optionComma && !v.Tag.isNumeric())
		}
	case Integer:
		dst, err = convertInteger(dst, v.Data)
	case Bool:
		dst, err = convertBool(dst, v.Data)
	case UUID:
		dst, err = convertUUID(dst, v.Data)
	case Bytes:
		dst, err = convertBytes(dst, v.Data, t.option)
	case Nested:
		dst, err = AppendJSON(dst, v.Data)
	default:
		dst, err = t.convertMoment(dst, v)
	}
	*buf = dst
	return Value{t.tag, dst}, err
}

func convertNumber(dst, text []byte, comma bool) ([]byte, error) {
	if comma {
		var buf [48]byte
		if d, ok := parseDecimal(buf[:0], text, ','); ok {
			return d.appendTo(dst), nil
		}
		if bytes.IndexByte(text, '.') >= 0 {
			return dst, numberMisfit{"is not a number with a decimal comma and no thousands separator", text}
		}
	}
	dst, ok := AppendNumber(dst, text)
	switch {
	case ok:
		return dst, nil
	case !comma && bytes.IndexByte(text, ',') >= 0:
		return dst, numberMisfit{"is not a number with a decimal point and no thousands separator", text}
	}
	return dst, numberMisfit{errNumber.problem, text}
}

// convertInteger also takes "3.0", as pandas writes integers beside nulls.
func convertInteger(dst, text []byte) ([]byte, error) {
	var buf [48]byte
	d, ok := parseDecimal(buf[:0], text, '.')
	switch {
	case !ok:
		return dst, numberMisfit{errNumber.problem, text}
	case !d.isInteger() || d.point-int64(len(d.digits)) > maxPadding:
		return dst, errInteger
	}
	return d.appendTo(dst), nil
}

func convertBool(dst, text []byte) ([]byte, error) {
	for _, words := range [...][2]string{{"true", "false"}, {"t", "f"}, {"1", "0"}, {"yes", "no"}, {"y", "n"}, {"on", "off"}} {
		switch {
		case isWord(text, words[0]):
			return append(dst, "true"...), nil
		case isWord(text, words[1]):
			return append(dst, "false"...), nil
		}
	}
	return dst, errBool
}

// convertUUID takes 32 digits with all or none of the hyphens, in braces or not, or
// as 16 bytes are exported.
func convertUUID(dst, text []byte) ([]byte, error) {
	if len(text) == 34 && hasHexPrefix(text) {
		text = text[2:]
	}
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		text = text[1 : len(text)-1]
	}
	var digits [32]byte
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		joined := append(append(append(digits[:0], text[:8]...), text[9:13]...), text[14:18]...)
		text = append(append(joined, text[19:23]...), text[24:]...)
	}
	if len(text) != len(digits) {
		return dst, errUUID
	}
	var id [16]byte
	if _, err := hex.Decode(id[:], text); err != nil {
		return dst, errUUID
	}
	return AppendUUID(dst, id), nil
}

func hasHexPrefix(text []byte) bool {
	return len(text) >= 2 && (text[0] == '\\' || text[0] == '0') && lowerASCII(text[1]) == 'x'
}

func convertBytes(dst, text []byte, option string) ([]byte, error) {
	if option == optionBase64 {
		out, err := base64.RawStdEncoding.AppendDecode(dst, bytes.TrimRight(text, "="))
		if err != nil {
			return dst, errBase64
		}
		return out, nil
	}
	if hasHexPrefix(text) {
		text = text[2:]
	} else if option != optionHex {
		return dst, errHexPrefix
	}
	out, err := hex.AppendDecode(dst, text)
	if err != nil {
		return dst, errHex
	}
	return out, nil
}
