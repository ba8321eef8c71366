//go:build browser

package browsertest

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pileup-sim/pileup/internal/testfiles"
	"github.com/pileup-sim/pileup/scenarios"
)

const (
	rate       = "client.web.rate"
	pinnedRows = `$$("#comparison .pinned .verdict").map((v) => v.textContent)`
)

var endlessShop = shop("Endless", `"20s"`, `"10h"`, "rate = 5", "rate = 100000", "workers = 1\n", "")

// link is the fragment that carries a scenario.
func link(name, text string) string {
	var packed bytes.Buffer
	compressor := zlib.NewWriter(&packed)
	_, _ = compressor.Write([]byte(quote(map[string]string{"text": text}))) // a buffer takes all
	compressor.Close()
	return "#upload=" + name + "&work=" + base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

func openShop(t *testing.T, address string) chromiumTab {
	t.Helper()
	b := openInChromium(t, address+link("shop.toml", shop("Shop")))
	b.awaitDone()
	return b
}

// followMainPath goes from the first lesson to the next, tries a file of the user's, and finds it all again after a reload and Back.
func followMainPath(b tab) {
	b.t.Helper()
	course := scenarios.Course()
	b.await(title, course[0].Title)
	b.expect(`$("#question").textContent + $$("#try li").length`, course[0].Question+"2")
	b.click("#next")
	b.await(title, course[1].Title)
	b.slide("service.shop.workers", "200")
	b.awaitPart(text, "workers = 200")

	b.drop("shop.toml", shop("Mine"))
	b.await(title+"+"+phase, "Minedone")
	b.click("#pin")
	b.slide(rate, "20/s")
	b.await(verdict+"+"+phase, "failingdone")
	b.reload()
	b.awaitDone()
	b.expect(text, shop("Mine", "rate = 5", "rate = 20"))
	b.expect(verdict+"+"+pinnedRows, "failinghealthy,healthy")

	b.value(`history.back()`)
	b.await(title, course[1].Title)
	b.awaitPart(text, "workers = 200")
	b.value(`history.forward()`)
	b.await(title+"+"+phase, "Minedone")
	b.expect(pinnedRows, "healthy,healthy")
	b.awaitPart(`$("#pinned").textContent`, "client.web.rate was 5, now 20")
}

func TestWorkOutlivesReloadAndBack(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openInChromium(t, address+"#lesson=no-timeout")
		followMainPath(b.tab)

		// The address alone, in a tab that has stored nothing, gives the same.
		b.click(".card[data-variant=patient]")
		b.awaitPart(`location.hash`, "variant=patient&work=")
		other := openInChromium(t, b.value(`location.href`))
		other.awaitDone()
		other.expect(`$("#variant").value + `+verdict+"+"+pinnedRows, "patientfailinghealthy,healthy")
	})
}

func TestReloadThatOvertakesTheAddressKeepsTheWork(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openShop(t, address)
		b.slide(rate, "20/s")
		b.await(verdict+"+"+phase+"+history.state", "failingdonepileup")
		// The reload begins at an older address, and the page writes the newer one before it is gone.
		b.value(`(document.body.dataset.phase = "left", setTimeout((newer) => {
			history.replaceState(history.state, "", ` + quote(link("shop.toml", shop("Shop"))) + `);
			location.reload();
			history.replaceState(history.state, "", newer);
		}, 0, location.hash))`)
		b.awaitDone()
		b.expect(text, shop("Shop", "rate = 5", "rate = 20"))
	})
}

func TestSliderEditsTheTextWithUndo(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openShop(t, address)
		b.slide(rate, "20/s")
		b.await(verdict, "failing")
		b.retype("Shop", "Typed")
		b.await(title+"+"+phase, "Typeddone")
		if got := b.download("#download", "shop.toml"); got != shop("Typed", "rate = 5", "rate = 20") {
			t.Errorf("downloaded:\n%s", got)
		}
		for b.value(`$("#undo").disabled`) == "false" {
			b.do(chromedp.KeyEvent("z", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
		}
		b.await(title+"+"+verdict, "Shophealthy")
		b.click("#redo")
		b.await(verdict, "failing")
		b.click("#reset")
		b.await(text+"+"+verdict, shop("Shop")+"healthy")
	})
}

func TestOneSettingHasOneSlider(t *testing.T) {
	want := resultOf(t, strings.Replace(lessonText(t, "mongo-pool-wait"), "to.mongo.mongo = {}", "to.mongo.mongo.maxWaitTime = 50", 1), 0)
	onBoth(t, func(t *testing.T, address string) {
		b := openInChromium(t, address+"#lesson=mongo-pool-wait")
		b.slide("service.site.to.mongo.mongo.maxWaitTime", "50 ms")
		b.expect(slider("service.site.to.mongo.pool.wait"), "null")
		b.awaitDone()
		b.expect(`$(".card .figure b").textContent`, goodRate(&want.Variants[0]))

		b.choose("lesson", "twemproxy-ejection")
		b.slide("proxy.twemproxy.twemproxy.timeout", "150 ms")
		b.awaitPart(text, `timeout = "150ms"`)
		b.choose("lesson", "late-autoscaling")
		b.await(slider("service.api.workers")+`?.max > 0`, "true")
		b.value(`((input) => { input.value = input.max; input.dispatchEvent(new Event("input")); })(` + slider("service.api.workers") + `)`)
		b.await(`["refining", "done"].includes(`+phase+`)`, "true")
	})
}

