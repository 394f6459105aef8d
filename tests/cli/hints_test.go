package cli

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	bolt "go.etcd.io/bbolt"

	"github.com/pipewhy/pwhist/tests/expect"
)

const hintScripts = "testdata/hints"

// TestHints runs a script for each kind of hint, which brings the hint about,
// follows it and checks the answer. To the commands of [TestScripts] it adds:
//
//	hinted N pwhist ARGS...   run it as JSON, and want exit N and the script's kind of hint
//	follow N [NAME=VALUE...]  do as that hint says, with these values for its open flags
//	follow N [NAME=VALUE...] pwhist capture ARGS...
//	                          the same, for a hint that gives flags to a capture
//	hold FILE DURATION        keep a store locked for that long
//	truncate FILE SIZE        cut a file short
//	replace FILE REGEXP NEW   change some text in a file
//
// An error has no JSON, so its script looks for the hint on standard error.
func TestHints(t *testing.T) {
	t.Parallel()
	params := scriptParams(t, hintScripts)
	setup := params.Setup
	params.Setup = func(e *testscript.Env) error {
		e.Values[lastHint{}] = new(lastHint)
		return setup(e)
	}
	params.Cmds["hinted"] = positive(hinted)
	params.Cmds["follow"] = positive(follow)
	params.Cmds["hold"] = positive(hold)
	params.Cmds["prices"] = positive(prices)
	params.Cmds["truncate"] = positive(truncate)
	params.Cmds["replace"] = positive(replace)
	testscript.Run(t, params)
}

func TestEachKindOfHintHasAScript(t *testing.T) {
	t.Parallel()
	kinds := hintKinds(t)
	if len(kinds) < 20 {
		t.Fatalf("only these kinds were found: %q", kinds)
	}
	for _, kind := range kinds {
		script, err := os.ReadFile(filepath.Join(hintScripts, kind+".txtar"))
		if err != nil {
			t.Errorf("no test follows the hint %s: %v", kind, err)
		} else if !strings.Contains("\n"+string(script), "\nhinted ") && !strings.Contains(string(script), "\nstderr 'hint: ") {
			t.Errorf("the script for %s does not look for the hint", kind)
		}
	}
}

// hintKinds reads the constants of type HintKind from the library's source.
func hintKinds(t *testing.T) (kinds []string) {
	t.Helper()
	paths, err := filepath.Glob(repository + "/history/advice/*.go")
	expect.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		expect.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == "HintKind" {
				kinds = append(kinds, strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	return kinds
}

type hint struct {
	Kind, Text, Step string
	Flags            []struct {
		Name  string
		Value *string
	}
	Command []string
}

// A lastHint is what hinted found, and the command that gave it.
type lastHint struct {
	*hint
	args     *[]string
	followed bool
}

func hinted(ts *testscript.TestScript, args []string) {
	exits(ts, slices.Concat(args, []string{"--format", "json"}))
	var document struct{ Advice struct{ Hints []hint } }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	hints := document.Advice.Hints
	i := slices.IndexFunc(hints, func(h hint) bool { return h.Kind == ts.Name() })
	if i < 0 {
		ts.Fatalf("there is no hint %s among %+v", ts.Name(), hints)
	}
	h := &hints[i]
	for _, flag := range h.Flags {
		if !strings.Contains(h.Text, "--"+flag.Name) {
			ts.Fatalf("%q does not name --%s", h.Text, flag.Name)
		}
	}
	last := ts.Value(lastHint{}).(*lastHint)
	*last = lastHint{hint: h, args: new(args[1:])}
	ts.Defer(func() {
		if mechanical := []string{"add_flags", "capture_with", "run_command"}; slices.Contains(mechanical, last.Step) && !last.followed {
			panic("the script " + ts.Name() + " does not follow its hint")
		}
	})
}

func follow(ts *testscript.TestScript, args []string) {
	last := ts.Value(lastHint{}).(*lastHint)
	last.followed = true
	exit, chosen := args[0], args[1:]
	var line []string
	if i := slices.Index(chosen, "pwhist"); i >= 0 {
		chosen, line = chosen[:i], chosen[i:]
	}
	switch {
	case last.Step == "run_command":
		line = last.Command
	case last.Step == "add_flags":
		line = *last.args
	case last.Step != "capture_with" || line == nil:
		ts.Fatalf("a hint to %s cannot be followed like this", last.Step)
	}
	line = slices.Clone(line)
	for _, flag := range last.Flags {
		word := flag.Name
		if i := slices.IndexFunc(chosen, func(c string) bool { return strings.HasPrefix(c, flag.Name+"=") }); i >= 0 {
			word = chosen[i]
		}
		if flag.Value != nil {
			word = flag.Name + "=" + *flag.Value
		}
		line = append(line, "--"+word)
	}
	ts.Logf("following with %s", strconv.Quote(strings.Join(line, " ")))
	exits(ts, append([]string{exit}, line...))
}

func hold(ts *testscript.TestScript, args []string) {
	duration, err := time.ParseDuration(args[1])
	ts.Check(err)
	db, err := bolt.Open(ts.MkAbs(args[0]), 0o600, nil)
	ts.Check(err)
	release := time.AfterFunc(duration, func() { _ = db.Close() })
	ts.Defer(func() {
		release.Stop()
		_ = db.Close() // nothing was written
	})
}

func truncate(ts *testscript.TestScript, args []string) {
	size, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), size))
}

func replace(ts *testscript.TestScript, args []string) {
	text := regexp.MustCompile(args[1]).ReplaceAllString(ts.ReadFile(args[0]), args[2])
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
