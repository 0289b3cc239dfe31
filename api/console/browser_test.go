//go:build browser

package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// waitTimeout bounds each wait. It allows for heavily loaded CI machines.
const waitTimeout = time.Minute

// A browserTab is the console in its own Chromium process. Controls are focused with the Tab key, so every
// test also covers keyboard navigation.
type browserTab struct {
	t                 *testing.T
	ctx               context.Context
	downloadDirectory string
}

// openTab loads a console page. The test fails if the browser logs any message, including a content
// security policy violation, that contains none of the expected phrases.
func openTab(t *testing.T, serverURL, page string, expected ...string) *browserTab {
	t.Helper()
	b := &browserTab{t: t, downloadDirectory: t.TempDir()}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	// The test's own context would end before the clean-up, which still needs the browser.
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(allocator)
	t.Cleanup(stop)
	b.requireNoError(chromedp.Do(b.ctx)) // The browser lives as long as the context of the first call.

	messages := chromedp.Console(b.ctx)
	t.Cleanup(func() {
		const end = "the end of the test"
		b.runSteps(chromedp.Evaluate[chromedp.Void](formatCall("console.log", end)))
		for message, err := range messages {
			b.requireNoError(err)
			if message.Text == end {
				break
			}
			if !slices.ContainsFunc(expected, func(phrase string) bool { return strings.Contains(message.Text, phrase) }) {
				t.Errorf("the browser logged: %s", message)
			}
		}
	})
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloadDirectory})
	b.requireNoError(err)
	b.openPage(serverURL, page)
	return b
}

func (b *browserTab) openPage(serverURL, page string) {
	b.t.Helper()
	b.runSteps(chromedp.Navigate(serverURL + "/#/" + page))
}

func (b *browserTab) requireNoError(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browserTab) runSteps(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := runAction(b, chromedp.Steps(steps...))
	b.requireNoError(err)
}

// runAction runs action with waitTimeout as its deadline.
func runAction[T any](b *browserTab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, waitTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// formatCall returns JavaScript source that calls function with arguments.
func formatCall(function string, arguments ...string) string {
	list, _ := json.Marshal(append([]string{}, arguments...)) // Strings always have a JSON form.
	return fmt.Sprintf("(%s)(...%s)", function, list)
}

func evaluate[T any](b *browserTab, function string, arguments ...string) T {
	b.t.Helper()
	value, err := runAction(b, chromedp.Evaluate[T](formatCall(function, arguments...)))
	b.requireNoError(err)
	return value
}

// retryUntil calls attempt until it returns nil. Attempts may fail while the page reloads.
func (b *browserTab) retryUntil(description string, attempt func() error) {
	b.t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			b.t.Fatalf("waiting for %s: %v; the page reads:\n%.3000s", description, err, b.readText())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// checkScript returns an error unless a JavaScript function returns, or resolves to, true.
func (b *browserTab) checkScript(function string, arguments ...string) error {
	satisfied, err := runAction(b, chromedp.Evaluate[bool](formatCall(function, arguments...), chromedp.EvalAwaitPromise))
	if err == nil && !satisfied {
		return errors.New("the condition is false")
	}
	return err
}

// waitForScript waits until a JavaScript function returns true.
func (b *browserTab) waitForScript(description, function string, arguments ...string) {
	b.t.Helper()
	b.retryUntil(description, func() error { return b.checkScript(function, arguments...) })
}

// waitUntilIdle waits until the page has reacted to earlier input, nothing is loading, and a JavaScript function
// returns true. Events such as hashchange and close are queued after the input, so each check first lets a frame pass.
func (b *browserTab) waitUntilIdle(description, function string, arguments ...string) {
	b.t.Helper()
	b.waitForScript(description, `async (...values) => {
		await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
		return !document.querySelector(".skeleton, [aria-busy=true], dialog:not([open])") && (`+function+`)(...values);
	}`, arguments...)
}

// pageText evaluates to the page's visible text, with whitespace collapsed.
const pageText = `document.body.innerText.replace(/\s+/g, " ")`

func (b *browserTab) readText() string { return evaluate[string](b, "() => "+pageText) }

// waitForText waits until the page is idle and shows all of the phrases.
func (b *browserTab) waitForText(phrases ...string) {
	b.t.Helper()
	b.waitUntilIdle(fmt.Sprintf("%q", phrases), `(...phrases) => phrases.every((phrase) => `+pageText+`.includes(phrase))`, phrases...)
}

// waitForNoText waits until the page is idle and does not show phrase.
func (b *browserTab) waitForNoText(phrase string) {
	b.t.Helper()
	b.waitUntilIdle(fmt.Sprintf("the absence of %q", phrase), `(phrase) => !`+pageText+`.includes(phrase)`, phrase)
}

func (b *browserTab) countElements(selector string) int {
	b.t.Helper()
	return evaluate[int](b, "(selector) => document.querySelectorAll(selector).length", selector)
}

func (b *browserTab) sendKeys(keys string) {
	b.t.Helper()
	b.runSteps(chromedp.KeyEvent(keys))
}

// focusControl presses Tab until the focus is on the control with the given name.
func (b *browserTab) focusControl(name string) {
	b.t.Helper()
	b.waitForText()
	b.retryUntil(fmt.Sprintf("the focus on %q", name), func() error {
		err := b.checkScript(`(name) => {
			const control = document.activeElement;
			const label = control.ariaLabel ?? (control.labels?.[0] ?? control).innerText;
			// The text of a select's label continues with its options.
			return control.tabIndex >= 0 && label.split("\n", control.options ? 1 : undefined).includes(name);
		}`, name)
		if err != nil {
			b.sendKeys(kb.Tab)
		}
		return err
	})
}

func (b *browserTab) pressControl(name string) {
	b.t.Helper()
	b.focusControl(name)
	b.sendKeys(kb.Enter)
}

// fillField replaces the text of a field, which the Tab key has selected, and leaves the field.
func (b *browserTab) fillField(name, text string) {
	b.t.Helper()
	b.focusControl(name)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	b.requireNoError(err)
	b.sendKeys(kb.Tab)
}

// selectOption picks an option of a list by typing the start of its text.
func (b *browserTab) selectOption(name, option string) {
	b.t.Helper()
	b.focusControl(name)
	b.sendKeys(option)
}

// uploadFile gives a file to the chooser with the given name, and returns the file's path.
func (b *browserTab) uploadFile(name, file, content string) string {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), file)
	b.requireNoError(os.WriteFile(path, []byte(content), 0o600))
	b.focusControl(name)
	b.runSteps(chromedp.SetUploadFiles(chromedp.CSS("input:focus"), []string{path}))
	return path
}

