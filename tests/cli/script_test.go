package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pipewhy/pwhist/tests/expect"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestScripts runs testdata/*.txtar, each beside a copy of the sample files. To
// testscript's commands it adds:
//
//	pwhist ARGS...          run it, and want exit 0
//	exits N pwhist ARGS...  run it, and want exit N
//	json PATH VALUE         want that JSON value at a dotted path of standard output
//	delta NAME              copy that table from the Delta reader's testdata
//	prometheus FILE         want a valid file of gauges
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams(t, "testdata"))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	expect.NoError(t, build())
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireUniqueNames: true,
		Setup: func(e *testscript.Env) error {
			e.Setenv("PATH", binDir+string(filepath.ListSeparator)+e.Getenv("PATH"))
			return os.CopyFS(e.WorkDir, os.DirFS(samples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"pwhist": positive(func(ts *testscript.TestScript, args []string) { exits(ts, append([]string{"0", "pwhist"}, args...)) }),
			"exits":  positive(exits), "json": positive(jsonAt), "prometheus": positive(prometheus), "delta": positive(copyDeltaTable),
		},
	}
}

func copyDeltaTable(ts *testscript.TestScript, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(filepath.Join(repository, "history/source/delta/testdata", args[0]))))
}

func positive(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	var r result
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		r.exit, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(r.exit) != args[0] {
		ts.Fatalf("exit %d, want %s", r.exit, args[0])
	}
	r.stdout, r.stderr = ts.ReadFile("stdout"), ts.ReadFile("stderr")
	ts.Check(r.check(args[2:]))
}

func jsonAt(ts *testscript.TestScript, args []string) {
	var v any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &v))
	for step := range strings.SplitSeq(args[0], ".") {
		found := false
		switch in := v.(type) {
		case map[string]any:
			v, found = in[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(in) {
				v, found = in[i], true
			}
		}
		if !found {
			ts.Fatalf("there is no %s in %s", step, args[0])
		}
	}
	got, err := json.Marshal(v)
	ts.Check(err)
	if string(got) != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

const label = `[a-z_]+="(?:[^"\\\n]|\\[\\"n])*"`

var (
	family = regexp.MustCompile(`^# HELP (pwhist_[a-z_]+) .+\n# TYPE (\w+) gauge\n((?:[^#\n].*\n)+)`)
	sample = regexp.MustCompile(`^((\w+)\{` + label + `(?:,` + label + `)*\}) \d+(?:\.\d+)?\n$`)
)

func prometheus(ts *testscript.TestScript, args []string) {
	seen := map[string]bool{}
	for text := ts.ReadFile(args[0]); text != "" || len(seen) == 0; {
		f := family.FindStringSubmatch(text)
		if f == nil || f[1] != f[2] || seen[f[1]] {
			ts.Fatalf("no new family of gauges starts at %.200q", text)
			return
		}
		seen[f[1]], text = true, text[len(f[0]):]
		for line := range strings.Lines(f[3]) {
			s := sample.FindStringSubmatch(line)
			if s == nil || s[2] != f[1] || seen[s[1]] {
				ts.Fatalf("%q is no new sample of %s", line, f[1])
				return
			}
			seen[s[1]] = true
		}
	}
}
