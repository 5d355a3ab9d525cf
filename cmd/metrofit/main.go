// Command metrofit runs Bayesian regressions from YAML specs.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// patience is how long an interrupted command has to tidy up. Results are safe even if it is cut short.
const patience = 700 * time.Millisecond

func main() {
	paceCollector()
	os.Exit(execute(interruptible(), rootCommand(), os.Args[1:]))
}

// interruption is the cause of a context that a signal ended.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return fmt.Sprintf("stopped by a signal (%s)", i.signal) }

func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		cause := interruption{(<-signals).(syscall.Signal)}
		cancel(cause)
		select {
		case <-signals:
		case <-time.After(patience):
		}
		os.Exit(exitCode(cause))
	}()
	return ctx
}