func lessonText(t *testing.T, name string) string {
	t.Helper()
	lesson, err := scenarios.FindExample(name)
	if err != nil {
		t.Fatal(err)
	}
	return lesson.Text
}

func TestOpenedFileReplacesOneOfItsName(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openShop(t, address)
		b.slide(rate, "20/s")
		b.await(verdict, "failing")
		windows := strings.ReplaceAll(shop("Again"), "\n", "\r\n")
		b.drop("shop.toml", windows)
		b.await(title+"+"+verdict+"+"+phase, "Againhealthydone")
		if got := b.download("#download", "shop.toml"); got != windows {
			t.Errorf("downloaded %q", got)
		}
	})
}

func TestPinWhileTheRestIsRunningIsOneWholeResult(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openShop(t, address)
		// The pin is pressed in the page, the moment that one run is shown, and the slider put back at once.
		b.value(`new MutationObserver((_, observer) => {
			if (document.body.dataset.phase !== "refining") return;
			observer.disconnect();
			$("#pin").click();
			$("#undo").click();
		}).observe(document.body, { attributes: true })`)
		b.slide(rate, "20/s")
		b.await(pinnedRows+"+"+phase, "failing,failingdone")
		b.expect(verdict+` + $("#comparison .pinned .outcome").textContent.includes("2 of 2 runs")`, "healthytrue")
	})
}

func TestBrokenScenarioHasNoReport(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openShop(t, address)
		b.drop("broken.toml", shop("Broken", "workers", "wrokers"))
		b.await(`$$(".marks i").map((m) => m.dataset.line) + `+phase, "14stopped")
		b.expect(title, "undefined")
		b.retype("wrokers", "workers")
		b.await(title+"+"+phase+`+ $("#mistakes").textContent`, "Brokendone")
	})
}

func TestDroppedFilesAreIncludedOrImported(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openInChromium(t, address+link("shop.toml", "include = ['parts/more.toml']\n"+testfiles.Shop))
		b.awaitPart(`$("#mistakes").textContent`, "more.toml")
		b.drop("more.toml", `title = "Included"`)
		b.await(title, "Included")

		b.drop("nginx.conf", "http { upstream app { server app:80; } server { location / { proxy_pass http://app; proxy_read_timeout 7s; proxy_set_header Key hunter2; } } }")
		b.awaitPart(text, "<rate>")
		b.awaitPart(`location.hash`, "my-system.toml&work=")
		b.value(`($("#toml").value = $("#toml").value.replace('"<rate>"', 5).replaceAll('"<count>"', 2).replace('"<time>"', '"1s"').replaceAll('"<time>"', '"5ms"'),
			$("#toml").dispatchEvent(new Event("input")))`)
		b.await(verdict, "healthy")
		b.slide("proxy.nginx.to.app.nginx.proxy_read_timeout", "3 s")
		b.awaitPart(text, `"3s"`)
		b.await(`$("#variant").value + $$(".card").length + `+phase, "what-if2done")

		// The link has the scenario, and not the file with its secret.
		other := openInChromium(t, b.value(`location.href`))
		other.awaitPart(`$("#mistakes").textContent`, "nginx.conf")
	})
}

func TestLinkIsOnlyText(t *testing.T) {
	const name = `</script><img src=x><b>订单`
	quoted := "'" + name + "'"
	marked := shop(name, "api", quoted, "patient", quoted) + "[lesson]\nquestion = " + quoted + "\ntry = [" + quoted + "]\n"
	const names = `[$("h1"), $$(".card .name")[1], $$("#node option")[1]].map((e) => e.textContent).join("|") + $$("img").length`
	openInChromium(t, reportOf(t, marked, 0)).await(names, name+"|"+name+"|"+name+"0")
	onBoth(t, func(t *testing.T, address string) {
		b := openInChromium(t, address+link("%3Cimg%3E", marked))
		b.await(names, name+"|"+name+"|"+name+"0")
		b.expect(`$("#question").textContent`, name)
		for fragment, want := range map[string]string{
			"#lesson=ajax&work=broken":                                      "This link is damaged",
			link("huge", strings.Repeat("#", 20<<20)):                       "This link is damaged",
			link("large", strings.Repeat("#", 2<<20)):                       "limit of 1 MiB",
			link("many", shop("Many", "runs = 2", "runs = 100000")):         "too many runs",
			link("outside", "include = ['../shop.toml']\n"+shop("Outside")): "outside the folder",
			"#lesson=other": "unknown example",
		} {
			b.value(`location.hash = "#lesson=hedging"`)
			b.awaitPart(title, "second request")
			b.value(`location.hash = ` + quote(fragment))
			b.awaitPart(`$("#controls").textContent`, want)
		}
	})
}

func TestEndlessRunGivesWayToTheNext(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		b := openInChromium(t, address+link("shop.toml", endlessShop))
		b.await(`Boolean(`+slider(rate)+`) + `+phase, "truerunning")
		b.choose("lesson", "hedging")
		b.awaitPart(title, "second request")
	})
}
