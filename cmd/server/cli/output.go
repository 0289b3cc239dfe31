package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// output writes data to standard output, and messages and progress to standard error.
type output struct {
	// stdout and stderr replace control characters, except in data that goes to a file or a pipe.
	stdout, stderr io.Writer
	isTerminal     bool

	// progressWriter is nil unless standard error is a terminal. The upload reports from another goroutine.
	progressWriter io.Writer
	progressMutex  sync.Mutex
	progressBar    *progressbar.ProgressBar
	progressTotal  int64
}

func newOutput(stdout, stderr *os.File) *output {
	o := &output{stdout: stdout, stderr: newSanitizer(stderr), isTerminal: isatty.IsTerminal(stdout.Fd())}
	if o.isTerminal {
		o.stdout = newSanitizer(stdout)
	}
	if isatty.IsTerminal(stderr.Fd()) {
		o.progressWriter = stderr
	}
	return o
}

// newSanitizer returns a writer that passes its text through replaceControl.
func newSanitizer(w io.Writer) io.Writer { return transform.NewWriter(w, runes.Map(replaceControl)) }

// replaceControl maps the characters that a terminal would act on, other than newline and tab, to U+FFFD.
func replaceControl(r rune) rune {
	if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return unicode.ReplacementChar
	}
	return r
}

func (o *output) printMessage(format string, args ...any) {
	o.clearProgress()
	fmt.Fprintf(o.stderr, format+"\n", args...)
}

// printStatus prints a message only on a terminal, where no script reads the exit code.
func (o *output) printStatus(format string, args ...any) {
	if o.isTerminal {
		o.printMessage(format, args...)
	}
}

func (o *output) printWarnings(warnings []string) {
	for _, warning := range warnings {
		o.printMessage("warning: %s", warning)
	}
}

// printTable prints rows, the first of which is the header: aligned on a terminal, and else as CSV.
func (o *output) printTable(rows [][]string) error {
	o.clearProgress()
	if !o.isTerminal {
		return csv.NewWriter(o.stdout).WriteAll(rows)
	}
	w := tabwriter.NewWriter(o.stdout, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

// printScores prints each numeric member of an API metrics object beside the baseline's.
func (o *output) printScores(label string, metrics map[string]any) error {
	baseline, _ := metrics["baseline"].(map[string]any)
	rows := [][]string{{"metric", label, "baseline"}}
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		if value := o.formatNumber(metrics[name]); value != "" {
			rows = append(rows, []string{name, value, o.formatNumber(baseline[name])})
		}
	}
	return o.printTable(rows)
}

// formatNumber returns "" unless value is a number, which it rounds on a terminal.
func (o *output) formatNumber(value any) string {
	number, ok := value.(float64)
	switch {
	case !ok:
		return ""
	case !o.isTerminal:
		return strconv.FormatFloat(number, 'f', -1, 64)
	case max(number, -number) >= 1000:
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	return strconv.FormatFloat(number, 'g', 4, 64)
}

// showProgress draws the progress bar at done out of total, where -1 is an unknown total.
func (o *output) showProgress(description string, done, total int64, inBytes bool) {
	if o.progressWriter == nil {
		return
	}
	o.progressMutex.Lock()
	defer o.progressMutex.Unlock()
	if o.progressBar == nil || o.progressTotal != total {
		o.removeProgressBar()
		o.progressTotal = total
		o.progressBar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(o.progressWriter), progressbar.OptionShowBytes(inBytes),
			progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(inBytes), progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	o.progressBar.Describe(strings.Map(replaceControl, description))
	_ = o.progressBar.Set64(done) // A progress bar that cannot be drawn does not fail the command.
}

func (o *output) clearProgress() {
	o.progressMutex.Lock()
	defer o.progressMutex.Unlock()
	o.removeProgressBar()
}

func (o *output) removeProgressBar() {
	if o.progressBar != nil {
		_ = o.progressBar.Clear()
		o.progressBar = nil
	}
}
