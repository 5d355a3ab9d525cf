package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is the garbage that may gather between collections, so a small job never collects.
	headroom = 48 << 20
	// leastPercent holds a large job near the size of its data, which has no pointers and is quick to collect.
	leastPercent = 15
	// smallestHeap is the runtime's first goal at 100%, which it scales with the percentage.
	smallestHeap = 4 << 20
)

// paceCollector sets the next goal of the garbage collector after each collection, unless the user has set one.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

func pace(live uint64) {
	debug.SetGCPercent(max(leastPercent, int(100*headroom/max(live, smallestHeap))))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		// The runtime applies this percentage to the next live heap before we hear of it, so a dip is not trusted.
		pace(max(sample[0].Value.Uint64(), live-live/8))
	}, struct{}{})
}
