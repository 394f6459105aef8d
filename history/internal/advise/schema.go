package advise

import (
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/schema"
)

func schemaChange(d *listing.Dataset) *schema.Change {
	return schema.Compare(d.BeforeSchema, d.AfterSchema)
}

func (c *Comparison) adviseSchema(a Adviser, d *listing.Dataset) {
	change := schemaChange(d)
	if change == nil {
		return
	}
	if d.Status != compare.Incomparable {
		a.CauseWith(advice.CauseSchema, "Its schema changed:", change.Lines())
		return
	}
	a.CauseWith(advice.CauseSchema, "Its schema changed, so its rows cannot be compared:", change.Lines())
	if lacksHeader(d, change) {
		c.adviseNoHeader(a, d)
		return
	}
	if c.Live {
		adviseLogicalNames(a, change)
	}
	c.adviseBridge(a, d, change)
}

// lacksHeader reports whether what differs as the names of columns may be a first
// row of data. A hint to rename them or leave them out would hide that change.
func lacksHeader(d *listing.Dataset, change *schema.Change) bool {
	if d.Before == nil || d.After == nil {
		return false
	}
	namesDiffer := len(change.Renamed)+len(change.Added)+len(change.Removed) > 0
	return namesDiffer && (d.Before.HeaderLooksLikeData || d.After.HeaderLooksLikeData)
}

func (c *Comparison) adviseNoHeader(a Adviser, d *listing.Dataset) {
	a.Cause(advice.CauseNoHeader, "Its header looks like a row of data.")
	switch before, after := d.Before.HeaderLooksLikeData, d.After.HeaderLooksLikeData; {
	case !c.Live:
		a.Hint(advice.Hint{Kind: advice.HintNoHeader, Text: "if the file has no header, capture with --no-header", Step: advice.CaptureWith, Flags: Flags("no-header")})
	case before && after:
		a.AddFlags(advice.HintNoHeader, "if the files have no header", advice.Flag{Name: "no-header"})
	case before:
		a.Hint(advice.Hint{Kind: advice.HintNoHeader, Text: "if the old file has no header, name its columns with --old-names"})
	default:
		a.Hint(advice.Hint{Kind: advice.HintNoHeader, Text: "if the new file has no header, name its columns with --new-names"})
	}
}

// adviseLogicalNames is for two sources whose columns differ only in the spelling of their names.
func adviseLogicalNames(a Adviser, s *schema.Change) {
	trulyRenamed := slices.ContainsFunc(s.Renamed, func(r schema.Renaming) bool { return !schema.SameName(r.Before, r.After) })
	if len(s.Renamed) > 0 && !trulyRenamed && !differInType(s) {
		a.AddFlags(advice.HintLogicalNames, "to ignore case and surrounding space in the names of columns", logicalFlag)
	}
}

var logicalFlag = advice.Flag{Name: "profile", Value: "logical"}

func proposesLogical(h advice.Hint) bool { return slices.Contains(h.Flags, logicalFlag) }

// adviseBridge proposes the projection that compares across the change.
func (c *Comparison) adviseBridge(a Adviser, d *listing.Dataset, s *schema.Change) {
	var renames []advice.Flag
	for _, r := range s.Renamed {
		renames = append(renames, advice.Flag{Name: "rename", Value: r.After + "=" + r.Before})
	}
	onlyRenamed := len(renames) > 0 && len(s.Added)+len(s.Removed)+len(s.Retyped) == 0
	purpose := "if only the name changed"
	if s.Certain {
		purpose = "to follow the rename"
	}
	kept := c.Live || d.Before.KeptValues && d.After.KeptValues
	respelled := !slices.Equal(d.Before.Spelling, d.After.Spelling)
	switch {
	case respelled && slices.ContainsFunc(a.Hints, proposesLogical): // under which spellings do not count
	case respelled:
		a.Hint(advice.Hint{
			Kind: advice.HintOneSpelling, Step: advice.CaptureAlike, Flags: Flags("null", "ragged"),
			Text: "read both with the same --null and --ragged, or under --profile logical",
		})
	case kept && d.Projected != nil: // whoever asked for a projection knows of --common-columns
	case c.Live && differInType(s) && c.sharesAllColumns(d): // the rules of adviseTypes leave nothing out
	case kept && onlyRenamed:
		a.AddFlags(advice.HintRename, purpose, renames...)
	case kept:
		a.AddFlags(advice.HintCommonColumns, "to compare the columns that they share", append(renames, advice.Flag{Name: "common-columns"})...)
	default:
		if onlyRenamed {
			a.Hint(advice.Hint{Kind: advice.HintRename, Text: purpose + ", capture again with " + spellFlags(renames), Step: advice.CaptureWith, Flags: renames})
		}
		c.adviseKeepingValues(a, d, "capture with --key and --keep-values, and the next change of schema can be bridged with --common-columns")
	}
}
