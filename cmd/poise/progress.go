package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/poise/poise"
)

const (
	// patience is how long a run goes without a bar, so that a quick one does not flicker.
	patience    = 300 * time.Millisecond
	redrawAfter = 100 * time.Millisecond
	dotEvery    = 500 * time.Millisecond
	barWidth    = 20
)

// A progress shows a bar for each phase of a run. The usual library for this links an HTTP server,
// which would slow every start.
type progress struct {
	to io.Writer
	// columns is the terminal's width, or 0 if unknown.
	columns int
	// first is the earliest report of the current phase, which came at since.
	first        poise.Progress
	since, drawn time.Time
	// width is that of the line on the screen.
	width int
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (p *progress) show(now poise.Progress) {
	fresh := p.since.IsZero() || now.Phase != p.first.Phase || now.Total != p.first.Total
	if fresh {
		p.first, p.since = now, time.Now()
	}
	if time.Since(began) >= patience && (fresh || time.Since(p.drawn) >= redrawAfter) {
		p.draw(progressLine(p.first, now, time.Since(p.since)))
	}
}

// progressLine forecasts from the pace since the first report, which a resumed run makes late.
func progressLine(first, now poise.Progress, elapsed time.Duration) string {
	if now.Total <= 0 {
		return now.Phase + " " + strings.Repeat(".", 1+int(elapsed/dotEvery)%3)
	}
	share := min(float64(now.Done)/float64(now.Total), 1)
	line := fmt.Sprintf("%s [%-*s] %d%%", now.Phase, barWidth, strings.Repeat("#", int(share*barWidth)), int(100*share))
	const longest = 1000 * time.Hour
	if left := float64(elapsed) * float64(now.Total-now.Done) / float64(now.Done-first.Done); left > 0 && left < float64(longest) {
		line += fmt.Sprintf(", %v left", time.Duration(left).Round(time.Second))
	}
	return line
}

func (p *progress) draw(line string) {
	if p.columns > 0 {
		// A line that wraps could not be drawn over.
		line = line[:min(len(line), p.columns-1)]
	}
	fmt.Fprintf(p.to, "\r%-*s\r", p.width, line)
	p.width, p.drawn = len(line), time.Now()
}

func (p *progress) clear() {
	if p.width > 0 {
		p.draw("")
	}
}
