package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pipewhy/pwhist/tests/expect"
)

var (
	compiling sync.Mutex
	compiler  = jsonschema.NewCompiler()
)

// validate holds a document to one definition of the published schema, or with no
// name to the whole.
func validate(name string, document any) error {
	location := repository + "/docs/schema/pwhist.schema.json"
	if name != "" {
		location += "#/$defs/" + name
	}
	compiling.Lock()
	compiler.AssertFormat()
	schema, err := compiler.Compile(location)
	compiling.Unlock()
	if err != nil {
		return err
	}
	return schema.Validate(document)
}

// shapeOf names the definition that a command's output has, if it is JSON.
func shapeOf(args []string) string {
	line := strings.Join(args, " ")
	has := func(words string) bool { return strings.Contains(line+" ", " "+words+" ") }
	switch {
	case len(args) == 0 || has("--help"):
		return ""
	case args[0] == "export" && !has("--output"):
		return "export"
	case has("--format jsonl"):
		return "row"
	case !has("--format json"):
		return ""
	case has("--all-versions"):
		return "all_versions"
	case has("--part"):
		return "part"
	case has("--diff"):
		return "diff"
	}
	shared := map[string]string{
		"compare": "diff", "commit": "capture", "import": "capture", "unpin": "pin", "backup": "file", "init": "file", "report": "file",
	}
	return cmp.Or(shared[args[0]], args[0])
}

// conforms checks a command's output. Every test's JSON passes through it.
func conforms(args []string, output string) error {
	shape := shapeOf(args)
	if shape == "" {
		return nil
	}
	d := json.NewDecoder(strings.NewReader(output))
	for n := 0; ; n++ {
		var document any
		err := d.Decode(&document)
		if errors.Is(err, io.EOF) && (shape == "row" && n == strings.Count(output, "\n") || shape != "row" && n > 0) {
			return nil
		}
		// A job's gate makes a plain capture a comparison.
		if object, _ := document.(map[string]any); shape == "capture" && object["status"] != nil {
			shape = "diff"
		}
		if err == nil {
			err = validate(shape, document)
		}
		if err != nil {
			return fmt.Errorf("the output is no valid %s: %w", shape, err)
		}
	}
}

// objects calls visit for each object in a document whose members the schema fixes.
func objects(v any, visit func(map[string]any)) {
	switch v := v.(type) {
	case []any:
		if len(v) > 0 {
			objects(v[len(v)-1], visit)
		}
	case map[string]any:
		visit(v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if name != "labels" && name != "values" {
				objects(v[name], visit)
			}
		}
	}
}

// everyCommand is a run of each command that can print JSON, in an order that works.
var everyCommand = []string{
	"capture orders=mon.csv --key id --keep-values", "capture orders=tue.csv --key id --keep-values --diff",
	"diff --common-columns", "drill orders --record 1003", "drill nothing", "timeline orders --record 1003",
	"compare mon.csv tue.csv", "explain orders", "why orders", "report --output report.html",
	"restore orders --output restored.csv", "patch orders latest latest~1 --sql sqlite --output undo.sql", "accept latest",
	"log", "show", "export", "import other.json --store other.db",
	"verify", "pin latest", "unpin latest", "forget --keep-last 1", "compact", "backup copy.db", "migrate",
	"version", "accel", "init mon.csv", "capture mon.csv --id p --part 1/2 --output 1.part", "commit 1.part",
}

func TestSchemaIsTriedOnEveryCommand(t *testing.T) {
	t.Parallel()
	tried := []string{"help", "completion"} // these print no JSON
	for _, line := range everyCommand {
		tried = append(tried, strings.Fields(line)[0])
	}
	for _, command := range newFolder(t).commands() {
		if !slices.Contains(tried, command) {
			t.Errorf("%s is not in everyCommand, so its JSON is not held to the schema", command)
		}
	}
}

// A member that is seldom written may be in no test's output.
func TestSchemaNamesEveryMemberThatCanBeWritten(t *testing.T) {
	t.Parallel()
	schema := string(expect.Must(os.ReadFile(repository + "/docs/schema/pwhist.schema.json")))
	sources := expect.Must(filepath.Glob(repository + "/cmd/pwhist/internal/render/*.go"))
	sources = append(sources, repository+"/history/temporal/verdict.go")
	tag := regexp.MustCompile(`json:"(\w+)`)
	members := 0
	for _, path := range sources {
		for _, found := range tag.FindAllSubmatch(expect.Must(os.ReadFile(path)), -1) {
			members++
			if !strings.Contains(schema, fmt.Sprintf("%q:", found[1])) {
				t.Errorf("%s writes %s, which the schema lacks", path, found[1])
			}
		}
	}
	if members < 100 {
		t.Errorf("only %d members were found, so the JSON is written somewhere else", members)
	}
}

func TestSchemaRefusesWrongMissingAndUnknownFields(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	optional := strings.Fields("snapshot labels values inventory key_id generation advice causes gate explanations acceptances")
	optionalIn := map[string][]string{"explain": {"before_value", "after_value"}}
	f.run(0, "capture mon.csv --store first.db")
	f.run(0, "export --store first.db --output other.json")
	for _, line := range everyCommand {
		p := f.command(line + " --format json")
		document, shape := decode[any](t, p.start().wait(0, 1, 3).stdout), shapeOf(p.Args[1:])
		expect.NoError(t, validate("", document))
		refused := func(what string) {
			if validate(shape, document) == nil {
				t.Errorf("%s: the schema allows %s", line, what)
			}
		}
		objects(document, func(object map[string]any) {
			object["surprise"] = true
			refused("an unknown field")
			delete(object, "surprise")
			for name, value := range maps.Clone(object) {
				object[name] = -1.0
				refused("-1 for " + name)
				delete(object, name)
				if !slices.Contains(optional, name) && !slices.Contains(optionalIn[shape], name) {
					refused("no " + name)
				}
				object[name] = value
			}
		})
	}
}
