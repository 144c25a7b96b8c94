package lane

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts/study"
)

// BenchmarkStep clicks a button, awaits its effect and takes a screenshot: through a lane, and with nothing but chromedp.
func BenchmarkStep(b *testing.B) {
	const steps, limit = 100, 30 * time.Millisecond
	app := serve(b, map[string]string{"/": `<button onclick="this.textContent = 'Clicked ' + ++n">Click</button><script>let n = 0</script>`})
	var direct, through time.Duration
	for b.Loop() {
		plan := newPlan(b, app, append([]study.Step{goTo("/")}, slices.Repeat([]study.Step{clickFor("button", "Clicked")}, steps)...)...)
		if result := run(b, plan); result.Evidence.Ending != study.EndingDone {
			b.Fatal(result.Reason)
		}
		results := recordsOf(plan, study.LaneResult)
		through += results[steps].Time.UTC().Sub(results[0].Time.UTC())
		direct += timeDirectSteps(b, plan.Browser.Program, app, steps)
	}
	each := func(d time.Duration) time.Duration { return d / time.Duration(b.N*steps) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each(direct).Seconds()*1000, "direct-ms/step")
	b.ReportMetric(each(through-direct).Seconds()*1000, "overhead-ms/step")
	if each(through-direct) > limit {
		b.Errorf("a step costs %v more than it does directly, and may cost %v more", each(through-direct), limit)
	}
}

func timeDirectSteps(b *testing.B, program, app string, steps int) time.Duration {
	ctx, end := chromedp.NewExecAllocator(context.Background(), append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+b.TempDir()),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer end()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	check(b, chromedp.Do(ctx, chromedp.EmulateViewport(int64(desktop.Width), int64(desktop.Height)), chromedp.Navigate(app)))
	began := time.Now()
	for range steps {
		check(b, chromedp.Do(ctx, chromedp.Click(chromedp.CSS("button"))))
		_, err := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
		check(b, err)
		_, err = chromedp.Run(ctx, chromedp.CaptureScreenshot())
		check(b, err)
	}
	return time.Since(began)
}
