package job

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A lineError is a mistake at a line of a configuration.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

// at places an error at n, unless it has a place already.
func at(n *yaml.Node, err error) error {
	if _, placed := errors.AsType[*lineError](err); placed || err == nil {
		return err
	}
	return &lineError{n.Line, err}
}

// document returns the root of the one YAML document in data.
func document(data []byte) (*yaml.Node, error) {
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	var root, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
	} else if err != nil {
		return nil, syntaxError(err, data)
	}
	if err := decoder.Decode(&extra); err == nil && !isEmpty(extra.Content[0]) {
		return nil, at(&extra, errors.New("a second document begins: put all jobs in one"))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(err, data)
	}
	return root.Content[0], checkAliases(&root)
}

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	lineBreak     = regexp.MustCompile(`\r\n?|\n`)
)

// syntaxError explains the mistakes that the library's words make obscure.
func syntaxError(err error, data []byte) error {
	lines := lineBreak.Split(strings.TrimPrefix(string(data), "\ufeff"), -1)
	message, line := err.Error(), 1
	if m := libraryPrefix.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		line, _ = strconv.Atoi(m[1])
	}
	// Each has the library's words, the look of the line at fault, and the cause.
	for _, known := range []struct{ words, looks, cause string }{
		{"UTF-|Unicode|control", `\x00|\x{fffd}`, "this is not UTF-8 text: save the file as UTF-8"},
		{"tab|token", `^ *\t\s*[^\s#]`, "the line is indented with a tab, and YAML allows only spaces"},
		{"anchor|alphabetic", `^[^#"']*(^|[\s\[,])\*`, "a * starts an alias in YAML: put text that starts with one in quotes, as in '*'"},
		{"token", "^\\s*```", "this is a Markdown fence, not YAML: remove the line"},
		{"expected|mapping", `^ *\x{a0}|^[^#"']*:\x{a0}`, "the line has a no-break space where YAML needs a plain one"},
		{"escape|hexdecimal", `"[^"]*\\`, "a backslash starts an escape in double quotes: use single quotes"},
		{"expected ','", `[\[{][^"'#]*\$\{`, "within brackets or braces, put text with a variable in quotes"},
	} {
		if i := slices.IndexFunc(lines, regexp.MustCompile(known.looks).MatchString); i >= 0 && regexp.MustCompile(known.words).MatchString(message) {
			return &lineError{i + 1, errors.New(known.cause)}
		}
	}
	return &lineError{max(line, 1), errors.New(message)}
}

// A reader takes the value of a node. It sees no alias.
type reader func(*yaml.Node) error

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's entries, followed by those that it merges with <<.
func pairs(n *yaml.Node, visited map[*yaml.Node]bool) ([]pair, error) {
	if isEmpty(n) || visited[n] {
		return nil, nil
	}
	visited[n] = true
	if n.Kind != yaml.MappingNode {
		return nil, at(n, errors.New(`expected entries of the form "name: value"`))
	}
	var all []pair
	var merged []*yaml.Node
	seen := map[string]int{}
	for entry := range slices.Chunk(n.Content, 2) {
		key, value := follow(entry[0]), follow(entry[1])
		switch first, repeated := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode || key.Value == "":
			return nil, at(key, errors.New("expected a name before the colon"))
		case repeated:
			return nil, at(key, fmt.Errorf("%q is given twice: first on line %d", redact(key.Value), first))
		case key.Tag != "!!merge":
			all = append(all, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
		seen[key.Value] = key.Line
	}
	for _, m := range merged {
		more, err := pairs(follow(m), visited)
		if err != nil {
			return nil, err
		}
		for _, p := range more {
			if _, overridden := seen[p.key.Value]; !overridden {
				all, seen[p.key.Value] = append(all, p), p.key.Line
			}
		}
	}
	return all, nil
}

// each reads a mapping whose names are the user's.
func each(read func(name string, value *yaml.Node) error) reader {
	return func(n *yaml.Node) error {
		entries, err := pairs(n, map[*yaml.Node]bool{})
		for _, p := range entries {
			if err := read(p.key.Value, p.value); err != nil {
				return at(p.key, err)
			}
		}
		return err
	}
}

// fields reads a mapping whose names are fixed.
type fields map[string]reader

func (f fields) and(more fields) fields {
	maps.Copy(f, more)
	return f
}

func (f fields) read(n *yaml.Node) error {
	return each(func(name string, value *yaml.Node) error {
		read, ok := f[name]
		if !ok {
			return unknown("field", name, slices.Sorted(maps.Keys(f)))
		}
		err := read(value)
		if _, placed := errors.AsType[*lineError](err); err != nil && !placed {
			return fmt.Errorf("%s: %w", name, err)
		}
		return err
	})(n)
}

// spelling returns a scalar as it is written, so that no, 1.0 and NULL stay text.
func spelling(n *yaml.Node) (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", errors.New("expected one value; put it in quotes if it starts with [ or {")
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str":
		return "", errors.New("YAML tags are not supported; put text that starts with ! in quotes")
	}
	return n.Value, nil
}

var errNoValue = errors.New("the value is missing; put it in quotes if it starts with #, | or >")

func scalar(set func(string) error) reader {
	return func(n *yaml.Node) error {
		value, err := spelling(n)
		switch {
		case err != nil:
			return err
		case value == "":
			return errNoValue
		}
		return set(value)
	}
}

func text(field *string) reader {
	return scalar(func(value string) error { *field = value; return nil })
}

// plainText is text for a value that is shown and stored, and so has no variables.
func plainText(field *string) reader {
	return scalar(func(value string) error {
		*field = value
		if strings.Contains(value, "${") {
			return errors.New("variables are expanded only in sources; give this on the command line instead")
		}
		return nil
	})
}

// list reads one value or a list of them.
func list(field *[]string, allowEmpty bool) reader {
	return func(n *yaml.Node) error {
		items := []*yaml.Node{n}
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		for _, item := range items {
			value, err := spelling(follow(item))
			if err != nil {
				return err
			}
			if value == "" && (!allowEmpty || isEmpty(follow(item))) {
				return errNoValue
			}
			*field = append(*field, value)
		}
		return nil
	}
}

func boolean(field *bool) reader {
	return scalar(func(value string) error {
		i := slices.Index([]string{"true", "yes", "on", "false", "no", "off"}, strings.ToLower(value))
		*field = i >= 0 && i < 3
		if i < 0 {
			return errors.New("expected true or false")
		}
		return nil
	})
}

func integer(field **int) reader {
	return scalar(func(value string) error {
		n, err := strconv.Atoi(value)
		*field = &n
		if err != nil {
			return errors.New("expected a whole number")
		}
		return nil
	})
}

func choice(what string, field encoding.TextUnmarshaler, names ...string) reader {
	return scalar(func(value string) error {
		value = strings.ToLower(value)
		if !slices.Contains(names, value) {
			return unknown(what, value, names)
		}
		return field.UnmarshalText([]byte(value))
	})
}
