package job

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

// readRules reads a mapping of rules and of other fields.
func readRules(r *history.Rules, others fields, n *yaml.Node) error {
	if err := ruleFields(r).and(others).read(n); err != nil {
		return err
	}
	return checkResolution(*r)
}

func checkResolution(r history.Rules) error {
	if r.KeepValues && r.Resolution != 0 && r.Resolution != compare.Value {
		return fmt.Errorf("keep_values needs the resolution value, not %s", r.Resolution)
	}
	return nil
}

func isZero(r history.Rules) bool { return reflect.ValueOf(r).IsZero() }

func ruleFields(r *history.Rules) fields {
	// byColumn reads a mapping from columns to one part of their rules.
	byColumn := func(part func(*record.Rule) reader) reader {
		return each(func(column string, n *yaml.Node) error {
			rule := r.Column[column]
			if err := part(&rule)(n); err != nil {
				return err
			}
			put(&r.Column, column, rule)
			return record.Rules{Column: map[string]record.Rule{column: {Round: rule.Round, Precision: rule.Precision}}}.Validate()
		})
	}
	// forColumns reads a list of the columns for which a part is switched on.
	forColumns := func(set func(*record.Rule)) reader {
		return func(n *yaml.Node) error {
			var columns []string
			err := list(&columns, false)(n)
			for _, column := range columns {
				rule := r.Column[column]
				set(&rule)
				put(&r.Column, column, rule)
			}
			return err
		}
	}
	return fields{
		"key":             list(&r.Key, false),
		"resolution":      choice("resolution", &r.Resolution, "dataset", "record", "value"),
		"keep_values":     boolean(&r.KeepValues),
		"columns":         list(&r.Columns, false),
		"exclude_columns": list(&r.Exclude, false),
		"rename": each(func(name string, n *yaml.Node) error {
			return scalar(func(old string) error { put(&r.Rename, name, old); return nil })(n)
		}),
		"types":           byColumn(func(rule *record.Rule) reader { return columnType(&rule.Type) }),
		"round":           byColumn(func(rule *record.Rule) reader { return integer(&rule.Round) }),
		"precision":       byColumn(func(rule *record.Rule) reader { return duration(&rule.Precision) }),
		"as_null":         byColumn(func(rule *record.Rule) reader { return texts(&rule.AsNull) }),
		"missing_as_null": boolean(&r.MissingAsNull),
		"trim":            forColumns(func(rule *record.Rule) { rule.Trim = true }),
		"fold":            forColumns(func(rule *record.Rule) { rule.Fold = true }),
		"mask":            forColumns(func(rule *record.Rule) { rule.Mask = true }),
	}
}

func put[V string | record.Rule](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func columnType(t *record.Type) reader {
	return scalar(func(name string) (err error) {
		*t, err = record.ParseType(name)
		if err == nil {
			return nil
		}
		types := []string{"text", "number", "integer", "bool", "date", "time", "timestamp", "instant", "uuid", "json", "bytes"}
		if nearest(name, types) != "" {
			return unknown("type", name, types)
		}
		return err
	})
}

func texts(set *record.Texts) reader {
	return func(n *yaml.Node) error {
		var all []string
		err := list(&all, true)(n)
		*set = record.NewTexts(all...)
		return err
	}
}

func duration(d *time.Duration) reader {
	return scalar(func(text string) (err error) {
		*d, err = time.ParseDuration(text)
		if err != nil || *d <= 0 {
			return errors.New("expected a duration such as 1us, 10ms, 1s or 24h")
		}
		return nil
	})
}
