package main

import (
	"strings"
	"testing"
	"time"

	"github.com/poise/poise"
)

func TestProgressLine(t *testing.T) {
	for _, c := range []struct {
		first, done, total int64
		want               string
	}{
		{0, 25, 100, "work [#####               ] 25%, 30s left"},
		{40, 50, 100, "work [##########          ] 50%, 50s left"},
		{50, 50, 100, "work [##########          ] 50%"},
		{0, 120, 100, "work [####################] 100%"},
		{0, 1, 1 << 62, "work [                    ] 0%"},
		{0, 7, 0, "work ..."},
	} {
		now := poise.Progress{Phase: "work", Done: c.done, Total: c.total}
		if got := progressLine(poise.Progress{Done: c.first}, now, 10*time.Second); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestProgressCoversWhatItDrew(t *testing.T) {
	var screen strings.Builder
	p := progress{to: &screen, columns: 7}
	p.clear()
	p.draw("longer than the screen")
	p.draw("abc")
	p.clear()
	if want := "\rlonger\r\rabc   \r\r   \r"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
