package mysql

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

// definition is the output of SHOW CREATE TABLE, or a part of it. Patterns are matched against masked, so that
// comments, defaults and names are never mistaken for syntax.
type definition struct {
	text string
	// masked is text with each byte inside a quoted name or a string replaced by an underscore.
	masked string
}

const quotedNamePattern = "`(?:[^`]|``)*`"

var quotedTokenPattern = regexp.MustCompile(`(?s)` + quotedNamePattern + `|'(?:[^'\\]|\\.|'')*'`)

func newDefinition(text string) definition {
	return definition{text, quotedTokenPattern.ReplaceAllStringFunc(text, func(token string) string {
		return token[:1] + strings.Repeat("_", len(token)-2) + token[:1]
	})}
}

func unquoteName(name string) string { return strings.ReplaceAll(name[1:len(name)-1], "``", "`") }

func (d definition) sliceRange(start, end int) definition {
	return definition{d.text[start:end], d.masked[start:end]}
}

func (d definition) hasSyntax(keywords string) bool { return strings.Contains(d.masked, keywords) }

// findAll returns the submatches of each match of pattern. A group that did not match is empty.
func (d definition) findAll(pattern *regexp.Regexp) (matches [][]definition) {
	for _, offsets := range pattern.FindAllStringSubmatchIndex(d.masked, -1) {
		var groups []definition
		for bounds := range slices.Chunk(offsets, 2) {
			groups = append(groups, d.sliceRange(max(bounds[0], 0), max(bounds[1], 0)))
		}
		matches = append(matches, groups)
	}
	return matches
}

// removeAll returns the text without the matches of pattern.
func (d definition) removeAll(pattern *regexp.Regexp) string {
	text := d.text
	for _, bounds := range slices.Backward(pattern.FindAllStringIndex(d.masked, -1)) {
		text = text[:bounds[0]] + text[bounds[1]:]
	}
	return text
}

// findArguments returns the comma-separated items in the first parentheses after keywords, or nil.
func (d definition) findArguments(keywords string) (arguments []definition) {
	offset := strings.Index(d.masked, keywords)
	if offset < 0 {
		return nil
	}
	depth, start := 0, 0
	for i := offset; i < len(d.masked); i++ {
		switch character := d.masked[i]; {
		case character == '(':
			if depth++; depth == 1 {
				start = i + 1
			}
		case character == ',' && depth == 1:
			arguments, start = append(arguments, d.sliceRange(start, i)), i+1
		case character == ')':
			if depth--; depth == 0 {
				return append(arguments, d.sliceRange(start, i))
			}
		}
	}
	return nil
}

// columnDefinition is one column's line in a definition.
type columnDefinition struct {
	columnInfo
	// attributes is everything after the type. MODIFY removes any attribute that it does not repeat.
	attributes definition
}

func (c columnDefinition) isTimestamp() bool { return strings.HasPrefix(c.fullType, "timestamp") }

var columnPattern = regexp.MustCompile("(?m)^  (`_*`) " + `(\w+(?:\([\d,]+\))?(?: unsigned)?(?: zerofill)?)(.*?),?$`)

func (d definition) listColumns() (columns []columnDefinition) {
	for _, groups := range d.findAll(columnPattern) {
		info := columnInfo{name: unquoteName(groups[1].text), fullType: groups[2].text}
		columns = append(columns, columnDefinition{info, groups[3]})
	}
	return columns
}

// findColumn returns the column with the given name in any letter case.
func (d definition) findColumn(name string) (column columnDefinition, found bool) {
	for _, column := range d.listColumns() {
		if strings.EqualFold(column.name, name) {
			return column, true
		}
	}
	return columnDefinition{}, false
}

var identifierPattern = regexp.MustCompile("`_*`|[\\pL_$][\\pL\\d_$]*\\(?")

// findColumnsIn returns the table's columns that expression mentions. MySQL 5.7 does not quote them.
func (d definition) findColumnsIn(expression definition) (columns []columnDefinition) {
	for _, groups := range expression.findAll(identifierPattern) {
		name := groups[0].text
		if name[0] == '`' {
			name = unquoteName(name)
		}
		if column, found := d.findColumn(name); found && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

type index struct {
	quotedName string
	// isUsable is false for an invisible, ignored or hash index.
	isUsable bool
	// isUnique is true if the first column alone is unique.
	isUnique bool
}

var indexPattern = regexp.MustCompile("(?m)^  (PRIMARY |UNIQUE )?KEY (`_*`)? ?\\((`_*`)(.*)$")

func (d definition) findIndexesStartingWith(column string) (indexes []index) {
	for _, groups := range d.findAll(indexPattern) {
		indexType, name, firstColumn, rest := groups[1].text, groups[2].text, groups[3].text, groups[4]
		if firstColumn != dialect.QuoteIdentifier(column) {
			continue
		}
		isHidden := rest.hasSyntax(" INVISIBLE */") || rest.hasSyntax(" IGNORED")
		indexes = append(indexes, index{
			quotedName: cmp.Or(name, "PRIMARY"),
			isUsable:   !isHidden && (indexType == "PRIMARY " || !rest.hasSyntax(" USING HASH")),
			isUnique:   indexType != "" && strings.HasPrefix(strings.TrimPrefix(rest.masked, " DESC"), ")"),
		})
	}
	return indexes
}

// foreignKey is a FOREIGN KEY constraint.
type foreignKey struct {
	constraintName
	parent tableName
	// childColumns is the quoted column list, and parentClause the parent's column list with the ON clauses.
	childColumns, parentClause string
	// indexClauses redeclare the index on childColumns, and end in a comma. If the server created that index for the
	// foreign key, adding the foreign key again would otherwise rename it.
	indexClauses string
}

var foreignKeyPattern = regexp.MustCompile(
	"(?m)^  CONSTRAINT (`_*`) FOREIGN KEY (\\(.*?\\)) REFERENCES (?:(`_*`)\\.)?(`_*`) (.*?),?$")

var plainIndexPattern = regexp.MustCompile("(?m)^  KEY (`_*`) (\\(.*\\)),?$")

// findForeignKey returns a foreign key from the definition of its child table.
func (d definition) findForeignKey(name constraintName) (key foreignKey, found bool) {
	for _, groups := range d.findAll(foreignKeyPattern) {
		if unquoteName(groups[1].text) != name.name {
			continue
		}
		parent := tableName{name.child.schema, unquoteName(groups[4].text)}
		if groups[3].text != "" {
			parent.schema = unquoteName(groups[3].text)
		}
		key = foreignKey{constraintName: name, parent: parent, childColumns: groups[2].text, parentClause: groups[5].text}
		for _, indexGroups := range d.findAll(plainIndexPattern) {
			if indexName := indexGroups[1].text; indexGroups[2].text == key.childColumns && indexName != groups[1].text {
				key.indexClauses += fmt.Sprintf("DROP KEY %[1]s, ADD KEY %[1]s %[2]s, ", indexName, key.childColumns)
			}
		}
		return key, true
	}
	return foreignKey{}, false
}
