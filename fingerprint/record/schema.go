package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// A Schema is a source's columns under some [Rules]. It never changes, and is
// safe for concurrent use. The slices that it returns must not be modified.
type Schema struct {
	profile   Profile
	id, keyID [32]byte
	fields    []Field
	key       []int
	keyOrder  []int
	wholeRow  bool

	excluded, spelling, unmatched []string

	sources []int  // each field's Source, packed for PutWords
	steps   []step // the fields that Normalize has work on
	secret  []byte

	missingAsNull bool
	masks         []mask
	watched       []watched
}

// NewSchema applies rules to a source's columns. Spelling lists the source's
// declared options that decide which value a cell spells, such as "null=NA".
//
// An unknown name in Key or Columns is a [*ColumnError]. One set of rules may
// serve many datasets, so other unknown names are not: see [Schema.Unmatched].
// A column that nearly has the name of a masked one is a [*MaskError].
func NewSchema(columns []Column, spelling []string, rules Rules) (*Schema, error) {
	if err := rules.Validate(); err != nil {
		return nil, err
	}
	h, err := newHeader(columns, rules.Rename)
	if err != nil {
		return nil, err
	}
	s := &Schema{
		profile: cmp.Or(rules.Profile, Strict), secret: bytes.Clone(rules.MaskSecret),
		missingAsNull: rules.MissingAsNull, masks: findMasks(h, rules.Column),
	}
	err = s.build(h, columns, rules)
	if unknown, ok := errors.AsType[*ColumnError](err); ok && !unknown.Ambiguous && s.withholds() {
		return nil, &ColumnError{Name: unknown.Name, withheld: true}
	} else if err != nil {
		return nil, err
	}
	if s.missingAsNull {
		spelling = append(slices.Clip(spelling), missingAsNullSpelling)
	}
	if s.profile == Strict {
		s.spelling = sortedSet(spelling)
	}
	s.excluded, s.unmatched = sortedSet(s.excluded), sortedSet(s.unmatched)
	s.id = SchemaID(s.profile, s.fields, s.excluded, s.spelling)
	return s, nil
}

// build makes the fields and the key.
func (s *Schema) build(h *header, columns []Column, rules Rules) error {
	if len(columns) > MaxColumns {
		return fmt.Errorf("there are %d columns, and the limit is %d: column %s is the first too many",
			len(columns), MaxColumns, s.quote(columns[MaxColumns].Name))
	}
	selected, err := s.selectColumns(h, rules)
	if err != nil {
		return err
	}
	byColumn, err := s.matchRules(h, rules.Column)
	if err != nil {
		return err
	}
	for i, c := range columns {
		if !selected[i] {
			continue
		}
		if err := s.addField(i, c, h.renamed[i], byColumn[i]); err != nil {
			return err
		}
	}
	if err := s.rankFields(len(columns)); err != nil {
		return err
	}
	return s.setKey(h, rules.Key)
}

func (s *Schema) selectColumns(h *header, rules Rules) ([]bool, error) {
	selected := slices.Repeat([]bool{len(rules.Columns) == 0}, len(h.labels))
	for _, name := range rules.Columns {
		found, err := h.require(name)
		if err != nil {
			return nil, err
		}
		for _, i := range found {
			selected[i] = true
		}
	}
	for _, name := range rules.Exclude {
		found, err := s.match(h, name)
		if err != nil {
			return nil, err
		}
		for _, i := range found {
			selected[i] = false
		}
		s.excluded = append(s.excluded, identityName(s.profile, h.declared(name, found)))
	}
	return selected, nil
}

// match finds the columns of a name that need not match any.
func (s *Schema) match(h *header, name string) ([]int, error) {
	found, err := h.find(name)
	if len(found) == 0 {
		s.unmatched = append(s.unmatched, name)
	}
	return found, err
}

func (s *Schema) matchRules(h *header, byName map[string]Rule) ([]Rule, error) {
	byColumn := make([]Rule, len(h.labels))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		found, err := s.match(h, name)
		if err != nil {
			return nil, err
		}
		for _, i := range found {
			if byColumn[i], err = byColumn[i].merge(byName[name]); err != nil {
				return nil, fmt.Errorf("column %q is given %w", h.labels[i], err)
			}
		}
	}
	return byColumn, nil
}

