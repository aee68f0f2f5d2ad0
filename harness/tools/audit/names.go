package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// nameMatch lists the keys that a column may refer to, based only on names.
type nameMatch struct {
	// keys are ordered by likelihood.
	keys []*Column
	// isExplicit is true for a name such as user_id, which needs no other evidence. A name such as user is not.
	isExplicit bool
	// isUnambiguous is true if no other table fits the name as well as that of keys[0].
	isUnambiguous bool
	// isParent is true for "parent" or "post_parent" in a table of posts, which is evidence even without an index.
	isParent bool
}

// indexedName is a lower-case name without separators, within one schema.
type indexedName struct {
	schema SchemaRef
	text   string
}

// namedTable is a table in nameIndex.
type namedTable struct {
	*Table
	// key is nil if the table has no counter.
	key   *Column
	words []string
	// prefixLength is the number of words before the indexed name: 1 for "user" in auth_user. It is noPrefix if the
	// table is indexed by its key's name only.
	prefixLength int
}

const noPrefix = -1

// nameIndex finds tables by the names that references use for them.
type nameIndex struct {
	keysByTable map[TableRef]*Column
	// bySuffix has each table under every suffix of its name, byKeyName under its key's name, and bySortedWords
	// under the singular words of its name in alphabetical order.
	bySuffix, byKeyName, bySortedWords map[indexedName][]namedTable
}

func newNameIndex(tables []*Table, keys []Column) nameIndex {
	index := nameIndex{
		map[TableRef]*Column{}, map[indexedName][]namedTable{}, map[indexedName][]namedTable{}, map[indexedName][]namedTable{},
	}
	for _, key := range slices.Backward(keys) { // a table's first key takes precedence
		if key.Info.MaxValue != 0 {
			index.keysByTable[key.TableRef] = &key
		}
	}
	for _, t := range tables {
		key, words := index.keysByTable[t.TableRef], splitWords(t.Table)
		// Without a counter or a single-column primary key, it is a join table or a log, which nothing refers to.
		if key == nil && t.PrimaryKeyColumnCount != 1 {
			continue
		}
		addTable := func(tablesByName map[indexedName][]namedTable, text string, prefixLength int) {
			name := indexedName{t.SchemaRef, text}
			tablesByName[name] = append(tablesByName[name], namedTable{t, key, words, prefixLength})
		}
		for start := range words {
			addTable(index.bySuffix, strings.Join(words[start:], ""), start)
		}
		if len(words) > 1 {
			addTable(index.bySortedWords, joinSortedWords(words), 0)
		}
		if key != nil && !strings.EqualFold(key.Column, "id") {
			addTable(index.byKeyName, strings.Join(splitWords(key.Column), ""), noPrefix)
		}
	}
	for _, tablesByName := range []map[indexedName][]namedTable{index.bySuffix, index.byKeyName} {
		for name, tables := range tablesByName {
			slices.SortStableFunc(tables, func(a, b namedTable) int {
				return cmp.Or(cmp.Compare(a.prefixLength, b.prefixLength), cmp.Compare(a.getKeyNextID(), b.getKeyNextID()))
			})
			tablesByName[name] = tables[:min(len(tables), maxTablesPerName)]
		}
	}
	return index
}

// maxTablesPerName keeps matching linear in a schema with one set of tables for each tenant, such as wp_2_posts.
const maxTablesPerName = 12

func (t namedTable) getKeyNextID() uint64 {
	if t.key == nil {
		return 0
	}
	return t.key.GetNextID()
}

func joinSortedWords(words []string) string {
	singulars := make([]string, len(words))
	for i, word := range words {
		singulars[i] = strings.TrimSuffix(word, "s")
	}
	slices.Sort(singulars)
	return strings.Join(singulars, " ")
}

// irregularPlurals are the plurals that Rails uses and the english package lacks.
var irregularPlurals = map[string]string{"person": "people", "child": "children", "medium": "media"}

