package rowfile

import (
	"bytes"
	"strconv"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// parseMoment reads the payload of a date, timestamp or instant, or that of a time
// as one on the first day of 1970. It fails for those that no calendar has.
func parseMoment(v record.Value) (time.Time, bool) {
	if at, ok := parseUsualMoment(v); ok {
		return at, true
	}
	date, clock, _ := bytes.Cut(bytes.TrimSuffix(v.Data, []byte("Z")), []byte("T"))
	if v.Tag == record.Time {
		date, clock = []byte("1970-01-01"), v.Data
	}
	yearEnd := len(date) - len("-01-02")
	if yearEnd < 4 {
		return time.Time{}, false
	}
	// A year can be negative or long, so the rest is parsed in one that has every day.
	year, errYear := strconv.Atoi(string(date[:yearEnd]))
	day, errDay := time.Parse(time.DateOnly, "2000"+string(date[yearEnd:]))
	sinceMidnight, ok := parseClock(clock)
	at := time.Date(year, day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	return at.Add(sinceMidnight), errYear == nil && errDay == nil && ok && at.Day() == day.Day()
}

// parseUsualMoment is several times as fast, for a timestamp with a year of four digits.
func parseUsualMoment(v record.Value) (time.Time, bool) {
	const shortest = len("2006-01-02T15:04:05")
	if v.Tag == record.Time || len(v.Data) < shortest {
		return time.Time{}, false
	}
	var buf [48]byte
	text := append(append(buf[:0], bytes.TrimSuffix(v.Data, []byte("Z"))...), 'Z')
	var at time.Time
	err := at.UnmarshalText(text)
	return at, err == nil
}

func parseClock(clock []byte) (time.Duration, bool) {
	if len(clock) == 0 {
		return 0, true
	}
	at, err := time.Parse(time.TimeOnly, string(clock))
	return at.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err == nil
}
