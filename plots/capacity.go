package plots

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/pileup-sim/pileup/models/result"
)

var (
	offeredLine = dashed(silver, 1.2)
	todayLine   = dashed(ink, 1)
)

// goodputCurves are drawn in this order, so that the line without a fault shows where they coincide.
var goodputCurves = []struct {
	label string
	line  draw.LineStyle
	shape draw.GlyphDrawer
	of    func(result.LoadPoint) float64
}{
	{"during the faults", solid(purple, 1.6), draw.PyramidGlyph{}, func(p result.LoadPoint) float64 { return orNull(p.GoodputDuring) }},
	{"at the end of a run with the faults", solid(vermilion, 3), draw.BoxGlyph{}, func(p result.LoadPoint) float64 { return orNull(p.GoodputAfter) }},
	{"with no fault", solid(blue, 1.6), draw.CircleGlyph{}, func(p result.LoadPoint) float64 { return p.Goodput }},
}

// Capacity draws goodput against load, and shades the loads at which the system looks
// healthy but does not recover from its faults.
func Capacity(c *result.Capacity) *Figure {
	if len(c.Variants) == 0 {
		return emptyFigure("capacity", "Capacity: there is no curve to show", c.Title)
	}
	variants, which := firstOf(c.Variants, mostVariants, "variants")
	var loads, goodputs extent
	keys := []key{lineKey(offeredLine, "offered")}
	for _, curve := range slices.Backward(goodputCurves) {
		var seen extent
		for _, v := range variants {
			for _, point := range v.Curve {
				loads.add(point.Rate, v.Rate)
				seen.add(curve.of(point))
			}
		}
		if seen.seen {
			goodputs.add(seen.high)
			keys = append(keys, lineKey(curve.line, curve.label))
		}
	}
	if slices.ContainsFunc(variants, hasMetastableRange) {
		keys = append(keys, fillKey(strainWash, "looks healthy, and one blip ends it"))
	}
	layout := grid{len(variants), min(len(variants), 2), 230, 36}
	if len(variants) == 1 {
		layout.height = 360
	}
	charts := layout.block("good requests a second", func(p pen, i int, b box) {
		heading{variants[i].Name, bottleneckWords(variants[i]), muted}.draw(p, b)
		b.top += 44
		ch := p.chart(b, amounts(loads.high, int(b.width()/65), "/s"), amounts(goodputs.high, int(b.height()/36), "/s"))
		drawCapacity(ch, variants[i])
		ch.axes(layout.startsRow(i))
	})
	risk := fmt.Sprintf("A load recovers if the chance of staying down is under %s, even if that takes longer than one run. Bars on the limits are their 95%% intervals.", result.FormatShare(c.Risk))
	return newFigure("capacity", capacityTitle(variants), captioned(c.Title, "Goodput against load"),
		legend(append(keys, lineKey(todayLine, "load as written"))...), charts,
		xTitle(axisLeft, axisRight, "offered load, requests a second"), notes(risk, which))
}

// hasMetastableRange reports loads that are shown to be carried, and shown not to be recovered from.
func hasMetastableRange(v result.VariantCapacity) bool {
	return v.Steady != nil && v.Recovers != nil && v.Recovers.High < v.Steady.Rate
}

func bottleneckWords(v result.VariantCapacity) string {
	if v.Bottleneck == "" {
		return ""
	}
	return "bottleneck: " + result.Subject(v.Bottleneck) + " " + v.Resource
}

func drawCapacity(c chart, v result.VariantCapacity) {
	if hasMetastableRange(v) {
		c.band(strainWash, v.Recovers.High, v.Steady.Rate)
	}
	c.horizontalGrid()
	diagonal := []float64{0, min(c.x.high, c.y.high)}
	c.line(offeredLine, diagonal, diagonal)
	c.upright(todayLine, v.Rate)
	drawLimit(c, v.DuringFault, 0, "rides out the faults", purple)
	drawLimit(c, v.Recovers, 1, "recovers", vermilion)
	drawLimit(c, v.Steady, 2, "healthy", blue)
	for _, curve := range goodputCurves {
		var loads, goodputs []float64
		for _, point := range v.Curve {
			loads, goodputs = append(loads, point.Rate), append(goodputs, curve.of(point))
		}
		c.line(curve.line, loads, goodputs)
		c.dots(curve.shape, curve.line.Color, 1.4+float64(curve.line.Width), loads, goodputs)
	}
}

// drawLimit labels a limit in a lane of its own above the chart. Lower limits take the
// higher lanes, so that no line runs through a label to its right.
func drawLimit(c chart, limit *result.Limit, lane int, verb string, colour color.NRGBA) {
	if limit == nil {
		return
	}
	y, x := c.top-38+float64(lane)*14, c.across(limit.Rate)
	words, style := verb+" "+loadWords(limit), noteText.heavy().in(mix(ink, colour, 0.8))
	from, to := x, x
	if limit.Outcome == result.Found {
		from, to = c.across(limit.Low), c.across(limit.High)
		c.stroke(solid(colour, 1), x, y, x, c.bottom)
		c.fill(box{from - 1, y - 2, to + 1, y + 2}, colour)
	}
	left := to + 6
	if left+style.width(words) > c.right {
		left = from - 6 - style.width(words)
	}
	c.fill(box{left - 2, y - 6, left + style.width(words) + 2, y + 6}, paper)
	c.text(style, left, y, words)
}

func loadWords(limit *result.Limit) string {
	switch limit.Outcome {
	case result.NoneFound:
		return "at " + perSecond(limit.Rate) + ", the most tried"
	case result.FailingAlready:
		return "at no load tried"
	}
	return "up to " + perSecond(limit.Rate)
}

func capacityTitle(variants []result.VariantCapacity) string {
	v, who := variants[0], "the system"
	if len(variants) > 1 {
		who = brief(v.Name)
	}
	if v.Steady == nil || v.Steady.Outcome == result.FailingAlready {
		return "Capacity: " + who + " misses its objective at every load tried"
	}
	title := "Capacity: " + who + " carries " + perSecond(v.Steady.Rate)
	if v.Steady.Outcome == result.NoneFound {
		title += " or more"
	}
	switch {
	case v.Recovers == nil:
	case v.Recovers.Outcome == result.FailingAlready:
		title += ", but recovers from its faults at no load tried"
	case v.Recovers.Rate >= v.Steady.Rate*0.98:
		title += ", and recovers from its faults at about any load that it carries"
	case hasMetastableRange(v):
		title += ", but recovers from its faults only up to " + perSecond(v.Recovers.Rate)
	default:
		title += ", and recovers from its faults up to at least " + perSecond(v.Recovers.Rate)
	}
	return title
}