func (s *Schema) addField(source int, c Column, name string, rule Rule) error {
	if !utf8.ValidString(name) {
		return fmt.Errorf("the name of column %s is not UTF-8", s.quote(name))
	}
	if err := s.guard(source, c, name, rule); err != nil {
		return err
	}
	f, rule, err := newField(s.profile, c, rule, s.secret)
	if err != nil {
		return err
	}
	f.Name, f.Source = identityName(s.profile, name), source
	s.fields = append(s.fields, f)
	if st, needed := s.newStep(source, c, rule); needed {
		s.steps = append(s.steps, st)
	}
	return nil
}

// rankFields puts the fields in the order of their IDs.
func (s *Schema) rankFields(columns int) error {
	switch {
	case columns == 0:
		return errors.New("there are no columns")
	case len(s.fields) == 0:
		return fmt.Errorf("no column is left to read once %q are excluded", sortedSet(s.excluded))
	}
	slices.SortStableFunc(s.fields, compareFields)
	for id, f := range s.fields {
		if id > 0 && f.Name == s.fields[id-1].Name {
			return s.duplicate(s.fields[id-1], f)
		}
		s.sources = append(s.sources, f.Source)
	}
	return nil
}

func (s *Schema) duplicate(a, b Field) error {
	if a.Label == b.Label {
		return fmt.Errorf("columns %d and %d are both named %s: change one in the source, or leave both out with --exclude-columns",
			a.Source+1, b.Source+1, s.quote(a.Label))
	}
	return fmt.Errorf("columns %s and %s both have the name %s under the %v profile: settle it with --rename or --exclude-columns",
		s.quote(a.Label), s.quote(b.Label), s.quote(a.Name), s.profile)
}

func (s *Schema) setKey(h *header, key []string) error {
	if len(key) == 0 {
		return nil
	}
	if len(key) == 1 && key[0] == "*" {
		s.wholeRow, s.keyID = true, keyID(nil)
		return nil
	}
	var names []string
	for _, name := range key {
		found, err := h.require(name)
		if err != nil {
			return err
		}
		id := slices.IndexFunc(s.sources, func(source int) bool { return slices.Contains(found, source) })
		if id < 0 {
			return fmt.Errorf("the key column %q is left out by --columns or --exclude-columns", h.labels[found[0]])
		}
		s.key, names = append(s.key, id), append(names, s.fields[id].Name)
	}
	for _, id := range s.key {
		if !slices.Contains(s.keyOrder, id) {
			s.keyOrder = append(s.keyOrder, id)
		}
	}
	slices.Sort(s.key)
	s.key, s.keyID = slices.Compact(s.key), keyID(names)
	return nil
}

// ID returns the schema's identity: see [SchemaID].
func (s *Schema) ID() [32]byte { return s.id }

// Profile returns Strict or Logical.
func (s *Schema) Profile() Profile { return s.profile }

// Fields returns the selected fields. A field's ID is its index.
func (s *Schema) Fields() []Field { return s.fields }

// Key returns the IDs of the key's fields in ascending order. It is nil if there
// is no key, or if the key is the whole row.
func (s *Schema) Key() []int { return s.key }

// KeyOrder is Key in the order in which the rules name the columns.
func (s *Schema) KeyOrder() []int { return s.keyOrder }

// WholeRowKey reports whether the key is "*".
func (s *Schema) WholeRowKey() bool { return s.wholeRow }

// KeyID returns the key's identity, or zero if there is no key.
func (s *Schema) KeyID() [32]byte { return s.keyID }

// Excluded returns the identity names of the declared exclusions, sorted,
// whether or not the source has them.
func (s *Schema) Excluded() []string { return s.excluded }

// Spelling returns the spellings that are part of the identity, sorted.
func (s *Schema) Spelling() []string { return s.spelling }

// Unmatched returns the names in [Rules.Exclude] and [Rules.Column] that match
// no column, sorted. A name that no dataset matches is probably a mistake.
func (s *Schema) Unmatched() []string { return s.unmatched }