// findTables returns the tables in schema whose name or key's name matches phrase.
func (index nameIndex) findTables(schema SchemaRef, phrase []string) []namedTable {
	noun := strings.Join(phrase, "")
	if noun == "" {
		return nil
	}
	var tables []namedTable
	for _, name := range slices.Compact([]string{noun, noun + "s", english.PluralWord(2, noun, irregularPlurals[noun])}) {
		tables = append(tables, index.bySuffix[indexedName{schema, name}]...)
	}
	for _, keyName := range []string{noun + "id", "id" + noun} {
		tables = append(tables, index.byKeyName[indexedName{schema, keyName}]...)
	}
	if tables == nil && len(phrase) > 1 {
		return slices.Clone(index.bySortedWords[indexedName{schema, joinSortedWords(phrase)}]) // local_graph_id and graph_local
	}
	if wordWithoutDigits := trimDigits(noun); tables == nil && wordWithoutDigits != noun {
		return index.findTables(schema, []string{wordWithoutDigits}) // user1_id
	}
	return tables
}

// findCandidates returns the result of findTables, and the tables named by a prefix of child's name and phrase.
func (index nameIndex) findCandidates(schema SchemaRef, child *Table, phrase []string) []namedTable {
	tables := index.findTables(schema, phrase)
	if len(tables) < maxTablesPerName {
		return tables
	}
	childWords := splitWords(child.Table)
	for length := 1; length <= len(childWords); length++ {
		for _, t := range index.findTables(schema, slices.Concat(childWords[:length], phrase)) {
			if t.prefixLength == 0 && length < len(t.words) {
				t.prefixLength = length
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// matchColumn returns the keys in schema that a column of table child may refer to.
func (index nameIndex) matchColumn(schema SchemaRef, child *Table, column ColumnInfo, name columnName) nameMatch {
	matchPhrases := func(phrases [][]string, isExplicit bool) (nameMatch, bool) {
		for _, phrase := range phrases {
			if match, found := index.rankTables(index.findCandidates(schema, child, phrase), child, column, name, phrase); found {
				match.isExplicit = match.isExplicit && isExplicit
				return match, true
			}
		}
		return nameMatch{}, false
	}
	if match, found := matchPhrases(name.markedPhrases, true); found {
		return match
	}
	phrases := name.markedPhrases
	if !name.hasMarker() {
		// A key's own name, such as customerNumber. A single word such as "position" is too common to be explicit.
		sameName := slices.Clone(index.byKeyName[indexedName{schema, strings.Join(name.words, "")}])
		if match, found := index.rankTables(sameName, child, column, name, nil); found {
			match.isExplicit = len(name.words) > 1
			return match
		}
		if name.isPlural() {
			return nameMatch{}
		}
		words := name.words
		if len(words) > 1 && numberWords[name.getLastWord()] {
			words = words[:len(words)-1]
		}
		phrases = listSuffixes(words)
		if match, found := matchPhrases(phrases, false); found {
			return match
		}
	}

	hasWord := func(matches func(string) bool) bool {
		return slices.ContainsFunc(phrases, func(phrase []string) bool { return len(phrase) == 1 && matches(phrase[0]) })
	}
	if key := index.keysByTable[child.TableRef]; key != nil && schema == child.SchemaRef && hasWord(isParentWord) {
		isParent := name.getLastWord() == "parent" && (len(name.words) == 1 || strings.Contains(strings.ToLower(child.Table), name.words[0]))
		return nameMatch{keys: []*Column{key}, isExplicit: name.hasMarker(), isUnambiguous: len(name.words) <= 2, isParent: isParent}
	}
	if hasWord(userRoleWords.hasWord) {
		match, _ := matchPhrases([][]string{{"user"}}, false)
		return match
	}
	return nameMatch{}
}

func isParentWord(word string) bool { return word == "parent" }

// rankTables orders the tables that match phrase. found is false if none of them can be the referenced table.
func (index nameIndex) rankTables(tables []namedTable, child *Table, column ColumnInfo, name columnName, phrase []string) (
	match nameMatch, found bool,
) {
	childWords := splitWords(child.Table)
	// getSharedPrefixLength is 2 for wp_2_posts and wp_2_comments. In auth_user_groups, "auth_user" is not a prefix.
	getSharedPrefixLength := func(t namedTable) int {
		length := t.prefixLength
		if length == noPrefix || length >= len(childWords) || !slices.Equal(t.words[:length], childWords[:length]) ||
			slices.ContainsFunc(index.findTables(t.SchemaRef, t.words[:length]), func(t namedTable) bool { return t.prefixLength == 0 }) {
			return noPrefix
		}
		if t.Table == child {
			return 0 // a table shares any prefix with itself, so that must not outrank an exact name
		}
		return length
	}
	matchedByKeyName := map[*Table]bool{}
	for _, t := range tables {
		matchedByKeyName[t.Table] = matchedByKeyName[t.Table] || t.prefixLength == noPrefix
	}
	hasKeyNameMatch := slices.ContainsFunc(tables, func(t namedTable) bool { return t.prefixLength == noPrefix })
	isWholeName := strings.Join(phrase, "") == strings.Join(trimMarkers(splitAttachedMarkers(name.words)), "")
	tables = slices.DeleteFunc(tables, func(t namedTable) bool {
		if t.key == nil {
			// user_id belongs to a users table without a counter, and not to deleted_users. It needs an exact name.
			return hasKeyNameMatch || (t.prefixLength != 0 && getSharedPrefixLength(t) == noPrefix)
		}
		// If orders.order_id is not the key of orders, it is an ID from another system.
		return t.Table == child && (isWholeName || phrase == nil)
	})
	if len(tables) == 0 {
		return nameMatch{}, false
	}

	// isJoinTable is true for basket_product, which has a product_id of its own, when looking for "product".
	isJoinTable := func(t namedTable) bool {
		return t.key != nil && t.prefixLength > 0 && !matchedByKeyName[t.Table] &&
			slices.ContainsFunc(t.IntegerColumns, func(other ColumnInfo) bool {
				phrases := parseColumnName(other.Name).markedPhrases
				return len(phrases) > 0 && slices.Equal(phrases[0], phrase)
			})
	}
	getNameDistance := func(t namedTable) int {
		switch {
		case t.prefixLength == 0:
			return 0
		case t.prefixLength == noPrefix:
			return 2
		case matchedByKeyName[t.Table]:
			return 1
		case joinSortedWords(t.words[:t.prefixLength]) == joinSortedWords(childWords):
			return 2 // ticket_type for tickets.type_id
		}
		return 2 + t.prefixLength
	}
	isCompoundName := func(t namedTable) bool {
		return t.prefixLength > 0 && index.findTables(t.SchemaRef, t.words[:t.prefixLength]) != nil
	}
	type rankedTable struct {
		namedTable
		// rank is compared lexicographically, and lower is better.
		rank []int
	}
	ranked := make([]rankedTable, len(tables))
	for i, t := range tables {
		ranked[i] = rankedTable{t, []int{
			convertBool(isJoinTable(t)), -getSharedPrefixLength(t), getNameDistance(t), convertBool(isCompoundName(t)),
			convertBool(t.key == nil || t.key.Info.TypeName != column.TypeName),
		}}
	}
	// Among equals the lowest counter comes first, so that a finding is true whichever table is meant.
	slices.SortStableFunc(ranked, func(a, b rankedTable) int {
		return cmp.Or(slices.Compare(a.rank, b.rank), cmp.Compare(a.getKeyNextID(), b.getKeyNextID()))
	})

	bestTable := ranked[0]
	if bestTable.key == nil {
		return nameMatch{}, true
	}
	for _, t := range ranked {
		if t.key != nil && !slices.Contains(match.keys, t.key) {
			match.keys = append(match.keys, t.key)
		}
	}
	match.isExplicit = !isJoinTable(bestTable.namedTable)
	hasTie := slices.ContainsFunc(ranked, func(t rankedTable) bool {
		return t.Table != bestTable.Table && slices.Equal(t.rank[:3], bestTable.rank[:3])
	})
	distance := getNameDistance(bestTable.namedTable)
	match.isUnambiguous = match.isExplicit && !hasTie &&
		(distance <= 1 || (distance == 2 && isWholeName) || getSharedPrefixLength(bestTable.namedTable) > 0)
	return match, true
}

func convertBool(value bool) int {
	if value {
		return 1
	}
	return 0
}
