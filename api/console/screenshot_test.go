//go:build browser

package console_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// saveScreenshots writes the page in both themes and at two widths to the directory CONSOLE_SCREENSHOTS, if that
// variable is set. It fails the test if the page overflows horizontally.
func (b *browserTab) saveScreenshots(name string) {
	b.t.Helper()
	directory := os.Getenv("CONSOLE_SCREENSHOTS")
	if directory == "" {
		return
	}
	b.runSteps(chromedp.Evaluate[chromedp.Void]("void scrollTo(0, 0)")) // Otherwise an open dialog falls outside the image.
	for _, width := range []int64{390, 1200} {
		for _, theme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
			b.requireNoError(err)
			b.runSteps(chromedp.EmulateViewport(width, 900))
			b.waitForScript("a stable layout", `() => document.getAnimations().length === 0 &&
				document.documentElement.scrollWidth <= innerWidth &&
				[...document.querySelectorAll(".uplot .u-wrap")].every((plot) => plot.clientWidth === plot.closest(".chart").clientWidth)`)
			image, err := runAction(b, chromedp.FullScreenshot(100))
			b.requireNoError(err)
			b.requireNoError(os.WriteFile(filepath.Join(directory, fmt.Sprintf("%s-%d-%s.png", name, width, theme)), image, 0o600))
		}
	}
}
