package render

import (
	"fmt"

	"github.com/pipewhy/pwhist/history"
)

// maxAlarms is how many of a step's alarms are given in words. The rest mostly say the same in other ways.
const maxAlarms = 2

// UnusualLines says what is unusual about a step, if anything is. The lines are not yet safe to print.
func UnusualLines(u *history.Unusual) (lines []string) {
	if u == nil {
		return nil
	}
	if u.Mends != "" {
		return []string{"mending: it undoes what was unusual since " + u.Mends}
	}
	for _, a := range u.Alarms[:min(len(u.Alarms), maxAlarms)] {
		lines = append(lines, "unusual: "+a.String())
	}
	if more := len(u.Alarms) - len(lines); more > 0 {
		lines[len(lines)-1] += fmt.Sprintf(" (and %s)", Count(more, "more measure"))
	}
	return lines
}

type alarmJSON struct {
	Measure string  `json:"measure"`
	Column  *string `json:"column"`
	Value   float64 `json:"value"`
	Low     float64 `json:"usual_min"`
	High    float64 `json:"usual_max"`
	Share   bool    `json:"share"`
	Score   float64 `json:"score"`
	Text    string  `json:"text"`
}

func alarmsOf(alarms []history.Alarm) []alarmJSON {
	out := []alarmJSON{}
	for _, a := range alarms {
		out = append(out, alarmJSON{a.Measure, optional(a.Column), a.Value, a.Low, a.High, a.Share, a.Score, a.String()})
	}
	return out
}

type unusualJSON struct {
	Score  float64     `json:"score"`
	Mends  *string     `json:"mends"`
	Alarms []alarmJSON `json:"alarms"`
}

func unusualOf(u *history.Unusual) *unusualJSON {
	if u == nil {
		return nil
	}
	return &unusualJSON{u.Score, optional(u.Mends), alarmsOf(u.Alarms)}
}
