package mode

import (
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/mcmc"
)

// Layout is a target's modes, sorted by how a chain can get between them.
//
// Each of many coordinates may have two modes of its own, as the missing first count of each series does.
// No list can hold all their combinations, so a chain must change one coordinate at a time.
type Layout struct {
	// Modes has the heaviest first. If Tangled, it leaves out those that the flips lead to.
	Modes   []mcmc.Mode
	Tangled bool
	flips   []flip
}

// flip is a mode that differs from the heaviest in one coordinate.
type flip struct {
	Peak
	coordinate int
}

// Arrange takes the heaviest peak first.
func Arrange(peaks []Peak) Layout {
	const fewestTangled = 3
	var l Layout
	top, flipped := peaks[0], map[int]bool{}
	for _, peak := range peaks[1:] {
		if k := flippedCoordinate(top, peak); k >= 0 {
			l.flips, flipped[k] = append(l.flips, flip{peak, k}), true
		}
	}
	l.Tangled = len(flipped) >= fewestTangled
	for i, peak := range peaks {
		if i == 0 || !l.Tangled || !l.leadsTo(top, peak) {
			l.Modes = append(l.Modes, peak.Mode)
		}
	}
	return l
}

// NeedsJumps reports whether a mode that matters can be reached only by an independence move.
func (l Layout) NeedsJumps() bool {
	return len(l.Modes) > 1 && (!l.Tangled || l.Modes[1].LogMass() > l.Modes[0].LogMass()+slight)
}

// flippedCoordinate returns -1 unless one coordinate alone sets a peak apart from the top.
func flippedCoordinate(top, peak Peak) int {
	k, apart := 0, 0.0
	for i, x := range peak.Point {
		if d := math.Abs(x-top.Point[i]) * math.Sqrt(math.Abs(peak.Curvature.At(i, i))); d > apart {
			k, apart = i, d
		}
	}
	moved := slices.Clone(top.Point)
	if moved[k] = peak.Point[k]; distance(peak, moved) < 4 {
		return k
	}
	return -1
}

// leadsTo reports whether some of the flips together lead from the top to a peak.
func (l *Layout) leadsTo(top, peak Peak) bool {
	reached := slices.Clone(top.Point)
	for k, x := range peak.Point {
		nearest := top.Point
		for _, f := range l.flips {
			if f.coordinate == k && math.Abs(f.Point[k]-x) < math.Abs(nearest[k]-x) {
				nearest = f.Point
			}
		}
		dense.AddScaled(reached, nearest, 1)
		dense.AddScaled(reached, top.Point, -1)
	}
	return distance(peak, reached) < 9
}
