package sandbox

import (
	"fmt"
	"strings"
	"testing"
)

func TestLogExcerptIncludesTheErrorBeforeAStackTrace(t *testing.T) {
	var log logBuffer
	fmt.Fprint(&log, "[Note] started\n[ERROR] the cause\n", strings.Repeat(" #1 0x5650d558d579 <unknown>\n", 40))
	if excerpt := log.formatExcerpt(); !strings.Contains(excerpt, "the cause") || strings.Contains(excerpt, "started") || strings.Count(excerpt, "\n") > 15 {
		t.Errorf("expected a short excerpt with the error, got:\n%s", excerpt)
	}
}

func TestDiskFullIsDetectedAcrossWrites(t *testing.T) {
	const line = "[ERROR] Error number 28 means 'No space left on device'\n"
	for splitIndex := range len(line) {
		isDetected := false
		log := logBuffer{onDiskFull: func() { isDetected = true }}
		fmt.Fprint(&log, strings.Repeat("-", 16<<10-30)+line[:splitIndex])
		if fmt.Fprint(&log, line[splitIndex:]); !isDetected {
			t.Errorf("expected detection with the message split at byte %d", splitIndex)
		}
	}
}

func TestLogExcerptIncludesAnEarlyCause(t *testing.T) {
	for _, cause := range []string{
		"mariadbd: error while loading shared libraries: libstdc++.so.6",
		"mariadbd: /lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found",
		"Illegal instruction",
	} {
		for _, helpLineCount := range []int{30, 30_000} {
			var log logBuffer
			fmt.Fprintln(&log, "Installing system tables")
			fmt.Fprintln(&log, cause)
			for range helpLineCount {
				fmt.Fprintln(&log, "Please read the manual")
			}
			if excerpt := log.formatExcerpt(); !strings.Contains(excerpt, cause) || strings.Count(excerpt, "\n") > 20 {
				t.Errorf("expected a short excerpt with %q, got:\n%s", cause, excerpt)
			}
		}
	}
}
