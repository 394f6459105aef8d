package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

func vectors[T any](t *testing.T, name string) (all []T) {
	t.Helper()
	text, err := os.ReadFile(repository + "/tests/fixtures/vectors/" + name)
	expect.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		all = append(all, decode[T](t, line))
	}
	if len(all) == 0 {
		t.Fatal(name, "is empty")
	}
	return all
}

// covers reports whether got has all that want has. Lists must have one length.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, value := range want {
			member, found := object[name]
			ok = ok && found && covers(member, value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, covers)
	}
	return got == want
}

func exitFor(status any) int {
	switch status {
	case "SAME":
		return 0
	case "CHANGED":
		return 1
	}
	return 3
}

func (f *folder) importDocument(exit int, document []byte, flags string) result {
	f.t.Helper()
	p := f.command("import - " + flags)
	p.Stdin = bytes.NewReader(document)
	return p.start().wait(exit)
}

func TestComparisonVectors(t *testing.T) {
	t.Parallel()
	type question struct {
		Artifact   string `json:"artifact_id"`
		Resolution string
		Want       map[string]any
	}
	for i, c := range vectors[struct {
		Name           string
		Before, After  json.RawMessage
		Compare, Drill question
	}](t, "c6.jsonl") {
		if i%7 >= expect.Cases(1, 7) { // package compare is held to every one
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			var ids []string
			for _, document := range [][]byte{c.Before, c.After} {
				expect.NoError(t, validate("export", decode[any](t, string(document))))
				ids = append(ids, decode[snapshot](t, f.importDocument(0, document, "--format json").stdout).Context.ID)
			}
			// Besides JSON, each case takes a turn at another format, which must give the same exit code.
			ask := func(exit int, command string, q question) {
				command += " --all --resolution " + q.Resolution + " --format "
				f.run(exit, command+[]string{"text", "jsonl", "text", "csv", "markdown"}[i%5], ids...)
				if r := f.run(exit, command+"json", ids...); exit != 2 && !covers(decode[any](t, r.stdout), q.Want) {
					t.Errorf("%s gives %s\nwant %v", command, r.stdout, q.Want)
				}
			}
			ask(exitFor(c.Compare.Want["status"]), "diff", c.Compare)
			inner, _ := c.Drill.Want["comparison"].(map[string]any)
			exit := exitFor(inner["status"])
			if c.Drill.Want["error"] == true {
				exit = 2
			}
			ask(exit, "drill id:"+c.Drill.Artifact, c.Drill)
			if i%5 == 0 && !reflect.DeepEqual(decode[any](t, f.run(0, "export", ids[1]).stdout), decode[any](t, string(c.After))) {
				t.Error("export does not give back what was imported")
			}
		})
	}
}

func TestInputVectors(t *testing.T) {
	t.Parallel()
	for _, c := range vectors[struct {
		Name     string
		Valid    bool
		Snapshot json.RawMessage
	}](t, "c6-inputs.jsonl") {
		t.Run(c.Name, func(t *testing.T) {
			f := newFolder(t)
			if c.Valid {
				f.importDocument(0, c.Snapshot, "")
				f.run(0, "diff latest latest --all --format json")
				return
			}
			f.importDocument(2, c.Snapshot, "")
			if left, _ := os.ReadDir(f.dir); len(left) > 0 {
				t.Errorf("a refused document left %v", left)
			}
		})
	}
}

// The vectors' schema identity is opaque, so no capture gives their sums. What a
// capture must share with them is the first four words; and import keeps all eight.
func TestFingerprintVectors(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for i, c := range vectors[struct {
		Name, Profile, Mode string
		AlgorithmID         string `json:"algorithm_id"`
		ProfileID           string `json:"profile_id"`
		SchemaID            string `json:"schema_id"`
		Rows                [][]*string
		State               []string
	}](t, "c3.jsonl") {
		var rows strings.Builder
		for _, cells := range c.Rows {
			object := map[string]*string{}
			for column, cell := range cells {
				object[fmt.Sprint("c", column)] = cell
			}
			expect.NoError(t, json.NewEncoder(&rows).Encode(object))
		}
		f.write("rows.jsonl", rows.String())
		want, line := slices.Clone(c.State[:4]), "capture rows.jsonl --format json --profile "+c.Profile
		if c.Mode == "ordered" {
			want[2], line = "0", line+" --ordered" // a file starts at its first row
		}
		if len(c.Rows) == 0 {
			f.write("rows.jsonl", "[]")
			want, line = append(want, c.State[4:]...), line+" --input-format json"
		}
		output := f.run(0, line).stdout
		contains(t, output, `"algorithm_id": "`+c.AlgorithmID)
		contains(t, output, `"profile_id": "`+c.ProfileID)
		if got := decode[snapshot](t, output).Datasets[0].State; !slices.Equal(got[:len(want)], want) {
			t.Errorf("%s, %s: the state is %v, want it to start %v", c.Name, c.Mode, got, want)
		}

		words, err := json.Marshal(c.State)
		expect.NoError(t, err)
		f.importDocument(0, fmt.Appendf(nil, `{"schema_version":"1.0","context":{"snapshot_id":"v%d","namespace":"vectors",
			"source_version":"","scope":"s","algorithm_id":%q,"profile_id":%q,"schema_id":%q,"mode":%q,
			"retained_resolution":"dataset","discovery_complete":true,"failures":[]},
			"columns":{"artifact_id":["1"],"parent_id":["18446744073709551615"],"level":[1],"observation_id":["1"],"observed_at_ns":["1"],
			"observation_status":[1],"read_complete":[1],"fingerprint_offset":["0"],"fingerprint_length":["8"],"fingerprint_words":%s}}`,
			i, c.AlgorithmID, c.ProfileID, c.SchemaID, c.Mode, words), "")
		if got := decode[snapshot](t, f.run(0, fmt.Sprint("show --format json v", i)).stdout).Datasets[0].State; !slices.Equal(got, c.State) {
			t.Errorf("%s, %s: the imported state is %v, want %v", c.Name, c.Mode, got, c.State)
		}
	}
}

func TestExportAndImportChangeNoAnswer(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	f.write("broken.csv", "id,v\n1,a\n2\n")
	f.write("whole.csv", "id,v\n1,a\n2,b\n2,c\n")
	f.write("wider.csv", "id,v,w\n1,a,b\n")
	f.run(0, "capture orders=mon.csv b=whole.csv c=whole.csv --key id --keep-values --id old")
	f.run(3, "capture orders=tue.csv b=broken.csv c=wider.csv --key id --keep-values --id new")
	for _, id := range []string{"old", "new"} {
		exported := f.run(0, "export "+id).stdout
		f.importDocument(0, []byte(exported), "--store copy.db")
		if !reflect.DeepEqual(decode[any](t, f.run(0, "export --store copy.db "+id).stdout), decode[any](t, exported)) {
			t.Errorf("%s is exported differently after an import", id)
		}
	}
	for line, exit := range map[string]int{
		"diff": 1, "diff --resolution record": 1, "diff --resolution value": 1,
		"drill orders": 1, "drill orders --record 1003": 1, "drill b": 3, "drill c": 3,
	} {
		line += " --all --format jsonl"
		if got, want := f.run(exit, line+" --store copy.db").stdout, f.run(exit, line).stdout; got != want || want == "" {
			t.Errorf("%s gives\n%.1500s\nafter an import, and before it\n%.1500s", line, got, want)
		}
	}
}
