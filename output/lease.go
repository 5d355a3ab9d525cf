package output

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// A lease is an object that its holder rewrites ten times a term. One that nobody rewrites
// for a whole term is a dead run's. Each side counts on its own clock, so clocks need not agree.
const leaseTerm = 15 * time.Second

// codedError is an error that S3 itself returned.
type codedError interface {
	error
	ErrorCode() string
}

// leases holds when each lease was last written, by name.
type leases map[string]time.Time

// lock takes over from dead holders under a new name, so that the conditional write
// picks one of several successors and nobody ever has to delete a lease that may be alive.
func (p *prefix) lock(ctx context.Context, shard Shard, lost func(error)) (func(), error) {
	dead, err := p.outlast(ctx, shard)
	if err != nil {
		return nil, err
	}
	var own string
	for generation, taken := 1, true; taken; generation++ {
		own = fmt.Sprintf("%s%s.%d", lockPrefix, shard.name(), generation)
		_, taken = dead[own]
	}
	written := time.Now()
	if err := p.writeLease(ctx, own, true); gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return nil, errHeld
	} else if refusal, ok := errors.AsType[codedError](err); ok && refusal.ErrorCode() == "ConditionalRequestConflict" {
		return nil, errTie
	} else if err != nil {
		return nil, translate(ctx, err)
	}
	release := p.keep(ctx, own, written, lost)
	if err := p.confirm(ctx, shard, own, dead); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (p *prefix) writeLease(ctx context.Context, name string, first bool) error {
	text := "Held by a metrofit run at " + time.Now().UTC().Format(time.RFC3339Nano) + "\n"
	return p.bucket.WriteAll(ctx, p.keyOf(name), []byte(text), &blob.WriterOptions{ContentType: "text/plain", IfNotExist: first})
}

func (p *prefix) rivals(ctx context.Context, shard Shard) (leases, error) {
	objects, err := p.startingWith(ctx, lockPrefix)
	found := leases{}
	for _, object := range objects {
		if shard.rival(object.Key, lockPrefix) {
			found[object.Key] = object.ModTime
		}
	}
	return found, err
}

// news returns the leases that have been written since an earlier look.
func (l leases) news(earlier leases) []string {
	var names []string
	for name, written := range l {
		if before, seen := earlier[name]; !seen || !before.Equal(written) {
			names = append(names, name)
		}
	}
	return names
}

// outlast watches rival leases until one shows life, or all are released or dead. It returns the dead.
func (p *prefix) outlast(ctx context.Context, shard Shard) (leases, error) {
	first, err := p.rivals(ctx, shard)
	remaining, deadline := first, time.Now().Add(leaseTerm)
	for err == nil && len(remaining) > 0 && time.Now().Before(deadline) {
		if err := pause(ctx, leaseTerm/30); err != nil {
			return nil, err
		}
		if remaining, err = p.rivals(ctx, shard); len(remaining.news(first)) > 0 {
			return nil, errHeld
		}
	}
	return remaining, err
}

// confirm looks for rivals that came while we wrote our lease, and then buries the dead.
func (p *prefix) confirm(ctx context.Context, shard Shard, own string, dead leases) error {
	found, err := p.rivals(ctx, shard)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(found.news(dead), func(name string) bool { return name != own }) {
		return errTie
	}
	for name := range dead {
		if err := p.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// keep renews a lease until it is released.
func (p *prefix) keep(ctx context.Context, name string, written time.Time, lost func(error)) (release func()) {
	released, stop := context.WithCancel(context.Background())
	cleanup, endCleanup := withGrace(ctx)
	outcome := inBackground(func() error {
		err := p.renew(cleanup, released, name, written)
		if err != nil {
			lost(err)
		}
		return err
	})
	return func() {
		defer endCleanup()
		stop()
		// A renewal in flight is awaited, lest it land after the removal. A lost lease may be another's by now.
		if <-outcome == nil {
			removing, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience(ctx))
			defer cancel()
			_ = p.remove(removing, name) // Left behind, it lapses.
		}
	}
}

// patience is how long a release may take.
func patience(ctx context.Context) time.Duration {
	if ctx.Err() != nil {
		return grace
	}
	return leaseTerm / 5
}

var errLeaseLost = errors.New("the lock on the output could not be renewed in time")

// renew gives up after two thirds of a term, well before a rival may take over.
func (p *prefix) renew(ctx, released context.Context, name string, written time.Time) error {
	for {
		stopped := pause(released, leaseTerm/10) != nil
		deadline, now := written.Add(leaseTerm*2/3), time.Now()
		// The wall clock counts too, because the monotonic one stands still while a machine sleeps.
		if now.After(deadline) || now.Round(0).After(deadline.Round(0)) {
			return errLeaseLost
		}
		if stopped {
			return nil
		}
		attempt, cancel := context.WithDeadline(ctx, deadline)
		if p.writeLease(attempt, name, false) == nil {
			written = now
		}
		cancel()
	}
}
