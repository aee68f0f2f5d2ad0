package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"idlab/harness/lab"
)

// progressPrinter implements lab.ProgressListener. It prints lines to standard error and, on a
// terminal, a progress bar below them. Errors in drawing the bar are ignored.
type progressPrinter struct {
	mu                      sync.Mutex
	bar                     *progressbar.ProgressBar // nil if standard error is not a terminal
	finishedCount, jobCount int
	startTimes              map[string]time.Time
	lastPrintTime           time.Time
	// isQuiet suppresses the lines about jobs, but not the bar.
	isQuiet bool
}

func newProgressPrinter(jobCount int, isQuiet bool) *progressPrinter {
	p := &progressPrinter{jobCount: jobCount, startTimes: map[string]time.Time{}, lastPrintTime: time.Now(), isQuiet: isQuiet}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.bar = progressbar.NewOptions(jobCount, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetWidth(10), progressbar.OptionUseANSICodes(true),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
	return p
}

func (p *progressPrinter) printLine(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.printLineLocked(text)
}

func (p *progressPrinter) printLineLocked(text string) {
	if p.bar != nil {
		_ = p.bar.Clear()
		defer func() { _ = p.bar.RenderBlank() }()
	}
	fmt.Fprintln(os.Stderr, text)
	p.lastPrintTime = time.Now()
}

func (p *progressPrinter) printJobLineLocked(text string) {
	if !p.isQuiet {
		p.printLineLocked(replaceControlCharacters(text))
	}
}

func (p *progressPrinter) OnStart(job lab.Job) {
	p.mu.Lock()
	p.startTimes[job.String()] = time.Now()
	if p.bar == nil {
		p.printJobLineLocked(job.String() + ": started")
	}
	p.mu.Unlock()
	p.OnProgress(job, "starting")
}

func (p *progressPrinter) OnProgress(job lab.Job, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := replaceControlCharacters(job.String() + ": " + message)
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); p.bar != nil && err == nil {
		p.bar.Describe(fmt.Sprintf("%.*s", max(0, width-36), text)) // a line that wraps cannot be redrawn
	} else if time.Since(p.lastPrintTime) > 3*time.Second {
		p.printJobLineLocked(text)
	}
}

func (p *progressPrinter) OnFinish(job lab.Job, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := "done in"
	p.finishedCount++
	if err != nil {
		status = "failed after"
	}
	elapsed := time.Since(p.startTimes[job.String()])
	p.printJobLineLocked(fmt.Sprintf("[%d/%d] %s: %s %.1f s", p.finishedCount, p.jobCount, job, status, elapsed.Seconds()))
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
}

func (p *progressPrinter) clearBar() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
