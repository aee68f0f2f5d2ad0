package dbresult

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"slices"
)

// Rows beyond these limits are counted and hashed, but not stored.
const (
	maxStoredRows  = 1024
	maxStoredBytes = 8 << 20
)

// Collector builds a Result row by row, in bounded memory.
type Collector struct {
	Result
	digest    hash.Hash
	byteCount int
}

// StartResultSet starts a result set with the given column names.
func (c *Collector) StartResultSet(columns ...string) {
	if c.Columns == nil {
		c.Columns, c.digest = columns, sha256.New()
	} else if len(c.ExtraResultSets) < maxStoredRows {
		c.ExtraResultSets = append(c.ExtraResultSets, ResultSet{Columns: columns, FirstRow: c.RowCount})
	}
}

// AddRow copies a row into the current result set.
func (c *Collector) AddRow(row ...Cell) {
	for _, cell := range row {
		_, _ = io.WriteString(c.digest, cell.String()+"\n") // a hash never returns an error
		c.byteCount += len(cell.Text)
	}
	c.RowCount++
	if c.RowCount <= maxStoredRows && c.byteCount <= maxStoredBytes {
		c.Rows = append(c.Rows, slices.Clone(row))
	}
}

// BuildResult returns the collected result with its digest.
func (c *Collector) BuildResult() Result {
	if c.digest != nil {
		c.Digest = fmt.Sprintf("%x", c.digest.Sum(nil)[:8])
	}
	return c.Result
}
