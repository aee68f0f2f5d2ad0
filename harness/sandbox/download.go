package sandbox

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"
)

// Download is a file with a published checksum.
type Download struct {
	URL      string
	NewHash  func() hash.Hash
	Checksum string
}

// maxDownloadBytes prevents an unbounded response from filling the disk.
const maxDownloadBytes = 1 << 30

// Fetch downloads the file to path. After an error, the content of path is invalid.
func (d Download) Fetch(ctx context.Context, path string, notify NotifyFunc) error {
	monitor := startTransferMonitor(ctx, "downloading "+d.URL, notify)
	defer monitor.stop()
	if err := d.copyToFile(monitor, path); err != nil {
		return fmt.Errorf("download %s: %w", d.URL, monitor.resolveCause(err))
	}
	return nil
}

func (d Download) copyToFile(monitor *transferMonitor, path string) error {
	request, err := http.NewRequestWithContext(monitor.ctx, http.MethodGet, d.URL, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the wrapper only repeats the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP status %s", response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := d.NewHash()
	size, err := io.Copy(io.MultiWriter(file, sum, monitor), io.LimitReader(response.Body, maxDownloadBytes))
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("interrupted after %s: %w", humanize.Bytes(uint64(size)), err)
	}
	if actual := hex.EncodeToString(sum.Sum(nil)); actual != d.Checksum {
		return fmt.Errorf("checksum mismatch: expected %s, got %s", d.Checksum, actual)
	}
	return nil
}

// stallTimeout is how long a download or pull may make no progress. There is no limit on the total time.
var stallTimeout = 2 * time.Minute

// transferMonitor reports the progress of a transfer every few seconds, and cancels ctx if it stalls.
type transferMonitor struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	stallTimer *time.Timer

	description    string
	notify         NotifyFunc
	byteCount      uint64
	lastReportTime time.Time
}

func startTransferMonitor(ctx context.Context, description string, notify NotifyFunc) *transferMonitor {
	notify(description + " (first use only)")
	t := &transferMonitor{description: description, notify: notify, lastReportTime: time.Now()}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	stallErr := fmt.Errorf("no data received for %v", stallTimeout)
	t.stallTimer = time.AfterFunc(stallTimeout, func() { t.cancel(stallErr) })
	return t
}

// addProgress resets the stall timer. byteCount may be 0.
func (t *transferMonitor) addProgress(byteCount uint64) {
	t.stallTimer.Reset(stallTimeout)
	t.byteCount += byteCount
	if byteCount > 0 && time.Since(t.lastReportTime) > 3*time.Second {
		t.notify(fmt.Sprintf("%s: %s so far", t.description, humanize.Bytes(t.byteCount)))
		t.lastReportTime = time.Now()
	}
}

func (t *transferMonitor) Write(data []byte) (int, error) {
	t.addProgress(uint64(len(data)))
	return len(data), nil
}

// resolveCause returns the cause of the cancellation if the transfer was cancelled, and otherwise err.
func (t *transferMonitor) resolveCause(err error) error {
	if err != nil && t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	return err
}

func (t *transferMonitor) stop() {
	t.stallTimer.Stop()
	t.cancel(nil)
}
