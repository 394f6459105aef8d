//go:build unix

package cli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/docs/examples/tour/incident"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A step is a command of a transcript, with the output that the page shows for it.
type step struct {
	line          int
	command, want string
}

var hereDocument = regexp.MustCompile(`<<\s*['"]?(\w+)`)

// transcript returns the steps in a page's console blocks. A command starts with
// "$ ", and goes on after a backslash and through a here-document.
func transcript(page string) (steps []step, err error) {
	var (
		inside, fresh, continued bool
		indent, until            string
	)
	for i, line := range strings.Split(page, "\n") {
		if !inside {
			inside, fresh = strings.TrimSpace(line) == "```console", true
			indent = line[:len(line)-len(strings.TrimLeft(line, " "))]
			continue
		}
		line = strings.TrimPrefix(line, indent)
		switch command, isCommand := strings.CutPrefix(line, "$ "); {
		case line == "```":
			inside = false
		case continued || until != "":
			steps[len(steps)-1].command += "\n" + line
			continued = until == "" && strings.HasSuffix(line, `\`)
			if line == until {
				until = ""
			}
		case isCommand:
			steps, fresh, continued = append(steps, step{line: i + 1, command: command}), false, strings.HasSuffix(line, `\`)
			if found := hereDocument.FindStringSubmatch(command); found != nil {
				until = found[1]
			}
		case fresh:
			return nil, fmt.Errorf("line %d: a console block must start with a command", i+1)
		default:
			steps[len(steps)-1].want += line + "\n"
		}
	}
	return steps, nil
}

const generatedID = `\d{8}T\d{6}Z-[a-z0-9]{6}`

var loose = regexp.MustCompile(`(?m)^ *\.\.\.\n|\.\.\.|` + generatedID + `|\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?Z)?`)

// shows reports whether a page's text stands for some output. A line of "..."
// stands for any lines, and "..." within one for any text. A generated ID stands for
// any other, and a time for itself or for the present.
func shows(page, output string, now time.Time) bool {
	page, output = strings.TrimRight(page, "\n")+"\n", strings.TrimRight(output, "\n")+"\n"
	var pattern strings.Builder
	end := 0
	for _, at := range loose.FindAllStringIndex(page, -1) {
		pattern.WriteString(regexp.QuoteMeta(page[end:at[0]]))
		switch found := page[at[0]:at[1]]; {
		case found == "...":
			pattern.WriteString(`.*`)
		case strings.HasSuffix(found, "\n"):
			pattern.WriteString(`(.*\n)*`)
		case found[8] == 'T':
			pattern.WriteString(generatedID)
		default:
			fmt.Fprintf(&pattern, `(%s|(%s|%s)[ T][\d:.]+Z?)`, regexp.QuoteMeta(found),
				now.UTC().Format(time.DateOnly), now.UTC().Add(-time.Hour).Format(time.DateOnly))
		}
		end = at[1]
	}
	return regexp.MustCompile(`\A` + pattern.String() + regexp.QuoteMeta(page[end:]) + `\z`).MatchString(output)
}

func TestShows(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		page, output string
		want         bool
	}{
		{"", "", true}, {"", "a\n", false}, {"a\n", "a\nb\n", false}, {"a.c\n", "abc\n", false},
		{"a\n...\nd\n", "a\nb\nc\nd\n", true}, {"a\n...\nd\n", "a\nb\n", false}, {"a ... d\n", "a b\nc d\n", false},
		{"20260301T000000Z-abcdef\n", "20300102T120000Z-uvwxyz\n", true},
		{"2026-03-01 09:00\n", "2030-01-02 12:00\n", true}, {"2026-03-01 09:00\n", "2026-03-02 09:00\n", false},
	} {
		if shows(c.page, c.output, now) != c.want {
			t.Errorf("shows(%q, %q) is not %v", c.page, c.output, c.want)
		}
	}
}

// TestTranscripts runs each page's console blocks in one shell. Its folder has the
// sample files, both at the top and where a clone has them. A page
// that goes into the folder "incident" finds it as the tour prepares it, and
// one that lists a whole Go program finds it built as "watcher".
func TestTranscripts(t *testing.T) {
	t.Parallel()
	pages, err := fs.Glob(os.DirFS(repository), "README.md")
	expect.NoError(t, err)
	expect.NoError(t, fs.WalkDir(os.DirFS(repository), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	}))
	total := 0
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join(repository, page))
		expect.NoError(t, err)
		steps, err := transcript(string(text))
		if err != nil {
			t.Errorf("%s: %v", page, err)
		}
		total += len(steps)
		if len(steps) > 0 {
			t.Run(page, func(t *testing.T) { runTranscript(t, page, string(text), steps) })
		}
	}
	if total == 0 {
		t.Error("no page has a transcript")
	}
}

var wholeProgram = regexp.MustCompile("(?s)```go\n(package main\n.*?)```")

func runTranscript(t *testing.T, page, text string, steps []step) {
	t.Parallel()
	f := newFolder(t).copySamples()
	expect.NoError(t, os.CopyFS(f.path("docs/examples/data"), os.DirFS(samples)))
	if slices.ContainsFunc(steps, func(s step) bool { return s.command == "cd incident" }) {
		expect.NoError(t, incident.Prepare(t.Context(), f.path("incident")))
	}
	expect.NoError(t, os.CopyFS(f.path("docs/examples/migration"), os.DirFS(repository+"/docs/examples/migration")))
	if found := wholeProgram.FindStringSubmatch(text); found != nil {
		f.write("main.go", found[1])
		// The file is outside the module, so it can import only what is public.
		out, err := exec.CommandContext(t.Context(), "go", "build", "-o", f.path("watcher"), f.path("main.go")).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", page, err, out)
		}
	}
	script := "exec 2>&1\n"
	for _, s := range steps {
		script += s.command + "\nlast=$?; printf '\\036'; (exit $last)\n" // which keeps $? for the next command
	}
	outputs := strings.Split(f.program("sh", "-c", script+"exit 0").start().wait(0).stdout, "\x1e")
	if len(outputs) <= len(steps) {
		t.Fatalf("%s:%d: the shell ended: %s", page, steps[len(outputs)-1].line, outputs[len(outputs)-1])
	}
	for i, s := range steps {
		if !shows(s.want, outputs[i], time.Now()) {
			t.Errorf("%s:%d: %s\nwrites:\n%s\nand the page shows:\n%s", page, s.line, s.command, outputs[i], s.want)
		}
	}
}
