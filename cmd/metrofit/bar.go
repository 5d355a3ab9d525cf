package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	// redraw is the least time between two drawings, and before the first: a quick run shows no bar.
	redraw   = 150 * time.Millisecond
	barSteps = 1000
)

// bar is the one progress bar of all fits.
type bar struct {
	mutex   sync.Mutex
	shown   *progressbar.ProgressBar
	drawn   time.Time
	planned int
	done    float64
}

// newBar returns nil unless standard error is a terminal.
func newBar() *bar {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &bar{drawn: time.Now()}
}

func (b *bar) advance(planned int, done float64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.planned, b.done = b.planned+planned, b.done+done; b.planned == 0 || time.Since(b.drawn) < redraw {
		return
	}
	if b.shown == nil {
		b.shown = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30))
	}
	b.drawn = time.Now()
	b.shown.Describe(fmt.Sprintf("%.0f/%d fits", b.done, b.planned))
	_ = b.shown.Set(min(barSteps-1, int(barSteps*b.done/float64(b.planned)))) // A bar that cannot be drawn stops no fit.
}

func (b *bar) clear() {
	if b.shown != nil {
		_ = b.shown.Clear()
	}
}
