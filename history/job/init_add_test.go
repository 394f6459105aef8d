package job

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func addRates(t *testing.T, config string) (string, error) {
	t.Helper()
	inFolder(t, map[string]string{"pwhist.yaml": config, "a.csv": "id\n1\n", "rates.csv": "code,rate\nSE,1.5\n"})
	text, err := AddSources(t.Context(), "pwhist.yaml", "j", []Source{{Name: "rates", Location: "rates.csv"}}, Env{})
	return string(text), err
}

func TestAnAddedSourceKeepsTheLinesAndTheHistory(t *testing.T) {
	const plain = "jobs:\n  j:\n    sources:\n      a: a.csv\n"
	for name, config := range map[string]string{
		"plain":          plain,
		"no last break":  strings.TrimSuffix(plain, "\n"),
		"from Windows":   "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"empty datasets": plain + "    datasets:\n",
		"another job":    plain + "\n# The other one.\n  k:\n    sources: {b: a.csv}\n",
		"own scope":      plain + "    scope: shop # ours\n    evolve: true\n",
		"merged scope":   "jobs:\n  k: &k\n    scope: shop\n    sources: {b: a.csv}\n  j:\n    <<: *k\n    sources:\n      a: a.csv\n",
		"wide, rules first": "jobs:\n    j:\n        datasets:\n            a:\n                key:\n                - id\n" +
			"        sources:\n# old: old.csv\n\n            a:\n                location: a.csv\nstore: x.db\n",
	} {
		t.Run(name, func(t *testing.T) {
			text := must(addRates(t, config))(t)
			jobIn := func(text string) *Job { return must(must(Parse("pwhist.yaml", []byte(text)))(t).Job("j"))(t) }
			s := openStore(t)
			before := mustCapture(t, s, jobIn(config), Env{})
			after := mustCapture(t, s, jobIn(text), Env{})
			if before.Context.Scope != after.Context.Scope {
				t.Errorf("the scope went from %s to %s:\n%s", before.Context.Scope, after.Context.Scope, text)
			}
			if got := shapes(after); got != "a(id) rates(code,rate)" || !slices.Equal(after.Datasets[1].Key, []string{"code"}) {
				t.Errorf("it captured %s:\n%s", got, text)
			}
			rest := text
			for line := range strings.Lines(config) {
				var kept bool
				_, rest, kept = strings.Cut(rest, line)
				if !kept {
					t.Fatalf("the line %q is lost:\n%s", line, text)
				}
			}
			if strings.Contains(config, "\r") && strings.Count(text, "\r\n") != strings.Count(text, "\n") {
				t.Errorf("the line endings are mixed: %q", text)
			}
		})
	}
}

func TestASourceIsNotAddedWhereThatWouldChangeMore(t *testing.T) {
	for config, want := range map[string]string{
		"jobs:\n  j:\n    sources: {a: a.csv}\n":                                  "braces or anchors",
		"jobs:\n  j:\n    sources: &all\n      a: a.csv\n  k:\n    sources: *all": "braces or anchors",
		"jobs:\n  j:\n    sources:\n      rates: a.csv\n":                         `has a source "rates" already`,
		"jobs:\n  k:\n    sources:\n      a: a.csv\n":                             `there is no job "j"`,
	} {
		_, err := addRates(t, config)
		wantError(t, err, want)
	}
}

func TestInitTellsOfALongWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, feed := io.Pipe()
		go func() {
			time.Sleep(15 * time.Second)
			_, _ = io.WriteString(feed, "id\n1\n") // a failure shows as no rows
			_ = feed.Close()
		}()
		said := make(chan string, 10)
		env := Env{Stdin: slow, Waiting: func(message string) { said <- message }}
		must(Init(t.Context(), []Source{{Name: "a", Location: "-", Options: Options{Format: "csv"}}}, env))(t)
		if len(said) != 1 || !strings.Contains(<-said, "still waiting for a to open") {
			t.Error("it did not say once what it was waiting for")
		}
	})
}
