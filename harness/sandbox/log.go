package sandbox

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// logBuffer retains the tail of a log, and its head for error messages. A server can write hundreds of megabytes.
type logBuffer struct {
	mu   sync.Mutex
	tail []byte
	// head is set once tail no longer contains the beginning of the log.
	head []byte
	// onDiskFull is called whenever the log has the ENOSPC message or one of diskFullMessages.
	onDiskFull       func()
	diskFullMessages []string
}

func (l *logBuffer) Write(p []byte) (int, error) {
	const retainedBytes = 8 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, p...)
	recent := l.tail[max(0, len(l.tail)-len(p)-64):] // a message can span two writes
	containsMessage := func(message string) bool { return bytes.Contains(recent, []byte(message)) }
	if containsMessage("No space left on device") || slices.ContainsFunc(l.diskFullMessages, containsMessage) {
		l.onDiskFull()
	}
	if len(l.tail) > 2*retainedBytes {
		if l.head == nil {
			l.head = append(slices.Clone(l.tail[:retainedBytes]), '\n')
		}
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-retainedBytes:]...)
	}
	return len(p), nil
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.tail)
}

var errorLinePattern = regexp.MustCompile(`(?i)error|fatal|exception|not found|no such file|denied|cannot|can't`)

// formatExcerpt returns the last lines of the log, preceded by its first and last error lines.
// A stack trace or a help text often follows the line that names the cause.
func (l *logBuffer) formatExcerpt() string {
	const tailLineCount, errorLineCount = 12, 3
	l.mu.Lock()
	lines := strings.Split(strings.TrimSpace(string(l.head)+string(l.tail)), "\n")
	l.mu.Unlock()
	tailStart := max(0, len(lines)-tailLineCount)
	excerpt := slices.DeleteFunc(slices.Clone(lines[:tailStart]), func(line string) bool { return !errorLinePattern.MatchString(line) })
	switch {
	case len(excerpt) == 0:
		excerpt = slices.Clone(lines[:min(tailStart, errorLineCount)])
	case len(excerpt) > 2*errorLineCount:
		excerpt = slices.Replace(excerpt, errorLineCount, len(excerpt)-errorLineCount, "…")
	}
	if len(excerpt) < tailStart {
		excerpt = append(excerpt, "…")
	}
	return "    " + strings.Join(append(excerpt, lines[tailStart:]...), "\n    ")
}
