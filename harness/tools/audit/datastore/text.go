package datastore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"cloud.google.com/go/datastore"

	"idlab/harness/idspace"
	"idlab/harness/units"
)

// DefaultNamespace is the display name of the unnamed namespace.
const DefaultNamespace = "(default)"

// maxListedLines limits a list in text output. The JSON output has the rest.
const maxListedLines = 20

// FormatNamespace returns a namespace as --namespace accepts it.
func FormatNamespace(namespace string) string { return cmp.Or(namespace, DefaultNamespace) }

// FormatKey returns a key's path, as in List:7/Item:"milk".
func FormatKey(key *datastore.Key) string {
	element := formatKind(key.Kind) + ":" + strconv.FormatInt(key.ID, 10)
	if key.Name != "" {
		element = formatKind(key.Kind) + ":" + strconv.Quote(key.Name)
	}
	if key.Parent == nil {
		return element
	}
	return FormatKey(key.Parent) + "/" + element
}

var plainKindPattern = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// formatKind quotes a kind that contains a path separator or a control character.
func formatKind(kind string) string {
	if plainKindPattern.MatchString(kind) {
		return kind
	}
	return strconv.Quote(kind)
}

func (r *Report) String() string {
	var headline string
	switch {
	case r.Verdict == VerdictCollision:
		headline = "At risk: " + r.DescribeCollisions() + "\n" +
			"A new entity can be refused, or can overwrite an old one. Run `idlab reserve` with the same flags."
	case r.hasKind(isAhead):
		headline = "Cannot tell: the new IDs were free, but " + r.DescribeIDsAhead() + "\n" +
			"A migration leaves that, and so can production, which hands out counters in blocks.\n" +
			"Run `idlab reserve` with the same flags: it does no harm in either case."
	case r.DescribeHiddenCounter() != "":
		headline = "Cannot tell: the new IDs were free, but " + r.DescribeHiddenCounter()
	case r.Total.Entities == 0:
		headline = "Cannot tell: no entity was found. Check the names that you gave."
	case r.Verdict == VerdictUnknown:
		headline = "Cannot tell: no risk was found in " + r.DescribeScope() + ", but not everything was seen."
	case r.AllocatedCount == 0:
		headline = "No risk found in " + r.DescribeScope() + ": no stored ID is one that the allocator will reach."
	default:
		headline = "No risk found in " + r.DescribeScope() + ": new IDs were free, and no stored ID lies ahead of the allocator."
	}
	return headline + "\n" + r.FormatDetails()
}

// DescribeCollisions returns a clause about the allocated IDs that are stored.
func (r *Report) DescribeCollisions() string {
	collisionCount := 0
	for _, kind := range r.Kinds {
		collisionCount += len(kind.CollidingKeys)
	}
	firstKind := r.Kinds[slices.IndexFunc(r.Kinds, hasCollision)]
	return fmt.Sprintf("stored entities already have %s of the %s that the allocator just gave, such as %s in namespace %s.",
		units.FormatCount(collisionCount), units.FormatQuantity(r.AllocatedCount, "ID"), firstKind.CollidingKeys[0], firstKind.Namespace)
}

// DescribeIDsAhead returns a clause about stored IDs ahead of the allocator, or "" if there are none.
func (r *Report) DescribeIDsAhead() string {
	i := slices.IndexFunc(r.Kinds, isAhead)
	if i < 0 {
		return ""
	}
	kind := r.Kinds[i]
	return fmt.Sprintf("stored IDs lie ahead of the allocator. It is at counter %s, and %s in namespace %s reaches %s.",
		units.FormatCount(kind.AllocatorCounter), formatKind(kind.Kind), kind.Namespace, units.FormatCount(kind.CounterAhead))
}

// DescribeHiddenCounter returns a clause about a counter that the check could not read, or "" if there is none.
func (r *Report) DescribeHiddenCounter() string {
	switch {
	case r.HasHiddenCounter:
		return "Put may take scattered IDs from a counter that only a write would show.\n" +
			"The Datastore emulator does that, and it ignores reservations."
	case r.HasHiddenLegacyCounter:
		return "legacy IDs are stored, and they have a counter of their own that this API does not show.\n" +
			"They matter only if an application gets legacy IDs: by the legacy policy, or from App Engine's AllocateIDs."
	}
	return ""
}

