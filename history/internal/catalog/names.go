package catalog

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/internal/errkind"
)

func CheckName(what, name string) error {
	if name == "" || len(name) > 1024 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return errkind.Invalid("%s must be 1 to 1,024 bytes of text without control characters, and %q is not", what, name)
	}
	return nil
}

func CheckID(id string) error {
	if Ref(id).Relative() {
		return errkind.Invalid("%q cannot be a snapshot's ID, since it would be read as a place in history", id)
	}
	return CheckName("a snapshot's ID", id)
}

func CheckTime(t time.Time) error {
	if !t.IsZero() && (t.Unix() < 0 || t.Year() > 2261) {
		return errkind.Invalid("a snapshot's time must lie between 1970 and 2261, and %s does not", t.Format(time.RFC3339))
	}
	return nil
}

// CheckPlace checks where a snapshot that was made elsewhere is to go.
func CheckPlace(id, namespace, scope string, at time.Time) error {
	return cmp.Or(CheckID(id), CheckName("a namespace", namespace), CheckName("a scope", scope), CheckTime(at))
}

// ParseTime reads an ISO 8601 timestamp or date, in UTC unless it has an offset.
// A date means the start of that day, or its end if endOfDay is set.
func ParseTime(text string, endOfDay bool) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		if endOfDay {
			day = day.Add(24*time.Hour - time.Nanosecond)
		}
		return day, nil
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, strings.Replace(text, " ", "T", 1)); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, errkind.Invalid("%q is not a time; write 2026-03-01 or 2026-03-01T14:30:00Z", text)
}
