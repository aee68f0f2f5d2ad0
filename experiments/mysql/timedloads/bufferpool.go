package timedloads

import (
	"fmt"

	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
)

// BufferPool describes InnoDB's buffer pool, the cache of table and index pages.
type BufferPool struct {
	SizeBytes uint64 `fact:"bytes"`
}

// GetBufferPool queries the size of the server's buffer pool.
func GetBufferPool(t *lab.T) BufferPool {
	return BufferPool{mysql.Connect(t, "a").QueryNumber("SELECT @@innodb_buffer_pool_size")}
}

// smallPoolBytes is close to the server's minimum, so that a short load can exceed it.
const smallPoolBytes = 6 << 20

// ShrinkBufferPool restarts the server with a small buffer pool, unless it already has one.
func ShrinkBufferPool(t *lab.T) BufferPool {
	if GetBufferPool(t).SizeBytes > smallPoolBytes {
		mysql.GetLease(t).RestartServer(lab.Settings{"innodb_buffer_pool_size": fmt.Sprint(smallPoolBytes)})
	}
	return GetBufferPool(t)
}

// FormatSize returns the size with its unit.
func (p BufferPool) FormatSize() string { return FormatBytes(float64(p.SizeBytes)) }

// CanHold reports whether byteCount bytes fit in the pool.
func (p BufferPool) CanHold(byteCount float64) bool { return byteCount <= float64(p.SizeBytes) }

// FormatBytes formats a size in MySQL's units, which are powers of 1,024.
func FormatBytes(byteCount float64) string {
	const megabyte, gigabyte = 1 << 20, 1 << 30
	if byteCount >= 1000*megabyte {
		return fmt.Sprintf("%.3g GB", byteCount/gigabyte)
	}
	return fmt.Sprintf("%.3g MB", byteCount/megabyte)
}