// DescribeScope names the scanned namespaces and kinds.
func (r *Report) DescribeScope() string {
	if r.IsWholeDatabase {
		return "the whole database"
	}
	scope := formatNames("namespace", r.Namespaces)
	if r.OnlyKinds != nil {
		scope = formatNames("kind", r.OnlyKinds) + " of " + scope
	}
	return scope
}

func formatNames(noun string, names []string) string {
	switch {
	case len(names) == 1:
		return noun + " " + names[0]
	case len(names) == 0 || len(names) > maxListedLines:
		return units.FormatQuantity(len(names), noun)
	}
	return noun + "s " + units.FormatList(names)
}

// FormatDetails returns the text after the headline: the counts, the skipped keys, and what was not scanned.
func (r *Report) FormatDetails() string {
	var text strings.Builder
	if len(r.Kinds) > 0 {
		text.WriteString("\n" + r.formatTable())
	}
	if r.SkippedKeyCount > 0 {
		text.WriteString("\n" + r.formatSkippedKeys())
	}
	fmt.Fprintf(&text, "\nRead %s in %s.\n", units.FormatQuantity(r.Total.Entities, "key"), r.DescribeScope())
	if r.NamespaceListError != "" {
		fmt.Fprintf(&text, "Other namespaces were not scanned, as idlab could not %s\n", r.NamespaceListError)
		text.WriteString("Name them all with --namespace, as in --namespace '(default),other'.\n")
	}
	if r.NotFound != nil {
		fmt.Fprintf(&text, "There is no entity in %s. Letter case counts.\n", units.FormatList(r.NotFound))
	}
	if r.AllocatedCount > 0 {
		fmt.Fprintf(&text, "Asking the allocator used up %s. ", units.FormatQuantity(r.AllocatedCount, "ID"))
	}
	text.WriteString("No entity was written.\n")
	return text.String()
}

// formatTable lists the kinds at risk first, and ends with the total.
func (r *Report) formatTable() string {
	kinds := slices.Clone(r.Kinds)
	slices.SortStableFunc(kinds, func(a, b *Kind) int {
		return cmp.Or(cmp.Compare(len(b.CollidingKeys), len(a.CollidingKeys)), cmp.Compare(b.CounterAhead, a.CounterAhead))
	})
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	writeRow := func(namespace string, c Counts, state, kind string) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", namespace, units.FormatCount(c.Scattered), units.FormatCount(c.Legacy),
			units.FormatCount(c.Named), units.FormatCount(c.ManuallyAssigned), state, kind)
	}
	// The kind is the last column, so that wide characters cannot break the alignment.
	fmt.Fprintln(table, "NAMESPACE\tSCATTERED\tLEGACY\tNAMED\tHAND-PICKED\tNEW IDS\tKIND")
	for _, kind := range kinds[:min(len(kinds), maxListedLines)] {
		writeRow(kind.Namespace, kind.Counts, kind.describeState(), formatKind(kind.Kind))
	}
	if len(kinds) > maxListedLines {
		writeRow("all", r.Total, "", fmt.Sprintf("%s, which --json lists", units.FormatQuantity(len(kinds), "kind")))
	} else if len(kinds) > 1 {
		writeRow("all", r.Total, "", units.FormatQuantity(len(kinds), "kind"))
	}
	_ = table.Flush() // a strings.Builder never fails
	return text.String()
}

func (k *Kind) describeState() string {
	switch {
	case hasCollision(k):
		return "taken"
	case isAhead(k):
		return "free so far"
	case k.AllocatorCounter > 0:
		return "free"
	}
	return "not asked"
}

var skipReasonFormats = map[idspace.Origin]string{
	idspace.OriginNeverAllocated: "the allocator never gives %d",
	idspace.OriginHighCounter:    "%d has a counter above 2^45, and reserving it could use the allocator up",
}

func (r *Report) formatSkippedKeys() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Hand-picked IDs are left out of reserving and checking. They are in %s:\n",
		units.FormatQuantity(r.SkippedKeyCount, "key"))
	for _, key := range r.SkippedKeys[:min(len(r.SkippedKeys), maxListedLines)] {
		fmt.Fprintf(&text, "  %s %s: %s\n", key.Namespace, key.Key, fmt.Sprintf(skipReasonFormats[key.Reason], key.ID))
	}
	if r.SkippedKeyCount > maxListedLines {
		fmt.Fprintf(&text, "  and %s more; --json lists up to %s\n", units.FormatCount(r.SkippedKeyCount-maxListedLines), units.FormatCount(maxListedSkippedKeys))
	}
	return text.String()
}