// waitForDownload waits for a download, and returns its content.
func (b *browserTab) waitForDownload(file string) string {
	b.t.Helper()
	var content []byte
	b.retryUntil(file, func() (err error) {
		content, err = os.ReadFile(filepath.Join(b.downloadDirectory, file))
		if err == nil && len(content) == 0 {
			return errors.New("it is empty")
		}
		return err
	})
	return string(content)
}

// submitTraining submits the Train form. Focusing Settings first skips the navigation link named Train.
func (b *browserTab) submitTraining(outcome string) {
	b.t.Helper()
	b.focusControl("Settings")
	b.pressControl("Train")
	b.waitForText(outcome)
}

// trainExample trains one of the examples, and stays on its job's page.
func (b *browserTab) trainExample(title string) {
	b.t.Helper()
	b.pressControl(title)
	b.waitForText("The same with curl")
	b.submitTraining("Version 1 went live")
}

// captureChart waits until a chart has its final width and colored pixels, and returns its canvas as a data URL.
func (b *browserTab) captureChart(description string) string {
	b.t.Helper()
	const canvas = "document.querySelector(`[aria-label=\"${description}\"] canvas`)"
	b.waitForScript("paint on "+description, `(description) => {
		const canvas = `+canvas+`;
		if (canvas.clientWidth !== canvas.closest(".chart").clientWidth) return false;
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		copy.drawImage(canvas, 0, 0);
		const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
		return data.some((red, i) => i % 4 === 0 && data[i + 3] > 40 && Math.abs(red - data[i + 2]) > 100); // Axes are gray.
	}`, description)
	return evaluate[string](b, "(description) => "+canvas+".toDataURL()", description)
}

// waitForChartChange waits until a chart differs from previous, a result of captureChart.
func (b *browserTab) waitForChartChange(description, previous string) {
	b.t.Helper()
	b.retryUntil("a change of "+description, func() error {
		if b.captureChart(description) == previous {
			return errors.New("the canvas is unchanged")
		}
		return nil
	})
}
