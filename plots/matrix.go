package plots

// mostColumns is how many variants fit side by side.
const mostColumns = 8

// matrix lays out a row for each part of the system and a column for each variant, on one time axis.
type matrix struct {
	variants []variant
	rows     int
	// left is where the first column begins, after the rows' labels.
	left           float64
	height, gutter float64
	end            float64
	label          func(p pen, row int, b box)
	cell           func(c chart, row, column int)
}

// perBand is how many columns stand side by side. Many variants of a small system wrap.
func (m matrix) perBand() int {
	if len(m.variants) > 4 && float64(m.rows)*(m.height+m.gutter) <= 420 {
		return (len(m.variants) + 1) / 2
	}
	return len(m.variants)
}

func (m matrix) column(i int) box {
	gutter := 28.0
	if m.perBand() > 4 {
		gutter = 14
	}
	return box{m.left, 0, axisRight, 0}.column(i%m.perBand(), m.perBand(), gutter)
}

// clock leaves out a last label that would run into the next column's first.
func (m matrix) clock() scale {
	b := m.column(0)
	x := clock(0, m.end, b.width())
	if last := len(x.ticks) - 1; m.perBand() > 1 && last > 1 {
		ends := b.left + x.share(x.ticks[last].Value)*b.width() + noteText.width(x.ticks[last].Label)/2
		if ends > m.column(1).left-11 {
			x.ticks = x.ticks[:last]
		}
	}
	return x
}

func (m matrix) block() block {
	var bands []block
	for first := 0; first < len(m.variants); first += m.perBand() {
		bands = append(bands, m.band(first, min(first+m.perBand(), len(m.variants))))
	}
	return stack(append(bands, xTitle(m.left, axisRight, "simulated time"))...)
}

func (m matrix) band(first, end int) block {
	const head = 36
	pitch := m.height + m.gutter
	bottom := head + float64(m.rows)*pitch
	return block{bottom + tickRoom + 4, func(p pen) {
		top := func(row int) float64 { return head + m.gutter + float64(row)*pitch }
		for row := range m.rows {
			m.label(p, row, box{margin, top(row), m.left, top(row) + m.height})
		}
		x := m.clock()
		for i := first; i < end; i++ {
			v, b := m.variants[i], m.column(i)
			p.textWithin(headingText, b.left, 12, b.width(), v.Name)
			p.textWithin(noteText.in(lookOf(v.Verdict).ink), b.left, 27, b.width(), outcome(v.Variant))
			for row := range m.rows {
				m.cell(p.chart(box{b.left, top(row), b.right, top(row) + m.height}, x, shares(1)), row, i)
			}
			whole := p.chart(box{b.left, top(0), b.right, bottom}, x, shares(1))
			whole.shadeFaults(v.Scenario.Faults)
			whole.axes(false)
		}
	}}
}
