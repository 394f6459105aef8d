package files

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A partition is a column whose value a folder's name gives, as in day=2026-01-31.
type partition struct {
	name  string
	value record.Value
}

// partitionsOf returns the partitions in the folders of a relative path.
func partitionsOf(rel string) ([]partition, error) {
	var found []partition
	folders := strings.Split(rel, "/")
	for _, folder := range folders[:len(folders)-1] {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		p := partition{name: unescape(name)}
		if value != "__HIVE_DEFAULT_PARTITION__" {
			p.value = record.Value{Tag: record.Text, Data: []byte(unescape(value))}
		}
		if !utf8.ValidString(p.name) || !utf8.Valid(p.value.Data) {
			return nil, errors.New("a partition folder's name is not UTF-8")
		}
		if slices.ContainsFunc(found, func(q partition) bool { return q.name == p.name }) {
			return nil, fmt.Errorf("its path gives column %q twice", p.name)
		}
		found = append(found, p)
	}
	return found, nil
}

// unescape decodes %XX. Like Hive, it leaves a plus or any other percent sign be.
func unescape(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if b, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
				out, i = append(out, b...), i+2
				continue
			}
		}
		out = append(out, s[i])
	}
	return string(out)
}

// withoutValues hides the partition values in a path: they are cells, and so may
// be masked.
func withoutValues(rel string) string {
	names := strings.Split(rel, "/")
	for i, folder := range names[:len(names)-1] {
		if name, _, ok := strings.Cut(folder, "="); ok {
			names[i] = name + "=*"
		}
	}
	return strings.Join(names, "/")
}

// contradicts reports whether a cell plainly differs from what its folder says of
// the same column. Writers spell times and fractions in folders as they like, so
// those are not compared.
func (p partition) contradicts(cell record.Value) bool {
	if string(cell.Data) == string(p.value.Data) {
		return false
	}
	folder, own := string(p.value.Data), string(cell.Data)
	switch cell.Tag {
	case record.Null, record.Missing:
		return folder != "NULL"
	case record.Text, record.Integer:
		return folder == "" || own == "" || strings.TrimLeft(folder, "0") != strings.TrimLeft(own, "0")
	case record.Bool, record.Date, record.UUID:
		return !strings.EqualFold(folder, own)
	}
	return folder == ""
}
