package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// A plot's size and the margins for its labels, in the units of its view box.
const (
	plotWidth, plotHeight         = 300, 96
	plotLeft, plotRight           = 44, 10
	plotTop, plotBottom   float64 = 10, 18
)

// A plot is a measure over time, against its usual range.
type plot struct {
	Title string
	// Line has the points of a polyline, and Alarm the step that was unusual.
	Line  string
	Alarm point
	// BandY and BandHeight place the usual range.
	BandY, BandHeight float64
	Labels            []axisLabel
	First, Last       string
}

type point struct{ X, Y float64 }

type axisLabel struct {
	Y    float64
	Text string
}

// newPlot returns nil unless the samples have the alarm's step and another.
func newPlot(samples []history.Sample, alarm history.Alarm, snapshot string) *plot {
	at := slices.IndexFunc(samples, func(s history.Sample) bool { return s.ID == snapshot })
	if at < 0 || len(samples) < 2 {
		return nil
	}
	values := []float64{alarm.Low, alarm.High}
	for _, s := range samples {
		values = append(values, s.Value)
	}
	if slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) || math.IsNaN(v) }) {
		return nil
	}
	y := scaleOf(slices.Min(values), slices.Max(values))
	p := &plot{
		Title: clip(alarm.String(), longestLine), BandY: y(alarm.High) - 1.5, BandHeight: y(alarm.Low) - y(alarm.High) + 3,
		First: samples[0].Time.Format("2 Jan"), Last: samples[len(samples)-1].Time.Format("2 Jan"),
	}
	var line []string
	for i, s := range samples {
		here := point{tenths(plotLeft + float64(i)*(plotWidth-plotLeft-plotRight)/float64(len(samples)-1)), y(s.Value)}
		line = append(line, fmt.Sprintf("%g,%g", here.X, here.Y))
		if i == at {
			p.Alarm = here
		}
	}
	p.Line = strings.Join(line, " ")
	const lineHeight = 11
	for _, value := range []float64{samples[at].Value, alarm.High, alarm.Low} {
		crowded := func(l axisLabel) bool { return math.Abs(l.Y-y(value)) < lineHeight }
		if !slices.ContainsFunc(p.Labels, crowded) {
			p.Labels = append(p.Labels, axisLabel{y(value), measureText(value, alarm.Share)})
		}
	}
	return p
}

// scaleOf returns a linear scale, so that how far out a step lies shows at a glance.
func scaleOf(least, most float64) func(value float64) float64 {
	return func(value float64) float64 {
		share := 0.5
		if most > least {
			share = (value - least) / (most - least)
		}
		return tenths(plotHeight - plotBottom - share*(plotHeight-plotBottom-plotTop))
	}
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

func measureText(value float64, share bool) string {
	switch {
	case share:
		return fmt.Sprintf("%.0f%%", 100*value)
	case value >= 10000:
		return brief(uint64(value))
	case value >= 100:
		return words.Number(uint64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
