//go:build browser

package report

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/diff"
	"github.com/precast-run/precast/internal/testing/testenv"
)

// tab is one of a real Chromium, which can resolve no name.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(t testing.TB) tab {
	options := append([]chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2 * time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.DisableGPU,
	}, chromedp.DefaultExecAllocatorOptions[:]...)
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	browser := tab{t, ctx}
	browser.do(chromedp.Navigate("about:blank"))
	return browser
}

func (t tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	require.NoError(t, chromedp.Do(t.ctx, actions...))
}

// address writes a review's page to a file.
func (t tab) address(review *Review) string {
	var page strings.Builder
	printer := NewPrinter(t.TempDir(), func(io.Writer) bool { return false })
	require.NoError(t, printer.Review(&page, FormatHTML, review))
	file := filepath.Join(t.TempDir(), "review.html")
	require.NoError(t, os.WriteFile(file, []byte(page.String()), 0o600))
	return "file://" + file
}

func value[T any](t tab, expression string) T {
	t.Helper()
	result, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression))
	require.NoError(t, err)
	return result
}

func emulate[Params any](t tab, command cdp.Command[Params, cdp.Empty], params Params) {
	t.Helper()
	_, err := chromedp.Call(t.ctx, command, params)
	require.NoError(t, err)
}

// shown returns the IDs of the entries that a reader sees.
func (t tab) shown() []string {
	return value[[]string](t, `[...document.querySelectorAll(".item")].filter(i => i.checkVisibility()).map(i => i.id)`)
}

func (t tab) eventually(expression string) {
	t.Helper()
	require.Eventually(t, func() bool {
		return value[bool](t, expression)
	}, time.Minute, 10*time.Millisecond, expression)
}

// fleetReview has an error, a destructive change and a restart, on a few of 100 clusters.
func fleetReview() *Review {
	review := crowded(rand.New(rand.NewPCG(1, 0)), 100, 0, "main")
	claim, pod := object.ID{Kind: "PersistentVolumeClaim", Name: "orders"}, object.ID{Kind: "Pod", Name: "front"}
	review.Apps = map[object.ID]string{claim: "store", pod: "web"}
	review.Diff.Changes = []diff.Entry{
		{ID: claim, Object: claim.Key(), Action: diff.Removed, Clusters: review.Clusters[:1], Destructive: true},
		{
			ID: pod, Object: pod.Key(), Action: diff.Changed, Clusters: review.Clusters[:50], Restarts: true,
			Fields: []diff.Field{{Path: "spec.a", Action: diff.Changed, From: strings.Repeat("wide", 100), To: "b"}},
		},
	}
	f := finding.NewError("a/b", finding.StartOf("web.yaml"), "it is wrong", "Mend it.")
	f.About, f.Clusters = finding.Subject(pod), review.Clusters[:1]
	review.Findings = finding.List{f}
	return review
}

var everyEntry = []string{"errors-1", "destructive-1", "changes-1"}

func TestPageFiltersByCellMarkAndText(t *testing.T) {
	page := newTab(t)
	page.do(chromedp.Navigate(page.address(fleetReview())))
	assert.Equal(t, everyEntry, page.shown())
	showAll := func() {
		page.do(chromedp.Click(chromedp.CSS("button[type=reset]")))
		page.eventually(`document.querySelector(".item[hidden]") === null`)
	}

	page.do(chromedp.Click(chromedp.CSS("a.cell.error")))
	assert.Equal(t, []string{"errors-1", "changes-1"}, page.shown())
	assert.Equal(t, "Showing 2 of 3, for web on cluster-0.",
		value[string](page, `document.querySelector("output").value`))
	showAll()

	page.do(chromedp.Click(chromedp.CSS("[name=mark][value=destructive]")))
	assert.Equal(t, []string{"destructive-1"}, page.shown())
	showAll()

	// The entry does not name so late a cluster, and its group does.
	page.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "CLUSTER-49"))
	assert.Equal(t, []string{"changes-1"}, page.shown())
}

func TestPageWorksByKeyboard(t *testing.T) {
	page := newTab(t)
	page.do(chromedp.Navigate(page.address(fleetReview())), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, []string{"errors-1", "changes-1"}, page.shown())
	assert.Equal(t, "solid", value[string](page, `getComputedStyle(document.activeElement).outlineStyle`))
	page.do(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, everyEntry, page.shown())
}

func TestPageIsWholeWithScriptsOff(t *testing.T) {
	page := newTab(t)
	emulate(page, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	page.do(chromedp.Navigate(page.address(fleetReview())))
	assert.Equal(t, everyEntry, page.shown())
	assert.False(t, value[bool](page, `document.getElementById("filters").checkVisibility()`))
	page.do(chromedp.Click(chromedp.CSS("a.cell.destructive")))
	page.eventually(`document.querySelector(":target")?.id === "destructive-1"`)
}

func TestLinkOpensItsEntry(t *testing.T) {
	page := newTab(t)
	page.do(chromedp.Navigate(page.address(crowded(rand.New(rand.NewPCG(1, 0)), 3, 60, "a")) + "#changes-20"))
	assert.Equal(t, []string{"changes-20"}, value[[]string](page,
		`[...document.querySelectorAll("[id^=changes-][open]")].map(item => item.id)`))
}

// lowestContrast is that of any text with what lies behind it, as WCAG defines the ratio.
const lowestContrast = `(() => {
  const channels = colour => colour.match(/[\d.]+/g).map(Number);
  const linear = c => c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4;
  const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = e => {
    const colour = channels(getComputedStyle(e).backgroundColor);
    return colour[3] === 0 ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll("*")].filter(e => e.innerText).map(e => {
    const ratio = luminance(channels(getComputedStyle(e).color)) / luminance(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
})()`

func TestPageIsLegibleInBothSchemesAndOnAPhone(t *testing.T) {
	page := newTab(t)
	address, backgrounds := page.address(fleetReview()), map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		for _, width := range []int64{360, 1280} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			emulate(page, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			page.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(address))
			setting := fmt.Sprint(scheme, " at ", width)
			assert.GreaterOrEqual(t, value[float64](page, lowestContrast), 4.5, setting)
			assert.LessOrEqual(t, value[int64](page, `document.documentElement.scrollWidth`), width, setting)
			backgrounds[value[string](page, `getComputedStyle(document.body).backgroundColor`)] = true
		}
	}
	assert.Len(t, backgrounds, 2)
}

func TestUsersTextStaysTextInABrowser(t *testing.T) {
	const hostile = `"'></script></style><img src=http://127.0.0.1:1/ onerror="document.title='run'"><iframe>`
	page := newTab(t)
	page.do(chromedp.Navigate(page.address(crowded(rand.New(rand.NewPCG(1, 0)), 3, 4, hostile))))
	assert.Contains(t, value[string](page, `document.querySelector(".title").textContent`), hostile)
	assert.Zero(t, value[int](page, `document.querySelectorAll("img, iframe, [onerror]").length`))
	assert.Zero(t, value[int](page, `performance.getEntriesByType("resource").length`))
}

// BenchmarkOpeningThePage loads and lays out a page that is as full as it can get, for 1,000 clusters.
func BenchmarkOpeningThePage(b *testing.B) {
	page := newTab(b)
	address := page.address(crowded(rand.New(rand.NewPCG(1, 0)), 1000, 600, "a line of a usual length"))
	for b.Loop() {
		page.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
		require.Positive(b, value[int](page, `document.documentElement.scrollHeight`))
	}
	file, err := os.Stat(strings.TrimPrefix(address, "file://"))
	require.NoError(b, err)
	b.ReportMetric(float64(file.Size()>>10), "KiB")
}
