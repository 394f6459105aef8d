package history_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/files"
)

// usualLines are more than the first rows from which the columns are guessed.
func usualLines(from int) string {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, `{"id":%d,"v":"%s"}`+"\n", from+i, strings.Repeat("v", 300))
	}
	return text.String()
}

func TestLateKeyGivesWhatTwoPassesDo(t *testing.T) {
	onCores(t)
	id := []string{"id"}
	usual := usualLines(0)
	late := usual + `{"late":"secret","id":-1}` + "\n"
	packed := gzipped(t, usual+usualLines(200))
	masked := map[string]record.Rule{"late": {Mask: true}}
	for name, c := range map[string]struct {
		text  string
		rules history.Rules
		says  string
		// everywhere also tries it among other files, and as a part of a table.
		everywhere bool
	}{
		"none":             {text: usual, rules: history.Rules{Key: id}, says: "capture: <nil>"},
		"late":             {text: late, rules: history.Rules{Key: id}, says: "late", everywhere: true},
		"compressed":       {text: gzipped(t, late), says: "late"},
		"array":            {text: "[" + strings.ReplaceAll(late, "}\n{", "},{") + "]", says: "late"},
		"excluded":         {text: late, rules: history.Rules{Exclude: []string{"late"}}, says: "capture: <nil>", everywhere: true},
		"selected":         {text: late, rules: history.Rules{Columns: []string{"late"}}, says: "capture: <nil>"},
		"the key":          {text: late, rules: history.Rules{Key: []string{"late"}}, says: "capture: <nil>"},
		"renamed":          {text: late, rules: history.Rules{Rename: map[string]string{"late": "early"}}, says: "early"},
		"masked":           {text: late, rules: history.Rules{Key: id, KeepValues: true, Column: masked}, says: "capture: <nil>", everywhere: true},
		"nearly masked":    {text: usual + `{"late":1,"Late ":2}`, rules: history.Rules{Column: masked}, says: "Late"},
		"mask for nothing": {text: usual, rules: history.Rules{Column: masked}, says: `no column "late" to mask`},
		"in a bad row":     {text: usual + `{"v":"\q","late":1}`, says: "late", everywhere: true},
		"bad row":          {text: usual + `{"late":`, says: "line 201"},
		"cut short":        {text: packed[:len(packed)-4], says: "cut short", everywhere: true},
		"never closed":     {text: "[" + strings.ReplaceAll(usual, "}\n{", "},{"), says: "never closed"},
	} {
		alone := func(t *testing.T) history.Request { return ask(jsonFile(t, c.text)) }
		three := map[string]string{"a.jsonl": usualLines(1000), "b.jsonl": c.text, "c.jsonl": usualLines(2000)}
		among := func(t *testing.T) history.Request { return ask(folder(t, three, files.Options{})) }
		part := func(t *testing.T) history.Request { return ask(folder(t, three, files.Options{AsTable: true})) }
		places := map[string]func(*testing.T) history.Request{"alone": alone}
		if c.everywhere {
			places["among"] = among
			places["part"] = part
		}
		for place, request := range places {
			t.Run(name+"/"+place, func(t *testing.T) {
				q := request(t)
				q.Rules = c.rules
				q.MaskSecret = bytes.Repeat([]byte("s"), 32)
				wantAsForeign(t, q, c.says)
			})
		}
	}
}

func TestOnlyALateKeyStartsAgain(t *testing.T) {
	for text, want := range map[string]int{usualLines(0): 1, usualLines(0) + `{"late":1}`: 2} {
		starts := 0
		r := newRig(t, history.Options{Progress: func(p history.Progress) {
			if p.Phase == history.Reading && p.Rows == 0 {
				starts++
			}
		}})
		r.capture(ask(jsonFile(t, text)))
		wantEqual(t, starts, want)
	}
}

// A long first row keeps a part from guessing only while it is opened before its turn.
func TestALateKeyKeepsItsPlaceAfterALongRow(t *testing.T) {
	onCores(t)
	long := `{"id":-1,"v":"` + strings.Repeat("v", 40<<10) + `"}` + "\n"
	parts := map[string]string{
		"a.jsonl": `{"id":-2}`,
		"b.jsonl": long + usualLines(0) + usualLines(200) + `{"id":-3,"late":1}`,
		"c.jsonl": `{"id":-4,"last":1,"late":2}`,
	}
	r := newRig(t, history.Options{})
	done, err := r.Capture(t.Context(), ask(folder(t, parts, files.Options{AsTable: true})))
	noError(t, err)
	places := map[string]int{}
	for _, f := range done.Datasets[0].Fields {
		places[f.Label] = f.Source
	}
	wantEqual(t, fmt.Sprint(places), "map[id:0 last:3 late:2 v:1]")
}
